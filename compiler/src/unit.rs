//! Translation units, and the front ends that turn them into IR.

use clinker_ir::{Module, Target};
use clinker_opencl_c::{Options, Source, Stage};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::isolation::isolated;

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
    Spirv {
        il: &'a [u8],
        /// The id and the bits of each specialisation constant that was set.
        specializations: &'a [(u32, u64)],
    },
}

/// A unit as a binary keeps it. This is part of the binary format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Unit {
    Preprocessed {
        text: Vec<u8>,
        options: String,
    },
    Spirv {
        il: Vec<u8>,
        specializations: Vec<(u32, u64)>,
        options: String,
    },
}

pub(crate) struct Translation {
    pub unit: Unit,
    pub module: Module,
    pub log: String,
}

pub(crate) fn parse_options(options: &str, stage: Stage) -> Result<Options, Error> {
    Options::parse(options, stage).map_err(|error| Error::Options(error.to_string()))
}

pub(crate) fn translate(
    input: Input,
    options: &str,
    stage: Stage,
    target: &Target,
) -> Result<Translation, Error> {
    let parsed = parse_options(options, stage)?;
    let (text, headers) = match input {
        Input::Source { text, headers } => (text, headers),
        Input::Spirv {
            il,
            specializations,
        } => {
            let module = isolated(|| {
                clinker_spirv_reader::read(il, specializations, &parsed, stage, target)
                    .map_err(|error| Error::Program(format!("error: {error}\n")))
            })?;
            let unit = Unit::Spirv {
                il: il.to_vec(),
                specializations: specializations.to_vec(),
                options: options.to_owned(),
            };
            return Ok(Translation {
                unit,
                module,
                log: String::new(),
            });
        }
    };
    let headers: Vec<_> = headers
        .iter()
        .map(|header| (header.name, header.text))
        .collect();
    let source = Source {
        name: "<source>",
        text,
        headers: &headers,
    };
    let compiled = isolated(|| {
        clinker_opencl_c::compile(source, &parsed, stage, target)
            .map_err(|failure| Error::Program(failure.log))
    })?;
    let unit = Unit::Preprocessed {
        text: compiled.preprocessed.into_bytes(),
        options: options.to_owned(),
    };
    Ok(Translation {
        unit,
        module: compiled.module,
        log: compiled.log,
    })
}

impl Unit {
    pub fn translate(&self, stage: Stage, target: &Target) -> Result<Module, Error> {
        let (input, options) = match self {
            Self::Preprocessed { text, options } => (Input::Source { text, headers: &[] }, options),
            Self::Spirv {
                il,
                specializations,
                options,
            } => (
                Input::Spirv {
                    il,
                    specializations,
                },
                options,
            ),
        };
        Ok(translate(input, options, stage, target)?.module)
    }
}
