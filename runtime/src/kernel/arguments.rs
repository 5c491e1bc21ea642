//! The arguments of a kernel.

use std::mem::ManuallyDrop;
use std::sync::{Arc, Weak};

use clinker_compiler::{ImageAccess, Known, ParameterKind, Variant};
use opencl_sys::*;
use smallvec::SmallVec;

use super::plan::Plan;
use super::variants::variant_by_settings;
use super::{Entry, Kernel};
use crate::{Memory, Result, Sampler, bail, ensure};

/// What the application passes for a parameter.
pub enum Argument<'a> {
    Value(&'a [u8]),
    /// The size of a local array.
    Local(usize),
    /// Borrowed from the application for the length of its call.
    Memory(ManuallyDrop<Arc<Memory>>),
    Sampler(Arc<Sampler>),
    /// An address on the device, or zero.
    Pointer(u64),
}

/// An argument as it is kept.
#[derive(Clone, Default)]
pub(super) enum Slot {
    #[default]
    Unset,
    Value(SmallVec<[u8; 16]>),
    Local(usize),
    /// A kernel does not keep its memory objects alive.
    Memory(Weak<Memory>),
    Sampler(u32),
    Pointer(u64),
}

#[derive(Clone)]
pub struct Arguments {
    pub(super) slots: Vec<Slot>,
    /// What the code must be specialised on. It is kept up to date, so that a launch builds none.
    pub(super) variant: Variant,
    pub(super) plan: Option<Plan>,
}

impl Arguments {
    pub(super) fn new(count: usize) -> Self {
        Self {
            slots: vec![Slot::Unset; count],
            plan: None,
            variant: variant_by_settings([1; 3], vec![Known::Nothing; count]),
        }
    }

    /// Sets one argument of `kernel`, or of a command that launches it.
    pub fn set(&mut self, kernel: &Kernel, index: u32, argument: Argument<'_>) -> Result<()> {
        use ParameterKind as Kind;
        let parameter = kernel.parameter(index)?;
        let (name, context) = (&parameter.name, &kernel.program.context);
        let own = |memory: &Memory| {
            (memory.check_context(context)).map_err(|cause| cause.with_code(CL_INVALID_MEM_OBJECT))
        };
        let (slot, known) = match (parameter.kind, argument) {
            (Kind::Value { size }, Argument::Value(bytes)) => {
                let given = bytes.len();
                let fits = given == size as usize;
                ensure!(
                    fits,
                    CL_INVALID_ARG_SIZE,
                    "argument {name} has {size} bytes, not {given}"
                );
                (Slot::Value(SmallVec::from_slice(bytes)), Known::Nothing)
            }
            (Kind::Local { .. }, Argument::Local(size)) => (Slot::Local(size), Known::Nothing),
            (Kind::Buffer(_), Argument::Pointer(address)) => {
                (Slot::Pointer(address), Known::Nothing)
            }
            (Kind::Buffer(_), Argument::Memory(memory)) => {
                own(&memory).and(memory.check_is_buffer())?;
                (Slot::Memory(Arc::downgrade(&memory)), Known::Nothing)
            }
            (Kind::Image(kind, access), Argument::Memory(memory)) => {
                let shape = own(&memory).and(memory.image_shape())?;
                let matches = shape.kind == kind;
                ensure!(
                    matches,
                    CL_INVALID_MEM_OBJECT,
                    "argument {name} is another kind of image"
                );
                let forbidding = match access {
                    ImageAccess::ReadOnly => CL_MEM_WRITE_ONLY,
                    ImageAccess::WriteOnly => CL_MEM_READ_ONLY,
                    ImageAccess::ReadWrite => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                };
                ensure!(
                    !memory.flags.has(forbidding),
                    CL_INVALID_ARG_VALUE,
                    "the image's flags forbid the access of argument {name}"
                );
                let format = shape.format.for_compiler();
                (Slot::Memory(Arc::downgrade(&memory)), Known::Image(format))
            }
            (Kind::Sampler, Argument::Sampler(sampler)) => {
                let shared = Arc::ptr_eq(&sampler.context, context);
                ensure!(
                    shared,
                    CL_INVALID_SAMPLER,
                    "the sampler is of another context"
                );
                (
                    Slot::Sampler(sampler.bits()),
                    Known::Value(sampler.bits().into()),
                )
            }
            _ => bail!(CL_INVALID_ARG_VALUE, "argument {name} is of another kind"),
        };
        self.slots[index as usize] = slot;
        self.variant.arguments[index as usize] = known;
        Ok(())
    }

    /// The index of the first argument that is not set.
    pub fn first_unset(&self) -> Option<usize> {
        self.slots
            .iter()
            .position(|slot| matches!(slot, Slot::Unset))
    }

    fn local_sizes(&self) -> impl Iterator<Item = (usize, u64)> {
        let size = |(index, slot): (usize, &Slot)| match slot {
            Slot::Local(size) => Some((index, *size as u64)),
            _ => None,
        };
        self.slots.iter().enumerate().filter_map(size)
    }

    pub(super) fn local_bytes(&self) -> u64 {
        self.local_sizes()
            .fold(0, |sum, (_, size)| size.saturating_add(sum))
    }

    /// Puts the sizes of local arguments in the variant. They are rounded up where there is room,
    /// so that near sizes share their code.
    pub(super) fn size_local_arguments(&mut self, entry: &Entry) -> Result<()> {
        let (variables, limit) = (
            entry.footprint().local_bytes,
            entry.device().limits.local_memory,
        );
        let needed = variables.saturating_add(self.local_bytes());
        ensure!(
            needed <= limit,
            CL_OUT_OF_RESOURCES,
            "kernel {} needs {needed} bytes of local memory, and the device has {limit}",
            entry.signature().name
        );
        let round = |size: u64| size.next_multiple_of((size.next_power_of_two() / 8).max(128));
        // Room for aligning each, too.
        let rounded: u64 = self.local_sizes().map(|(_, size)| round(size) + 128).sum();
        let roomy = variables + rounded <= limit && !self.variant.checked;
        for (slot, known) in self.slots.iter().zip(&mut self.variant.arguments) {
            if let Slot::Local(size) = *slot {
                let size = if roomy {
                    round(size as u64)
                } else {
                    size as u64
                };
                *known = Known::LocalBytes(size as u32);
            }
        }
        Ok(())
    }

    /// The bytes of a value argument of up to eight.
    pub(super) fn integer(&self, index: usize) -> u64 {
        let mut bytes = [0; 8];
        if let Slot::Value(value) = &self.slots[index] {
            bytes[..value.len()].copy_from_slice(value);
        }
        u64::from_le_bytes(bytes)
    }
}
