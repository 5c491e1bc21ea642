//! The built-in functions and constants of OpenCL C.
//!
//! Each function is a template in `library/`, written in OpenCL C and generic over type and width.
//! A front end asks a [`Library`] for a name's [`Overload`]s, picks one, and compiles its
//! [`Instance`]: one function definition, already preprocessed. An instance may call other
//! built-ins, private helpers (see [`is_private`]) and `__ir_*` intrinsics. It must be compiled
//! without contraction or relaxed arithmetic, and it may declare `constant` and `local` variables.

#![forbid(unsafe_code)]

mod capabilities;
mod expand;
pub mod printf;
mod template;
mod types;

use clinker_ir::Target;

pub use capabilities::{Options, extensions, features};
use expand::Scope;
use template::{CONSTANTS, Choice, Constant, Entry};
pub use types::{Access, ImageKind, Pointee, Scalar, Space, Type};

/// The built-ins that exist for one target and one set of build options.
#[derive(Clone, Debug)]
pub struct Library {
    target: Target,
    options: Options,
}

/// One signature of a built-in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Overload {
    pub result: Type,
    pub parameters: Vec<Type>,
    entry: &'static Entry,
    choice: Choice,
}

/// The definition of one overload.
#[derive(Clone, Debug)]
pub struct Instance {
    /// The name of the function that `source` defines. No other overload has it.
    pub name: String,
    pub source: String,
}

/// Whether a name is for the library's own use, and so should be hidden from programs.
pub fn is_private(name: &str) -> bool {
    name.starts_with("__")
}

impl Library {
    pub fn new(target: &Target, options: Options) -> Self {
        Self {
            target: target.clone(),
            options,
        }
    }

    /// Whether `name` is a built-in function.
    pub fn contains(&self, name: &str) -> bool {
        name == "printf" || self.find(name).next().is_some()
    }

    /// All signatures of `name`. For `printf`, which has too many to list, see [`Self::printf`].
    pub fn overloads(&self, name: &str) -> Vec<Overload> {
        self.find(name).collect()
    }

    /// The names of all functions that any target has, private ones included, in order.
    pub fn names() -> Vec<&'static str> {
        let mut names: Vec<_> = Entry::all().iter().map(|entry| entry.name).collect();
        names.dedup();
        names
    }

    pub fn instantiate(&self, overload: &Overload) -> Instance {
        let Overload { entry, choice, .. } = *overload;
        let template = entry.template();
        let scope = Scope::new(self, template.family, choice);
        let name = format!("__{}_{}_{:x}", entry.name, entry.template, choice.0);

        let mut source = String::with_capacity(2 * template.definition.len());
        scope.write(template.result, &mut source);
        source.push(' ');
        source.push_str(&name);
        scope.write(&scope.select_lines(template.definition), &mut source);
        Instance { name, source }
    }

    /// The names and texts of the macros that belong to built-ins, such as `M_PI`.
    pub fn constants(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let visible = CONSTANTS.iter().filter(|constant| self.shows(constant));
        visible.map(|constant| (constant.name, constant.text))
    }

    pub fn constant(&self, name: &str) -> Option<&'static str> {
        let visible = Constant::named(name).filter(|constant| self.shows(constant));
        visible.map(|constant| constant.text)
    }

    fn shows(&self, constant: &Constant) -> bool {
        !is_private(constant.name) && Scope::global(self).holds(constant.condition)
    }

    fn find(&self, name: &str) -> impl Iterator<Item = Overload> {
        Entry::named(name).flat_map(move |entry| {
            let choices = entry.choices();
            choices.filter_map(move |choice| self.overload(entry, choice))
        })
    }

    fn overload(&self, entry: &'static Entry, choice: Choice) -> Option<Overload> {
        let template = entry.template();
        let scope = Scope::new(self, template.family, choice);
        if !scope.holds(template.family.condition) {
            return None;
        }
        let mut text = String::with_capacity(48);
        let mut resolve = |pattern: &&str| {
            text.clear();
            scope.write(pattern, &mut text);
            Some(Type::parse(&text)).filter(|found| self.has_type(*found))
        };
        Some(Overload {
            result: resolve(&template.result)?,
            parameters: (template.parameters.iter().map(resolve)).collect::<Option<_>>()?,
            entry,
            choice,
        })
    }
}
