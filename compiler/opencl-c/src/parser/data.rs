//! Turns a constant initialiser into the bytes of its variable, and the addresses among them.

use std::collections::BTreeMap;

use super::Parser;
use super::initializers::Parts;
use crate::ast::{Data, Kind, Node, Part, Variable};
use crate::constant::{self, Constant};
use crate::diagnostics::Result;
use crate::limits;
use crate::types::{Qualified, Space};

impl<'a> Parser<'a> {
    /// Sets the data of a variable from its initialiser, which must be constant unless the
    /// variable is private.
    pub(super) fn fold(&mut self, variable: &'a Variable<'a>, parts: &Parts<'a>) -> Result<()> {
        let is_required = variable.linkage.is_some();
        if self.initialised_bytes + parts.end > limits::INITIALISED_BYTES {
            let limit = limits::INITIALISED_BYTES >> 20;
            let message =
                format!("the program's initialized data exceeds the limit of {limit} MiB");
            return if is_required {
                self.fail(variable.span, message)
            } else {
                Ok(())
            };
        }
        let mut bytes = Vec::new();
        let mut pointers = BTreeMap::new();
        for &(offset, part) in &parts.list {
            let size = match part {
                Part::Value(value) => value.ty.size().unwrap_or(0),
                Part::Zero(ty) => ty.size().unwrap_or(0),
                Part::Bytes(text) => text.len() as u64,
            };
            while let Some((&at, _)) = pointers
                .range(offset.saturating_sub(7)..offset + size)
                .next()
            {
                pointers.remove(&at);
            }
            let written = bytes.len();
            bytes[written.min(offset as usize)..written.min((offset + size) as usize)].fill(0);
            let pointer;
            let (data, inner) = match part {
                Part::Zero(_) => continue,
                Part::Bytes(bytes) => (bytes, &[][..]),
                Part::Value(value) => match (constant::evaluate(value), whole_data(value)) {
                    (Some(Constant::Lanes(lanes)), _) => {
                        constant::write_lanes(&lanes, value.ty, &mut bytes, offset as usize);
                        continue;
                    }
                    (Some(Constant::Address(address)), _)
                        if is_shared(address.variable.ty.get()) =>
                    {
                        pointer = [(0, address)];
                        (&[0; 8][..], &pointer[..])
                    }
                    (_, Some(data)) => (data.bytes, data.pointers),
                    _ if is_required => {
                        return self.fail(value.span, "initializer is not a compile-time constant");
                    }
                    _ => return Ok(()),
                },
            };
            let range = offset as usize..offset as usize + data.len();
            bytes.resize(bytes.len().max(range.end), 0);
            bytes[range].copy_from_slice(data);
            pointers.extend(inner.iter().map(|&(at, address)| (offset + at, address)));
        }
        self.initialised_bytes += bytes.len() as u64;
        let bytes = self.arena.alloc_slice_copy(&bytes);
        let pointers = self.arena.alloc_slice_fill_iter(pointers);
        variable
            .data
            .set(Some(self.arena.alloc(Data { bytes, pointers })));
        Ok(())
    }
}

/// Whether an object has one address for the whole launch.
fn is_shared(object: Qualified) -> bool {
    object.space() != Space::Local
}

/// The bytes of a struct that is a constant variable or literal.
fn whole_data(value: Node<'_>) -> Option<&Data<'_>> {
    match value.kind {
        Kind::Variable(variable) if variable.ty.get().is_read_only() => variable.data.get(),
        _ => None,
    }
}
