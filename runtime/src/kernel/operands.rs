//! The memory that a launch's arguments refer to, and which of its buffers stand alone.

use std::ops::Range;
use std::sync::Arc;

use clinker_compiler::{Known, ParameterKind, Usage};
use opencl_sys::CL_INVALID_MEM_OBJECT;
use smallvec::SmallVec;

use super::arguments::Slot;
use super::{Arguments, Entry};
use crate::geometry::overlap;
use crate::{Allocation, AllocationKind, Memory, Queue, Result, error};

/// The alignment that [`Known::OwnBuffer`] promises.
const WIDEST_ACCESS: u64 = 16;

pub(super) type Operands = SmallVec<[Operand; 6]>;

/// An argument that refers to memory.
#[derive(Clone)]
pub(super) struct Operand {
    pub argument: u32,
    pub referent: Referent,
    /// The device addresses that it may reach. None for an image with pixels of its own.
    pub addresses: Range<u64>,
    pub usage: Usage,
}

#[derive(Clone)]
pub(super) enum Referent {
    Object(Arc<Memory>),
    Allocation(Arc<Allocation>),
    /// A bare device address.
    Unknown,
}

impl Operand {
    pub fn object(&self) -> Option<&Arc<Memory>> {
        match &self.referent {
            Referent::Object(memory) => Some(memory),
            _ => None,
        }
    }
}

/// Finds the operands, and tells the variant which buffers overlap no other argument.
pub(super) fn resolve(
    queue: &Queue,
    entry: &Entry,
    arguments: &mut Arguments,
    operands: &mut Operands,
) -> Result<()> {
    for (argument, slot) in (0..).zip(&arguments.slots) {
        let (referent, addresses) = match slot {
            Slot::Memory(memory) => {
                let released = || error!(CL_INVALID_MEM_OBJECT, "argument {argument} is released");
                object(queue, memory.upgrade().ok_or_else(released)?)?
            }
            Slot::Pointer(address @ 1..) => match queue.context.allocation_at(*address as usize) {
                Some(it) => {
                    let addresses = it.range.start as u64..it.range.end as u64;
                    (Referent::Allocation(it), addresses)
                }
                None => (Referent::Unknown, 0..u64::MAX),
            },
            _ => continue,
        };
        operands.push(Operand {
            argument,
            referent,
            addresses,
            usage: Usage::default(),
        });
    }

    for operand in operands.iter() {
        let index = operand.argument as usize;
        if !matches!(
            entry.signature().parameters[index].kind,
            ParameterKind::Buffer(_)
        ) {
            continue;
        }
        let address = match (&arguments.slots[index], &operand.referent) {
            (_, Referent::Allocation(it)) if it.kind == AllocationKind::FineGrained => continue,
            (Slot::Pointer(address), _) => *address,
            _ => operand.addresses.start,
        };
        let overlapping = operands
            .iter()
            .filter(|it| overlap(&it.addresses, &operand.addresses));
        let alone = address.is_multiple_of(WIDEST_ACCESS)
            && overlapping.count() == 1
            && (address == operand.addresses.start || !arguments.variant.checked);
        arguments.variant.arguments[index] = if alone {
            Known::OwnBuffer
        } else {
            Known::Nothing
        };
    }
    Ok(())
}

fn object(queue: &Queue, memory: Arc<Memory>) -> Result<(Referent, Range<u64>)> {
    if memory.shape.is_some() {
        // Creating an image on the device records a command, so it cannot wait for the recording.
        memory.descriptor(queue.engine)?;
    }
    let mut addresses = 0..0;
    if memory.is_in_buffer() {
        let start = memory.device_address(queue.engine)?;
        addresses = start..start + memory.size as u64;
    }
    Ok((Referent::Object(memory), addresses))
}
