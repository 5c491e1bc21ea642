//! Replaces queries and arguments by what the variant knows, Vulkan's inputs and hidden arguments.

use clinker_ir::{
    Builder, BuiltIn, Flags, Function, InstData, Op, ParameterKind, Query, Terminator, Type, Value,
    Values,
};

use super::{Job, Parameters};
use crate::rewrite::{one, rewrite};
use crate::{Known, Source};

/// Returns the size of Vulkan's work-groups.
pub fn specialize(function: &mut Function, job: Job, parameters: &mut Parameters) -> [u32; 3] {
    // Some drivers start a new sub-group with each row, where OpenCL wants them full.
    let in_one_row = function.instructions().any(|inst| {
        matches!(
            inst.op,
            Op::Query(Query::SubGroupId | Query::SubGroupLocalId)
                | Op::SubGroupShuffle
                | Op::SubGroupBallot
        )
    });
    let size = job.variant.local_size;
    let vulkan_size = if in_one_row {
        [size.iter().product(), 1, 1]
    } else {
        size
    };
    if job.variant.guarded {
        guard(function, |builder| is_in_range(builder, size));
    }
    if job.variant.narrower_groups {
        guard(function, is_in_group);
    }
    lower_queries(function, job, parameters, vulkan_size);
    vulkan_size
}

/// The part of [`specialize`] that also suits code which was added later.
pub fn lower_queries(
    function: &mut Function,
    job: Job,
    parameters: &mut Parameters,
    vulkan_size: [u32; 3],
) {
    let mut launch = Launch {
        job,
        parameters,
        in_one_row: vulkan_size != job.variant.local_size,
    };
    rewrite(function, |builder, _, inst| launch.lower(builder, inst));
}

/// Makes the work-items that fail a test return before anything else.
fn guard(function: &mut Function, test: impl FnOnce(&mut Builder) -> Value) {
    let entry = std::mem::take(&mut function.blocks[Function::ENTRY]);
    let (body, exit) = (function.blocks.push(entry), function.add_block());
    function.blocks[exit].terminator = Terminator::Return(Values::new());
    let mut builder = Builder::at(function, Function::ENTRY);
    let passes = test(&mut builder);
    builder.branch(passes, body, exit);
}

fn is_in_group(builder: &mut Builder) -> Value {
    let axis = builder.constant(Type::I32, 0);
    let queries = [Query::LocalId, Query::LocalSize];
    let operands = queries.map(|query| builder.op(Op::Query(query), &[axis]));
    builder.op(Op::ULt, &operands)
}

fn is_in_range(builder: &mut Builder, local_size: [u32; 3]) -> Value {
    let mut inside = builder.constant(Type::Bool, 1);
    for (axis, _) in (0..).zip(local_size).filter(|&(_, size)| size > 1) {
        let axis = builder.constant(Type::I32, axis);
        let [id, offset, size] = [Query::GlobalId, Query::GlobalOffset, Query::GlobalSize]
            .map(|query| builder.op(Op::Query(query), &[axis]));
        let position = builder.op(Op::Sub, &[id, offset]);
        let fits = builder.op(Op::ULt, &[position, size]);
        inside = builder.op(Op::And, &[inside, fits]);
    }
    inside
}

struct Launch<'a, 'b> {
    job: Job<'a>,
    parameters: &'b mut Parameters,
    in_one_row: bool,
}

impl Launch<'_, '_> {
    fn lower(&mut self, builder: &mut Builder, inst: &InstData) -> Option<Values> {
        let has_sub_groups = self.job.target.sub_group_size > 1;
        let input = |input| Op::Input(input, 0);
        one(match inst.op {
            Op::Argument { index, offset }
                if self.parameters.source(index) == Source::Argument(index) =>
            {
                let ty = builder.type_of(inst.results[0]);
                match (
                    self.job.kernel.parameters[index as usize].kind,
                    self.job.variant.arguments[index as usize],
                ) {
                    (ParameterKind::Image(..), _) => builder.constant(ty, index.into()),
                    (_, Known::Value(bits)) => {
                        builder.constant(ty, bits.checked_shr(offset * 8).unwrap_or(0))
                    }
                    _ => return None,
                }
            }
            Op::Query(Query::WorkDimensions) => {
                self.parameters
                    .read(builder, Source::WorkDimensions, Type::I32)
            }
            Op::Query(Query::PrintfBuffer) => {
                self.parameters
                    .read(builder, Source::PrintfBuffer, Type::Ptr)
            }
            Op::Query(Query::OpaqueZero) => self.parameters.read(builder, Source::Zero, Type::I32),
            Op::Query(Query::SubGroupId) if has_sub_groups => {
                builder.op(input(BuiltIn::SubgroupId), &[])
            }
            Op::Query(Query::SubGroupId) => builder.op(input(BuiltIn::LocalInvocationId), &[]),
            Op::Query(Query::SubGroupLocalId) if has_sub_groups => {
                builder.op(input(BuiltIn::SubgroupLocalInvocationId), &[])
            }
            Op::Query(Query::SubGroupLocalId) => builder.constant(Type::I32, 0),
            Op::Query(query) => self.along_any(builder, query, inst.operands[0]),
            _ if has_sub_groups => return None,
            Op::SubGroupShuffle => inst.operands[0],
            Op::SubGroupBarrier => return Some(Values::new()),
            Op::SubGroupBallot => {
                let vote = builder.with_constant(Op::UMin, inst.operands[0], 1);
                let zero = builder.constant(Type::I32, 0);
                return Some(Values::from_buf([vote, zero, zero, zero]));
            }
            _ => return None,
        })
    }

