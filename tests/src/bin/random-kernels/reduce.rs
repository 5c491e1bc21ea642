//! Shrinks a program by removing statements for as long as it keeps failing.

use std::ops::Range;

use crate::generator::KEEP;

pub fn reduce(mut lines: Vec<String>, mut fails: impl FnMut(&[String]) -> bool) -> Vec<String> {
    let mut try_without = |lines: &mut Vec<String>, is_removed: &dyn Fn(usize) -> bool| {
        let kept = lines
            .iter()
            .enumerate()
            .filter(|(index, _)| !is_removed(*index));
        let kept: Vec<String> = kept.map(|(_, line)| line.clone()).collect();
        let still_fails = fails(&kept);
        if still_fails {
            *lines = kept;
        }
        still_fails
    };
    loop {
        let before = lines.len();
        // Going backwards meets uses before their declarations, and blocks before their insides.
        let mut end = before;
        while let Some(statement) = statement_before(&lines, end) {
            let (first, last) = (statement.start, statement.end - 1);
            let is_kernel = lines[first].starts_with("kernel");
            let is_needed = is_kernel || (first == last && lines[first].ends_with(KEEP));
            if !is_needed && try_without(&mut lines, &|index| statement.contains(&index)) {
                end = first;
            } else if !is_needed
                && first < last
                && try_without(&mut lines, &|index| index == first || index == last)
            {
                end = last - 1;
            } else {
                end = last;
            }
        }
        if lines.len() == before {
            return lines;
        }
    }
}

/// The lines of the last statement that ends before line `end`.
fn statement_before(lines: &[String], end: usize) -> Option<Range<usize>> {
    let last = lines[..end].iter().rposition(|line| !line.ends_with('{'))?;
    let mut depth = 0;
    let first = lines[..=last].iter().rposition(|line| {
        depth += i32::from(line.starts_with('}')) - i32::from(line.ends_with('{'));
        depth == 0
    })?;
    Some(first..last + 1)
}
