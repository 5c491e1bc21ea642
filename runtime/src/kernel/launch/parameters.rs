//! Fills the parameter blocks of a launch's dispatches, but for the late fields.

use clinker_compiler::{ImageKind, Source};

use super::{Launch, SCRATCH_ALIGNMENT};
use crate::kernel::arguments::Slot;
use crate::kernel::operands::Referent;
use crate::kernel::plan::{Plan, Segment};
use crate::{Arguments, Result};

/// The value of a field.
enum Value<'a> {
    Bytes(&'a [u8]),
    Word(u32),
    Long(u64),
}

impl Launch {
    pub(super) fn fill_parameters(&mut self, arguments: &Arguments, plan: &Plan) -> Result<()> {
        for (index, segments) in plan.dispatches.iter().enumerate() {
            let layout = &self.dispatches[index].code.layout;
            let mut block = super::Parameters::from_elem(0, layout.block_bytes as usize);
            for field in &layout.fields {
                let target = &mut block[field.offset as usize..];
                match self.value(field.source, arguments, plan, segments)? {
                    Value::Bytes(bytes) => target[..bytes.len()].copy_from_slice(bytes),
                    Value::Word(word) => target[..4].copy_from_slice(&word.to_le_bytes()),
                    Value::Long(long) => target[..8].copy_from_slice(&long.to_le_bytes()),
                }
            }
            self.dispatches[index].parameters = block;
        }
        Ok(())
    }

    fn value<'a>(
        &self,
        source: Source,
        arguments: &'a Arguments,
        Plan { range, local, .. }: &Plan,
        segments: &[Segment; 3],
    ) -> Result<Value<'a>> {
        use Value::{Bytes, Long, Word};
        Ok(match source {
            Source::Argument(index) => match &arguments.slots[index as usize] {
                Slot::Value(bytes) => Bytes(bytes),
                Slot::Pointer(address) => Long(*address),
                Slot::Sampler(bits) => Word(*bits),
                _ => Long(self.operand(index).map_or(0, |it| it.addresses.start)),
            },
            Source::ImageExtent { argument, axis } => {
                let shape = self.image(argument).image_shape()?;
                let [width, second, third] = shape.size.map(|size| size as u32);
                let sizes = match shape.kind {
                    ImageKind::D1Array => [width, 1, 1, second],
                    ImageKind::D2Array => [width, second, 1, third],
                    _ => [width, second, third, 1],
                };
                Word(sizes[usize::from(axis)])
            }
            Source::WorkDimensions => Word(range.dimensions),
            Source::DispatchGroups(axis) => Word(segments[usize::from(axis)].groups),
            Source::FirstGroup(axis) => Long(segments[usize::from(axis)].first_group),
            Source::GlobalOffset(axis) => Long(range.offset[usize::from(axis)] as u64),
            Source::GlobalSize(axis) => Long(range.global[usize::from(axis)] as u64),
            Source::GroupCount(axis) => {
                let axis = usize::from(axis);
                Long((range.global[axis] as u64).div_ceil(local[axis].into()))
            }
            Source::EnqueuedLocalSize(axis) => Word(local[usize::from(axis)]),
            Source::ProgramData => Long(self.data.as_ref().map_or(0, |it| it.0.address)),
            Source::Scratch => {
                let address = self.scratch.as_ref().map_or(0, |block| block.address);
                Long(address.next_multiple_of(SCRATCH_ALIGNMENT))
            }
            Source::BufferOffset(index) => Long(self.bounds(index, arguments).0),
            Source::BufferSize(index) => Long(self.bounds(index, arguments).1),
            Source::PrintfBuffer | Source::LoopStatus | Source::FaultReport => Bytes(&[]),
            Source::Overflow | Source::Zero => Bytes(&[]),
        })
    }

    /// How far a buffer argument points into its buffer or allocation, and the size of that.
    fn bounds(&self, argument: u32, arguments: &Arguments) -> (u64, u64) {
        let Some(operand) = self.operand(argument) else {
            return (0, 0);
        };
        let std::ops::Range { start, end } = operand.addresses;
        match (&operand.referent, &arguments.slots[argument as usize]) {
            (Referent::Unknown, _) => (1 << 62, 1 << 63),
            (_, Slot::Pointer(address)) => (address - start, end - start),
            _ => (0, end - start),
        }
    }
}
