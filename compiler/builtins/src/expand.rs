//! Turns template text into plain OpenCL C, with no directives or macros left.
//!
//! docs/builtins.md describes the template language. Mistakes in a template panic; the crate's
//! tests expand every one.

use std::fmt::Write;

use crate::Library;
use crate::template::{Choice, Constant, Family};
use crate::types::Scalar;

/// A family with its variables chosen, for one target.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    library: &'a Library,
    family: &'a Family,
    choice: Choice,
    /// The lane being written, inside `LANES` or `JOIN`.
    lane: u8,
}

/// Where the expansion of an `#if` stands.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    Waiting,
    Finished,
}

impl<'a> Scope<'a> {
    pub fn new(library: &'a Library, family: &'a Family, choice: Choice) -> Self {
        Self {
            library,
            family,
            choice,
            lane: 0,
        }
    }

    /// A scope without variables.
    pub fn global(library: &'a Library) -> Self {
        const EMPTY: Family = Family {
            variables: &[],
            condition: "",
        };
        Self::new(library, &EMPTY, Choice::default())
    }

    /// Evaluates alternatives (`||`) of conjunctions (`&&`) of flags and comparisons.
    pub fn holds(&self, condition: &str) -> bool {
        if condition.is_empty() {
            return true;
        }
        let mut text = String::new();
        self.write(condition, &mut text);
        let mut alternatives = text.split("||");
        alternatives.any(|terms| terms.split("&&").all(term_holds))
    }

    /// Returns the lines of `text` that its `#if` directives select.
    pub fn select_lines(&self, text: &str) -> String {
        let mut selected = String::with_capacity(text.len());
        let mut branches: Vec<Branch> = Vec::new();
        let enter = |condition| match self.holds(condition) {
            true => Branch::Taken,
            false => Branch::Waiting,
        };
        for line in text.split_inclusive('\n') {
            let (directive, condition) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
            match directive {
                "#if" => branches.push(enter(condition)),
                "#elif" | "#else" => match branches.pop() {
                    Some(Branch::Waiting) => branches.push(enter(condition)),
                    _ => branches.push(Branch::Finished),
                },
                "#endif" => drop(branches.pop()),
                _ if branches.iter().all(|branch| *branch == Branch::Taken) => selected += line,
                _ => {}
            }
        }
        selected
    }

