//! The block of values that the runtime passes to a dispatch.
//!
//! Until the block is laid out, code reads all of it with `Argument`: the kernel's own arguments
//! have their usual indices, and the hidden ones follow.

use std::collections::BTreeSet;

use clinker_ir::{Access, Builder, Function, Kernel, Op, ParameterKind, Space, Type, Value};
use rustc_hash::FxHashMap;

use super::Job;
use crate::rewrite::{one, rewrite};
use crate::{Field, Layout, Source};

pub struct Parameters {
    sources: Vec<Source>,
}

impl Parameters {
    pub fn new(kernel: &Kernel) -> Self {
        Self {
            sources: (0..kernel.parameters.len() as u32)
                .map(Source::Argument)
                .collect(),
        }
    }

    /// Builds a read of a hidden argument, or of its first bytes.
    pub fn read(&mut self, builder: &mut Builder, source: Source, ty: Type) -> Value {
        let index = self
            .sources
            .iter()
            .position(|&known| known == source)
            .unwrap_or_else(|| {
                self.sources.push(source);
                self.sources.len() - 1
            });
        builder.push(
            Op::Argument {
                index: index as u32,
                offset: 0,
            },
            &[],
            [ty],
        )[0]
    }

    pub fn source(&self, index: u32) -> Source {
        self.sources[index as usize]
    }

    /// Places the fields that are in use, and reads them from push constants and the overflow.
    pub fn lay_out(&self, function: &mut Function, job: Job, layout: &mut Layout) {
        let sized = |source| (size(source, job.kernel).next_multiple_of(4), source);
        let (mut used, mut addressed) = (BTreeSet::new(), BTreeSet::new());
        for inst in function.instructions() {
            match inst.op {
                Op::Argument { index, .. } => used.insert(sized(self.source(index))),
                Op::ArgumentAddress(index) => addressed.insert(sized(Source::Argument(index))),
                _ => continue,
            };
        }
        // Addresses first, where they are aligned, then by size, so that large structs overflow.
        let mut used = Vec::from_iter(used.difference(&addressed).copied());
        used.sort_by_key(|&(size, _)| size != 8);
        let limit = job.target.push_constant_bytes;
        if used.iter().map(|field| field.0).sum::<u32>() > limit || !addressed.is_empty() {
            used.insert(0, sized(Source::Overflow));
        }
        for field @ &(size, source) in used.iter().chain(&addressed) {
            let mut offset = layout.block_bytes;
            if addressed.contains(field) {
                offset = limit + offset.saturating_sub(limit).next_multiple_of(16);
            }
            layout.fields.push(Field { source, offset });
            layout.block_bytes = offset + size;
        }
        layout.push_bytes = layout.block_bytes.min(limit);

        let offsets: FxHashMap<_, _> = layout
            .fields
            .iter()
            .map(|field| (field.source, field.offset))
            .collect();
        rewrite(function, |builder, _, inst| {
            if let Op::ArgumentAddress(index) = inst.op {
                return one(overflow_address(
                    builder,
                    offsets[&Source::Argument(index)] - limit,
                ));
            }
            let Op::Argument { index, offset } = inst.op else {
                return None;
            };
            let offset = (offsets[&self.source(index)] + offset).min(layout.block_bytes - 1);
            let ty = builder.type_of(inst.results[0]);
            let low = word(builder, offset & !3, limit);
            one(if ty.bytes() == 8 {
                let high = word(builder, offset + 4, limit);
                builder.push(Op::Join, &[low, high], [ty])[0]
            } else {
                builder.extract(low, offset & 3, ty)
            })
        });
    }
}

/// Builds a read of the word at an offset in the block.
fn word(builder: &mut Builder, offset: u32, push_bytes: u32) -> Value {
    let Some(overflow) = offset.checked_sub(push_bytes) else {
        return builder.op(Op::PushConstant(offset), &[]);
    };
    let address = overflow_address(builder, overflow);
    let pointer = builder.bitcast(address, Type::Ptr);
    builder.load(pointer, Type::I32, 1, Access::new(Space::Constant, 4))[0]
}

fn overflow_address(builder: &mut Builder, offset: u32) -> Value {
    let halves = [0, 4].map(|offset| builder.op(Op::PushConstant(offset), &[]));
    let start = builder.push(Op::Join, &halves, [Type::I64])[0];
    builder.with_constant(Op::Add, start, offset.into())
}

fn size(source: Source, kernel: &Kernel) -> u32 {
    use Source::*;
    match source {
        Argument(index) => match kernel.parameters[index as usize].kind {
            ParameterKind::Value { size } => size,
            _ => 8,
        },
        ImageExtent { .. } | WorkDimensions | DispatchGroups(_) | EnqueuedLocalSize(_) | Zero => 4,
        GlobalOffset(_) | GlobalSize(_) | GroupCount(_) | FirstGroup(_) => 8,
        ProgramData | PrintfBuffer | Scratch | LoopStatus | Overflow => 8,
        BufferOffset(_) | BufferSize(_) | FaultReport => 8,
    }
}
