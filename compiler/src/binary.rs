//! Program binaries, in the format that docs/binaries.md describes.

use std::sync::Arc;

use clinker_ir::{Module, Target};
use clinker_opencl_c::Stage;
use serde::{Deserialize, Serialize};

use crate::unit::Unit;
use crate::{BUILD, Error, Program, ProgramKind};

const MAGIC: &[u8; 8] = b"CLINKER\0";
const VERSION: u32 = 1;

/// What follows the header. The compiled module fills the rest of the binary.
#[derive(Serialize, Deserialize)]
struct Contents<U> {
    kind: ProgramKind,
    units: Vec<U>,
    /// Names the compiler and the target that the module is good for.
    tag: [u8; 32],
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("our types have known lengths")
}

fn tag(target: &Target) -> [u8; 32] {
    blake3::hash(&encode(&(BUILD, target))).into()
}

impl Program {
    /// `CL_PROGRAM_BINARIES`.
    pub fn to_binary(&self) -> Vec<u8> {
        let units = self.units.iter().map(|unit| &**unit).collect();
        let contents = Contents::<&Unit> {
            kind: self.kind,
            units,
            tag: tag(&self.target),
        };
        let body = encode(&(contents, &self.module));
        [
            MAGIC,
            &VERSION.to_le_bytes()[..],
            blake3::hash(&body).as_bytes(),
            &body,
        ]
        .concat()
    }

    /// Opens a binary of this or any earlier release, and of any device.
    pub fn from_binary(binary: &[u8], target: &Target) -> Result<Self, Error> {
        let damaged = || Error::Binary("is damaged");
        let rest = binary
            .strip_prefix(MAGIC)
            .ok_or(Error::Binary("was not made by Clinker"))?;
        let (version, rest) = rest.split_first_chunk().ok_or_else(damaged)?;
        if u32::from_le_bytes(*version) != VERSION {
            return Err(Error::Binary(
                "is damaged, or was made by a later release of Clinker",
            ));
        }
        let (checksum, body) = rest.split_first_chunk::<32>().ok_or_else(damaged)?;
        if blake3::hash(body) != *checksum {
            return Err(damaged());
        }
        let (contents, compiled): (Contents<Unit>, _) =
            postcard::take_from_bytes(body).map_err(|_| damaged())?;
        let module: Module = if contents.tag == tag(target) {
            postcard::from_bytes(compiled).map_err(|_| damaged())?
        } else {
            let is_whole = contents.kind == ProgramKind::Executable && contents.units.len() == 1;
            let stage = if is_whole {
                Stage::Build
            } else {
                Stage::Compile
            };
            let modules = contents
                .units
                .iter()
                .map(|unit| unit.translate(stage, target));
            clinker_passes::link(modules.collect::<Result<Vec<_>, _>>()?)?
        };
        Self::new(
            contents.kind,
            contents.units.into_iter().map(Arc::new).collect(),
            module,
            target,
        )
    }
}