    /// Appends `text`, with everything that the template language defines replaced.
    pub fn write(&self, mut text: &str, output: &mut String) {
        while let Some(start) = text.find(is_word_character) {
            let (gap, rest) = text.split_at(start);
            let end = rest.find(|c| !is_word_character(c));
            let (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
            let pasted = gap == "##";
            if !pasted {
                output.push_str(gap);
            }
            text = rest;
            match word {
                "LANES" | "JOIN" => text = self.write_lanes(word, rest, output),
                "HORNER" => text = self.write_horner(rest, output),
                "LANE" if gap.ends_with('.') && self.width() == 1 => drop(output.pop()),
                "LANE" if gap.ends_with('.') => drop(write!(output, "s{:x}", self.lane)),
                "LANE" => drop(write!(output, "{}", self.lane)),
                _ => match self.family.word(self.choice, word) {
                    // A width of one has no suffix.
                    Some("1") if pasted => {}
                    Some(replacement) if pasted => output.push_str(replacement),
                    Some(replacement) => self.write(replacement, output),
                    None => self.write_word(word, output),
                },
            }
        }
        output.push_str(text);
    }

    /// Repeats the argument of `LANES(text)` or `JOIN(separator, text)`, and returns what follows.
    fn write_lanes<'t>(&self, form: &str, text: &'t str, output: &mut String) -> &'t str {
        let (arguments, rest) = split_arguments(text);
        let (separator, pattern) = match form {
            "JOIN" => arguments.split_once(',').expect("JOIN has a separator"),
            _ => (",", arguments),
        };
        for lane in 0..self.width() {
            if lane > 0 {
                self.write(separator, output);
            }
            Self { lane, ..*self }.write(pattern, output);
        }
        rest
    }

    /// Writes the polynomial in `x` of `HORNER(terms)`, and returns what follows.
    fn write_horner<'t>(&self, text: &'t str, output: &mut String) -> &'t str {
        let (arguments, rest) = split_arguments(text);
        let mut list = String::new();
        self.write(arguments, &mut list);
        let terms = list.split(',').map(String::from);
        output.extend(terms.reduce(|sum, term| format!("mad({sum}, x, {term})")));
        rest
    }

    fn write_word(&self, word: &str, output: &mut String) {
        let vector = word.strip_suffix('n').and_then(|stem| self.scalar(stem));
        if let Some(scalar) = vector {
            output.push_str(scalar.name());
            if self.width() > 1 {
                let _ = write!(output, "{}", self.width());
            }
        } else if !word.starts_with(|c: char| c.is_ascii_uppercase()) && !word.contains('_') {
            output.push_str(word);
        } else if let Some(scalar) = self.scalar(word) {
            output.push_str(scalar.name());
        } else if let Some(property) = self.property(word) {
            self.write(&property, output);
        } else if let Some(value) = self.library.flag(word) {
            let _ = write!(output, "{value}");
        } else if let Some(constant) = Constant::named(word) {
            self.write(constant.text, output);
        } else {
            output.push_str(word);
        }
    }

    fn width(&self) -> u8 {
        let word = self.family.word(self.choice, "N");
        word.map_or(1, |word| word.parse().expect("N is a number"))
    }

    /// The scalar type that a word names, directly or through a variable.
    fn scalar(&self, word: &str) -> Option<Scalar> {
        let relative = |signed, factor| {
            let bits = self.scalar("T")?.bits();
            Scalar::integer(bits * factor, signed)
        };
        match word {
            "U" => relative(false, 1),
            "I" => relative(true, 1),
            "W" => relative(self.scalar("T")?.is_signed(), 2),
            _ => Scalar::named(self.family.word(self.choice, word).unwrap_or(word)),
        }
    }

    /// The text of a word such as `T_BITS`.
    fn property(&self, word: &str) -> Option<String> {
        let (stem, property) = word.split_once('_').filter(|(stem, _)| stem.len() == 1)?;
        let scalar = self.scalar(stem)?;
        let limits = scalar.limits_prefix();
        Some(match property {
            "BITS" => scalar.bits().to_string(),
            "SIGNED" => u8::from(scalar.is_signed()).to_string(),
            "FLOAT" => u8::from(scalar.is_float()).to_string(),
            "MIN" if !scalar.is_signed() => "0".into(),
            "MIN" | "MAX" | "MANT_DIG" | "MAX_EXP" | "EPSILON" => format!("{limits}_{property}"),
            _ => format!("__{limits}_{property}"),
        })
    }
}

/// Splits `(arguments) rest`.
fn split_arguments(text: &str) -> (&str, &str) {
    let mut depth = 0;
    let end = text.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    });
    let end = end.expect("parentheses are balanced");
    (&text[1..end], &text[end + 1..])
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn term_holds(term: &str) -> bool {
    let number = |word: &str| -> u64 {
        word.parse()
            .unwrap_or_else(|_| panic!("`{word}` is not a number in `{term}`"))
    };
    let mut words = term.split_whitespace();
    match (words.next().unwrap_or_default(), words.next(), words.next()) {
        (left, Some("=="), Some(right)) => left == right,
        (left, Some("!="), Some(right)) => left != right,
        (left, Some("<"), Some(right)) => number(left) < number(right),
        (left, Some(">="), Some(right)) => number(left) >= number(right),
        (flag, None, _) => match flag.strip_prefix('!') {
            Some(flag) => number(flag) == 0,
            None => number(flag) != 0,
        },
        _ => panic!("`{term}` is not a condition"),
    }
}
