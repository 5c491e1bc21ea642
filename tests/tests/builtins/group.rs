//! Functions across a sub-group or a work-group, whose last sub-group is not full.

use std::fmt::Write;

use clinker_tests::Session;

use crate::evaluate::{MODERN, report};

const GROUP_SIZE: usize = 70;

/// An expression of `x`, and its value for a position among the group's values.
type Case = (&'static str, fn(&[i64], usize) -> i64);

fn check(cases: &[Case], in_sub_groups: bool) {
    let mut source = String::from(
        "kernel void collect(global long *out, global const long *in) {
            long x = in[get_global_id(0)];
            uint lane = get_sub_group_local_id();
            out += get_global_id(0);
            *out = get_max_sub_group_size();\n",
    );
    let items = 2 * GROUP_SIZE;
    for (index, (expression, _)) in cases.iter().enumerate() {
        writeln!(source, "out[{}] = {expression};", (index + 1) * items).unwrap();
    }
    let cl = Session::new();
    let values: Vec<i64> = (0..items as i64)
        .map(|index| (index * 37 % 101 - 50) * 0x1_0000_0001)
        .collect();
    let (output, input) = (
        cl.zeroed::<i64>((cases.len() + 1) * items),
        cl.buffer(&values),
    );
    let kernel = cl.build_with(&(source + "}"), MODERN).kernel("collect");
    kernel
        .arg(&output)
        .arg(&input)
        .local_size([GROUP_SIZE])
        .run([items]);

    let output = output.read();
    let size = if in_sub_groups {
        output[0] as usize
    } else {
        GROUP_SIZE
    };
    let rows = cases.iter().zip(output[items..].chunks(items));
    report(rows.filter_map(|((expression, reference), actual)| {
        let groups = values
            .chunks(GROUP_SIZE)
            .flat_map(|group| group.chunks(size));
        let expected = groups.flat_map(|group| (0..group.len()).map(|lane| reference(group, lane)));
        let expected: Vec<_> = expected.collect();
        (actual != expected).then(|| format!("{expression} is {actual:x?}, not {expected:x?}"))
    }));
}

fn largest(values: &[i64]) -> i64 {
    values.iter().copied().fold(i64::MIN, i64::max)
}

#[test]
fn work_groups_reduce_scan_and_broadcast() {
    check(
        &[
            ("work_group_reduce_add(x)", |all, _| all.iter().sum()),
            ("work_group_scan_inclusive_add(x)", |all, at| {
                all[..=at].iter().sum()
            }),
            ("work_group_scan_exclusive_max(x)", |all, at| {
                largest(&all[..at])
            }),
            ("work_group_reduce_max((float)(x >> 32))", |all, _| {
                largest(all) >> 32
            }),
            ("work_group_broadcast(x, (size_t)69)", |all, _| all[69]),
            ("work_group_any(x == 0) != 0", |all, _| {
                all.contains(&0).into()
            }),
        ],
        false,
    );
}

#[test]
fn sub_groups_reduce_scan_and_shuffle() {
    check(
        &[
            ("get_sub_group_size()", |all, _| all.len() as i64),
            ("sub_group_reduce_add(x)", |all, _| all.iter().sum()),
            ("sub_group_scan_exclusive_add(x)", |all, at| {
                all[..at].iter().sum()
            }),
            ("sub_group_scan_inclusive_max(x)", |all, at| {
                largest(&all[..=at])
            }),
            ("sub_group_shuffle_xor((char)x, 1u)", |all, at| {
                (all[at ^ 1] as i8).into()
            }),
            ("sub_group_broadcast((long2)(0, x), 1u).y", |all, _| all[1]),
            ("sub_group_clustered_reduce_add(x, 2u)", |all, at| {
                all[at] + all[at ^ 1]
            }),
            ("sub_group_clustered_rotate(x, -1, 2u)", |all, at| {
                all[at ^ 1]
            }),
            ("sub_group_all(x > 0) != 0", |all, _| {
                all.iter().all(|x| *x > 0).into()
            }),
        ],
        true,
    );
}

#[test]
fn inactive_work_items_do_not_count() {
    check(
        &[
            (
                "x > 0 ? sub_group_non_uniform_reduce_add(x) : 0",
                |all, at| i64::from(all[at] > 0) * all.iter().filter(|x| **x > 0).sum::<i64>(),
            ),
            (
                "sub_group_ballot_exclusive_scan(sub_group_ballot(x > 0))",
                |all, at| all[..at].iter().filter(|x| **x > 0).count() as i64,
            ),
            ("lane ? sub_group_broadcast_first(x) : 0", |all, at| {
                if at > 0 { all[1] } else { 0 }
            }),
            ("lane && sub_group_elect()", |_, at| (at == 1).into()),
        ],
        true,
    );
}
