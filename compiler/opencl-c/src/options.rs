//! The option strings of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.
//!
//! Words are split as a shell splits them, except that a backslash escapes only a quote, a space
//! or another backslash, so that Windows paths survive.

use std::path::PathBuf;

/// The call that an option string was given to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Build,
    Compile,
    Link,
}

/// A version of OpenCL C, numbered as `__OPENCL_C_VERSION__` is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standard {
    V1_0 = 100,
    V1_1 = 110,
    #[default]
    V1_2 = 120,
    V2_0 = 200,
    V3_0 = 300,
    V3_1 = 310,
}

/// A `-D` or `-U` option.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MacroOption {
    /// The name may be followed by a parameter list.
    Define {
        name: String,
        body: String,
    },
    Undefine {
        name: String,
    },
}

/// What an option string asks for. Options that imply others have set those too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub macros: Vec<MacroOption>,
    pub include_directories: Vec<PathBuf>,
    pub standard: Standard,
    pub single_precision_constant: bool,
    pub denorms_are_zero: bool,
    pub correctly_rounded_divide_sqrt: bool,
    pub opt_disable: bool,
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math_optimizations: bool,
    pub finite_math_only: bool,
    pub fast_relaxed_math: bool,
    pub uniform_work_group_size: bool,
    pub kernel_arg_info: bool,
    pub suppress_warnings: bool,
    pub warnings_are_errors: bool,
    pub create_library: bool,
    pub enable_link_options: bool,
}

/// Why an option string was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("option '{0}' needs a value")]
    MissingValue(String),
    #[error("the options end inside a {0} quote")]
    UnclosedQuote(char),
    #[error("'-cl-std={0}' is none of CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 and CL3.1")]
    UnknownStandard(String),
    #[error("'{0}' is not a macro name")]
    MacroName(String),
    #[error("option '{0}' is valid only when linking")]
    OnlyWhenLinking(String),
    #[error("option '{0}' is not valid when linking")]
    NotWhenLinking(String),
    #[error("option '-enable-link-options' needs '-create-library'")]
    LinkOptionsWithoutLibrary,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Compiler,
    Linker,
    Both,
}

type Setter = fn(&mut Options);

#[rustfmt::skip]
const SWITCHES: &[(&str, Scope, Setter)] = &[
    ("-cl-single-precision-constant", Scope::Compiler, |o| o.single_precision_constant = true),
    ("-cl-fp32-correctly-rounded-divide-sqrt", Scope::Compiler, |o| o.correctly_rounded_divide_sqrt = true),
    ("-cl-opt-disable", Scope::Compiler, |o| o.opt_disable = true),
    ("-cl-mad-enable", Scope::Compiler, |o| o.mad_enable = true),
    ("-cl-uniform-work-group-size", Scope::Compiler, |o| o.uniform_work_group_size = true),
    ("-cl-kernel-arg-info", Scope::Compiler, |o| o.kernel_arg_info = true),
    ("-w", Scope::Compiler, |o| o.suppress_warnings = true),
    ("-Werror", Scope::Compiler, |o| o.warnings_are_errors = true),
    ("-cl-denorms-are-zero", Scope::Both, |o| o.denorms_are_zero = true),
    ("-cl-no-signed-zeros", Scope::Both, |o| o.no_signed_zeros = true),
    // The specification spelt it this way among the link options.
    ("-cl-no-signed-zeroes", Scope::Both, |o| o.no_signed_zeros = true),
    ("-cl-unsafe-math-optimizations", Scope::Both, |o| o.unsafe_math_optimizations = true),
    ("-cl-finite-math-only", Scope::Both, |o| o.finite_math_only = true),
    ("-cl-fast-relaxed-math", Scope::Both, |o| o.fast_relaxed_math = true),
    ("-create-library", Scope::Linker, |o| o.create_library = true),
    ("-enable-link-options", Scope::Linker, |o| o.enable_link_options = true),
];

/// Options that change nothing here: permissions we do not use, and other compilers' tuning.
const IGNORED: &[&str] = &[
    "-cl-strict-aliasing",
    "-cl-no-subgroup-ifp",
    "-g",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-pod-ubo",
    "-pod-pushconstant",
    "-global-offset-push-constant",
    "-constant-args-ubo",
    "-inline-entry-points",
];
const IGNORED_PREFIXES: &[&str] = &["-cl-nv-", "-cl-intel-", "-W"];
const IGNORED_WITH_VALUE: &[&str] = &["-igc_opts"];

const STANDARDS: &[(&str, Standard)] = &[
    ("CL1.0", Standard::V1_0),
    ("CL1.1", Standard::V1_1),
    ("CL1.2", Standard::V1_2),
    ("CL2.0", Standard::V2_0),
    ("CL3.0", Standard::V3_0),
    ("CL3.1", Standard::V3_1),
];

