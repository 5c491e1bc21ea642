//! Translation units, and the front ends that turn them into IR.

use clinker_ir::{Module, Target};
use serde::{Deserialize, Serialize};

use crate::Error;

/// A header that the application supplies in place of a file.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
}

/// What an application hands over.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    Source {
        text: &'a [u8],
        headers: &'a [Header<'a>],
    },
}

/// A unit as a binary keeps it. This is part of the binary format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Unit {
    Preprocessed { text: Vec<u8>, options: String },
}

pub(crate) struct Translation {
    pub unit: Unit,
    pub module: Module,
    pub log: String,
}

pub(crate) fn translate(
    _: Input,
    _options: &str,
    _link: bool,
    _: &Target,
) -> Result<Translation, Error> {
    Err(Error::Internal("this build has no front end".to_owned()))
}

/// Whether the options of a link ask for a library.
pub(crate) fn creates_library(options: &str) -> Result<bool, Error> {
    Ok(options.contains("-create-library"))
}

impl Unit {
    pub fn translate(&self, target: &Target) -> Result<Module, Error> {
        let Self::Preprocessed { text, options } = self;
        Ok(translate(Input::Source { text, headers: &[] }, options, false, target)?.module)
    }
}

/// The module that holds a support function, and the function's id in it.
pub(crate) fn support_function(name: &str, _: &Target) -> (Module, clinker_ir::FunctionId) {
    panic!("this build has no front end for {name}")
}