    /// Builds a query for a dimension that may be unknown or out of range.
    fn along_any(&mut self, builder: &mut Builder, query: Query, dimension: Value) -> Value {
        if let Some(axis @ 0..3) = builder.as_constant(dimension) {
            return self.along(builder, query, axis as u8);
        }
        let is_size = matches!(
            query,
            Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize | Query::GroupCount
        );
        let beyond = builder.constant(Type::I64, is_size.into());
        (0..3).fold(beyond, |other, axis| {
            let value = self.along(builder, query, axis);
            let is_this = builder.with_constant(Op::Eq, dimension, axis.into());
            builder.select(is_this, value, other)
        })
    }

    fn along(&mut self, builder: &mut Builder, query: Query, axis: u8) -> Value {
        let variant = self.job.variant;
        let size = if variant.narrower_groups && axis == 0 {
            (self.parameters).read(builder, Source::EnqueuedLocalSize(axis), Type::I32)
        } else {
            builder.constant(Type::I32, variant.local_size[usize::from(axis)].into())
        };
        if query == Query::GlobalSize
            && let Some(known) = variant.global_size[usize::from(axis)]
        {
            return builder.constant(Type::I64, known.into());
        }
        let mut hidden = |source, ty| self.parameters.read(builder, source, ty);
        let value = match (query, variant.simple_range) {
            (Query::LocalId, _) => self.local_id(builder, axis),
            (Query::LocalSize, _) | (Query::EnqueuedLocalSize, true) => size,
            (Query::EnqueuedLocalSize, false) => hidden(Source::EnqueuedLocalSize(axis), Type::I32),
            (Query::GlobalSize, true) => hidden(Source::GlobalSize(axis), Type::I32),
            (Query::GlobalSize, false) => hidden(Source::GlobalSize(axis), Type::I64),
            (Query::GroupCount, true) => hidden(Source::DispatchGroups(axis), Type::I32),
            (Query::GroupCount, false) => hidden(Source::GroupCount(axis), Type::I64),
            (Query::GlobalOffset, true) => builder.constant(Type::I64, 0),
            (Query::GlobalOffset, false) => hidden(Source::GlobalOffset(axis), Type::I64),
            (Query::GroupId, true) => builder.op(Op::Input(BuiltIn::WorkgroupId, axis.into()), &[]),
            (Query::GroupId, false) => {
                let first = hidden(Source::FirstGroup(axis), Type::I64);
                let group = builder.op(Op::Input(BuiltIn::WorkgroupId, axis.into()), &[]);
                let group = builder.resize(group, Type::I64, false);
                builder.op(Op::Add, &[first, group])
            }
            (Query::GlobalId, true) => {
                let group = builder.op(Op::Input(BuiltIn::WorkgroupId, axis.into()), &[]);
                let start = builder.flagged(Op::Mul, &[group, size], Flags::NoSignedWrap);
                let local = self.local_id(builder, axis);
                builder.flagged(Op::Add, &[start, local], Flags::NoSignedWrap)
            }
            (Query::GlobalId, false) => {
                let [group, size, local, offset] = [
                    Query::GroupId,
                    Query::EnqueuedLocalSize,
                    Query::LocalId,
                    Query::GlobalOffset,
                ]
                .map(|part| self.along(builder, part, axis));
                let start = builder.op(Op::Mul, &[group, size]);
                let start = builder.op(Op::Add, &[start, offset]);
                builder.op(Op::Add, &[start, local])
            }
            _ => unreachable!("`{query}` takes no dimension"),
        };
        builder.resize(value, Type::I64, false)
    }

    fn local_id(&self, builder: &mut Builder, axis: u8) -> Value {
        let (before, from_axis) = self.job.variant.local_size.split_at(axis.into());
        if from_axis[0] == 1 {
            builder.constant(Type::I32, 0)
        } else if self.in_one_row {
            let linear = builder.op(Op::Input(BuiltIn::LocalInvocationId, 0), &[]);
            let rows =
                builder.with_constant(Op::UDiv, linear, before.iter().product::<u32>().into());
            builder.with_constant(Op::URem, rows, from_axis[0].into())
        } else {
            // The mask changes nothing, but tells the simplifier the range.
            let id = builder.op(Op::Input(BuiltIn::LocalInvocationId, axis.into()), &[]);
            builder.with_constant(Op::And, id, (from_axis[0].next_power_of_two() - 1).into())
        }
    }
}
