//! Indexes the templates in `library/`, so that finding a built-in costs one binary search.
//!
//! The output, `index.rs`, fills the tables that `src/template.rs` declares. docs/builtins.md
//! describes the template language.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// One clause of a `#family` line: `F:OP in add:+ sub:-` has two names and two rows.
struct Variable {
    names: Vec<String>,
    rows: Vec<Vec<String>>,
}

#[derive(Default)]
struct Family {
    variables: Vec<Variable>,
    condition: String,
}

/// A function's name, with the rows that spelling it that way fixes.
type Spelling = (String, Vec<Option<u8>>);

#[derive(Default)]
struct Index {
    sets: HashMap<String, Vec<String>>,
    families: Vec<Family>,
    templates: Vec<String>,
    names: Vec<(Spelling, usize)>,
    constants: Vec<(String, String, String)>,
}

fn main() {
    println!("cargo::rerun-if-changed=library");
    let mut index = Index::default();
    let mut files = sources(Path::new("library"));
    files.sort_by_key(|path| (!path.ends_with("sets.cl"), path.clone()));
    for path in files {
        index.read(&fs::read_to_string(path).expect("library sources are text"));
    }
    let output = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(output.join("index.rs"), index.to_rust()).expect("OUT_DIR is writable");
}

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flatten()
            .flat_map(|entry| sources(&entry.path()))
            .collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "cl") => vec![path.into()],
        Err(_) => Vec::new(),
    }
}

impl Index {
    fn read(&mut self, text: &str) {
        self.families.push(Family::default());
        let mut function = String::new();
        for line in text.replace("\\\n", " ").lines() {
            let line = line.split("//").next().unwrap_or_default().trim();
            if function.is_empty() && line.starts_with('#') {
                self.read_directive(line);
            } else if !line.is_empty() {
                function += line;
                function.push('\n');
                let balanced = function.matches('{').count() == function.matches('}').count();
                if line.ends_with('}') && balanced {
                    self.read_function(&std::mem::take(&mut function));
                }
            }
        }
        assert!(function.is_empty(), "unfinished function: {function}");
    }

    fn read_directive(&mut self, line: &str) {
        let (directive, rest) = line.split_once(' ').unwrap_or((line, ""));
        match (directive, rest.split_once(' ')) {
            ("#family", _) => self.families.push(self.family(&format!(" {rest}"))),
            ("#set", Some((name, words))) => {
                let words = self.words(words.trim_start().trim_start_matches('='));
                self.sets.insert(name.into(), words);
            }
            ("#define", Some((name, text))) => {
                let condition = self.families[self.families.len() - 1].condition.clone();
                let constant = (name.into(), text.trim().into(), condition);
                self.constants.push(constant);
            }
            _ => panic!("unknown directive: {line}"),
        }
    }

    /// Splits a list, replacing the names of sets with their members.
    fn words(&self, list: &str) -> Vec<String> {
        let members = |word: &str| self.sets.get(word).cloned().unwrap_or(vec![word.into()]);
        list.split_whitespace().flat_map(members).collect()
    }

    fn family(&self, header: &str) -> Family {
        let (clauses, condition) = header.split_once(" if ").unwrap_or((header, ""));
        let columns = |row: &str| row.split(':').map(|word| word.replace('"', "")).collect();
        let variable = |clause: &str| {
            let (names, list) = clause.split_once(" in ").expect("a clause has `in`");
            Variable {
                names: columns(names.trim()),
                rows: self.words(list).iter().map(|row| columns(row)).collect(),
            }
        };
        let clauses = clauses.split(',').filter(|text| !text.trim().is_empty());
        Family {
            variables: clauses.map(variable).collect(),
            condition: condition.trim().into(),
        }
    }

    fn read_function(&mut self, text: &str) {
        let (head, definition) = text.split_at(text.find('(').expect("a function has parameters"));
        let (result, name) = split_declaration(head);
        let list = &definition[1..definition.find(')').expect("parameters end")];
        let parameters: Vec<&str> = list
            .split(',')
            .filter(|parameter| *parameter != "void")
            .map(|parameter| split_declaration(parameter).0)
            .collect();

        let family = self.families.len() - 1;
        for spelling in spellings(name, &self.families[family].variables) {
            self.names.push((spelling, self.templates.len()));
        }
        self.templates.push(format!(
            "Template {{ family: &FAMILY_{family}, result: {result:?}, \
             parameters: &{parameters:?}, definition: {definition:?} }}"
        ));
    }

    fn to_rust(&self) -> String {
        let mut code = String::new();
        for (number, family) in self.families.iter().enumerate() {
            let variables = family.variables.iter().map(|Variable { names, rows }| {
                let words = rows.concat();
                assert_eq!(words.len(), names.len() * rows.len(), "ragged: {rows:?}");
                format!("Variable {{ names: &{names:?}, words: &{words:?} }},")
            });
            let _ = writeln!(
                code,
                "#[allow(dead_code)] static FAMILY_{number}: Family = \
                 Family {{ variables: &[{}], condition: {:?} }};",
                variables.collect::<String>(),
                family.condition
            );
        }

        let mut names: Vec<_> = self.names.iter().collect();
        names.sort();
        let names = names.iter().map(|((name, rows), template)| {
            format!("Entry {{ name: {name:?}, template: {template}, fixed_rows: &{rows:?} }},\n")
        });
        let mut constants: Vec<_> = self.constants.iter().collect();
        constants.sort();
        let constants = constants.iter().map(|(name, text, condition)| {
            format!("Constant {{ name: {name:?}, text: {text:?}, condition: {condition:?} }},\n")
        });
        let _ = write!(
            code,
            "static TEMPLATES: &[Template] = &[{}];\n\
             static ENTRIES: &[Entry] = &[{}];\n\
             pub(crate) static CONSTANTS: &[Constant] = &[{}];\n",
            self.templates.join(",\n"),
            names.collect::<String>(),
            constants.collect::<String>()
        );
        code
    }
}

/// Splits `global T *name` into its type and its name.
fn split_declaration(declaration: &str) -> (&str, &str) {
    let declaration = declaration.trim();
    let start = declaration.rfind([' ', '*', '\n']);
    let (kind, name) = declaration.split_at(1 + start.expect("a declaration has a type"));
    (kind.trim(), name)
}

/// Every name that a pattern such as `vload_half##N` stands for.
fn spellings(pattern: &str, variables: &[Variable]) -> Vec<Spelling> {
    let mut spellings = vec![(String::new(), vec![None; variables.len()])];
    for piece in pattern.split("##") {
        let place = variables.iter().enumerate().find_map(|(number, variable)| {
            let column = variable.names.iter().position(|name| name == piece)?;
            Some((number, column))
        });
        let Some((number, column)) = place else {
            spellings.iter_mut().for_each(|(name, _)| *name += piece);
            continue;
        };
        let mut longer = Vec::new();
        for (name, fixed) in &spellings {
            for (row, words) in (0..).zip(&variables[number].rows) {
                if fixed[number].is_none_or(|earlier| earlier == row) {
                    let mut fixed = fixed.clone();
                    fixed[number] = Some(row);
                    // A width of one has no suffix.
                    let word = Some(&*words[column]).filter(|word| *word != "1");
                    longer.push((format!("{name}{}", word.unwrap_or_default()), fixed));
                }
            }
        }
        spellings = longer;
    }
    spellings
}