impl Options {
    /// Reads the option string given to `stage`.
    pub fn parse(text: &str, stage: Stage) -> Result<Self, OptionError> {
        let mut options = Self::default();
        let mut words = split_words(text)?.into_iter();
        while let Some(word) = words.next() {
            let scope = options.apply(&word, &mut words)?;
            match (scope, stage) {
                (Scope::Compiler, Stage::Link) => return Err(OptionError::NotWhenLinking(word)),
                (Scope::Linker, Stage::Build | Stage::Compile) => {
                    return Err(OptionError::OnlyWhenLinking(word));
                }
                _ => {}
            }
        }
        if options.enable_link_options && !options.create_library {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        options.finite_math_only |= options.fast_relaxed_math;
        options.unsafe_math_optimizations |= options.fast_relaxed_math;
        options.no_signed_zeros |= options.unsafe_math_optimizations;
        options.mad_enable |= options.unsafe_math_optimizations;
        Ok(options)
    }

    fn apply(
        &mut self,
        word: &str,
        rest: &mut impl Iterator<Item = String>,
    ) -> Result<Scope, OptionError> {
        if let Some((_, scope, set)) = SWITCHES.iter().find(|switch| switch.0 == word) {
            set(self);
            return Ok(*scope);
        }
        let mut value = |attached: &str| match attached {
            "" => rest.next().ok_or(OptionError::MissingValue(word.into())),
            _ => Ok(attached.to_owned()),
        };
        if let Some(attached) = word.strip_prefix("-D") {
            let definition = value(attached)?;
            let (name, body) = definition.split_once('=').unwrap_or((&definition, "1"));
            let name = macro_name(name)?;
            let body = body.replace(['\n', '\r'], " ");
            self.macros.push(MacroOption::Define { name, body });
        } else if let Some(attached) = word.strip_prefix("-U") {
            let name = macro_name(&value(attached)?)?;
            self.macros.push(MacroOption::Undefine { name });
        } else if let Some(attached) = word.strip_prefix("-I") {
            self.include_directories.push(value(attached)?.into());
        } else if let Some(name) = word.strip_prefix("-cl-std=") {
            let known = STANDARDS.iter().find(|s| s.0.eq_ignore_ascii_case(name));
            self.standard = known.ok_or(OptionError::UnknownStandard(name.into()))?.1;
        } else if IGNORED_WITH_VALUE.contains(&word) {
            value("")?;
            return Ok(Scope::Both);
        } else if IGNORED.contains(&word) || IGNORED_PREFIXES.iter().any(|p| word.starts_with(p)) {
            return Ok(Scope::Both);
        } else {
            return Err(OptionError::Unknown(word.into()));
        }
        Ok(Scope::Compiler)
    }
}

fn macro_name(name: &str) -> Result<String, OptionError> {
    let starts_well = name.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$');
    if starts_well && !name.contains(['\n', '\r']) {
        Ok(name.to_owned())
    } else {
        Err(OptionError::MacroName(name.into()))
    }
}

fn split_words(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', None | Some('"')) => {
                let escaped = characters.next_if(|next| match quote {
                    None => matches!(next, '"' | '\'' | '\\' | ' '),
                    Some(_) => matches!(next, '"' | '\\'),
                });
                word.get_or_insert_default().push(escaped.unwrap_or('\\'));
            }
            ('"' | '\'', None) => quote = Some(character),
            (_, Some(open)) if open == character => quote = None,
            (_, None) if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    match quote {
        Some(open) => Err(OptionError::UnclosedQuote(open)),
        None => Ok(words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_like_a_shell_but_keep_windows_paths() {
        let text = r#" -I"/a b" -I C:\k\l -DS=\"x\ y\" 'A=1, B=2' -D X(x)=#x "#;
        let words = [
            "-I/a b",
            "-I",
            r"C:\k\l",
            "-DS=\"x y\"",
            "A=1, B=2",
            "-D",
            "X(x)=#x",
        ];
        assert_eq!(split_words(text).unwrap(), words);
    }

    #[test]
    fn relaxed_math_implies_its_relatives() {
        let options = Options::parse("-cl-fast-relaxed-math", Stage::Link).unwrap();
        assert!(options.mad_enable && options.no_signed_zeros && options.finite_math_only);
    }

    #[test]
    fn refusals_name_their_cause() {
        let cases = [
            ("-bogus", Stage::Build, "unknown option '-bogus'"),
            ("-D", Stage::Build, "option '-D' needs a value"),
            ("-D 1x", Stage::Build, "'1x' is not a macro name"),
            ("-I\"a", Stage::Build, "the options end inside a \" quote"),
            ("-DX", Stage::Link, "option '-DX' is not valid when linking"),
        ];
        for (text, stage, message) in cases {
            let error = Options::parse(text, stage).unwrap_err();
            assert_eq!(error.to_string(), message);
        }
    }
}
