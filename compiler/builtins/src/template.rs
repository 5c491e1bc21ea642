//! The templates of `library/`, as `build.rs` indexes them.

/// Variables that take their words together, from one row of a table.
pub(crate) struct Variable {
    pub names: &'static [&'static str],
    /// The table, row by row.
    pub words: &'static [&'static str],
}

/// What a `#family` line says of the functions below it.
pub(crate) struct Family {
    pub variables: &'static [Variable],
    pub condition: &'static str,
}

pub(crate) struct Template {
    pub family: &'static Family,
    pub result: &'static str,
    pub parameters: &'static [&'static str],
    /// The text from the parameter list's opening parenthesis to the body's end.
    pub definition: &'static str,
}

/// One name of a template.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub name: &'static str,
    pub template: u16,
    /// For each variable, the row that this name implies, if any.
    fixed_rows: &'static [Option<u8>],
}

pub(crate) struct Constant {
    pub name: &'static str,
    pub text: &'static str,
    pub condition: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// A row for each of a family's variables, packed into a byte each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Choice(pub u64);

impl Family {
    /// The word that a variable stands for.
    pub fn word(&self, choice: Choice, name: &str) -> Option<&'static str> {
        let mut variables = self.variables.iter().zip(choice.0.to_le_bytes());
        variables.find_map(|(variable, row)| {
            let column = variable.names.iter().position(|known| *known == name)?;
            Some(variable.words[usize::from(row) * variable.names.len() + column])
        })
    }
}

impl Entry {
    pub fn all() -> &'static [Entry] {
        ENTRIES
    }

    pub fn named(name: &str) -> impl Iterator<Item = &'static Entry> {
        let start = ENTRIES.partition_point(|entry| entry.name < name);
        let rest = ENTRIES[start..].iter();
        rest.take_while(move |entry| entry.name == name)
    }

    pub fn template(&self) -> &'static Template {
        &TEMPLATES[usize::from(self.template)]
    }

    /// Every choice of rows that has this name.
    pub fn choices(&'static self) -> impl Iterator<Item = Choice> {
        let variables = self.template().family.variables;
        let ranges = move || {
            let rows = variables.iter().zip(self.fixed_rows);
            rows.map(|(variable, fixed)| match fixed {
                Some(row) => (usize::from(*row), 1),
                None => (0, variable.words.len() / variable.names.len()),
            })
        };
        let total = ranges().map(|(_, count)| count).product();
        (0..total).map(move |mut number: usize| {
            let mut rows = [0; 8];
            for (row, (first, count)) in rows.iter_mut().zip(ranges()) {
                *row = (first + number % count) as u8;
                number /= count;
            }
            Choice(u64::from_le_bytes(rows))
        })
    }
}

impl Constant {
    pub fn named(name: &str) -> Option<&'static Constant> {
        let place = CONSTANTS.binary_search_by_key(&name, |constant| constant.name);
        place.ok().map(|index| &CONSTANTS[index])
    }
}
