//! The code of one work-item, made ready to be woven with that of the others of its invocation.

use clinker_ir::{Builder, BuiltIn, Flags, Function, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::patterns::Pattern;
use super::spread::Spreads;
use crate::blocks::avoid_branches;
use crate::loops::estimate_work;
use crate::optimize::compact;
use crate::rewrite::{join_exits, one, rewrite};

pub struct Model {
    /// Its one parameter is the local id along the pattern's axis.
    pub function: Function,
    pub spreads: Spreads,
    pub pattern: Pattern,
    /// The size of Vulkan's work-groups.
    pub invocations: [u32; 3],
}

impl Model {
    /// Gives `None` if the kernel's control flow does not allow the pattern.
    pub fn new(kernel: &Function, size: [u32; 3], pattern: Pattern) -> Option<Self> {
        let mut invocations = size;
        invocations[pattern.axis] /= pattern.count;
        let step = match pattern.is_dense {
            true => 1,
            false => invocations[pattern.axis],
        };
        let mut function = compact(kernel);
        avoid_branches(&mut function);
        take_id(&mut function, local_id(pattern), size[pattern.axis]);
        let exit = join_exits(&mut function);
        Some(Self {
            spreads: Spreads::new(&function, exit, step as i32)?,
            function,
            pattern,
            invocations,
        })
    }

    /// Builds the id of an invocation's first work-item.
    pub fn first_id(&self, builder: &mut Builder) -> Value {
        let Pattern {
            axis,
            count,
            is_dense,
        } = self.pattern;
        let id = builder.op(local_id(self.pattern), &[]);
        // The mask changes nothing, but tells the simplifier the range.
        let mask = self.invocations[axis].next_power_of_two() - 1;
        let id = builder.with_constant(Op::And, id, mask.into());
        let scale = builder.constant(Type::I32, if is_dense { count.into() } else { 1 });
        builder.flagged(Op::Mul, &[id, scale], Flags::NoSignedWrap)
    }

    /// How many instructions there are at most for work-items that have parted. Each fork has its own.
    pub fn parted_instructions(&self) -> usize {
        let function = &self.function;
        let blocks = (self.spreads.partings(function)).flat_map(|(_, fork)| &fork.region);
        blocks.map(|&it| function.blocks[it].insts.len()).sum()
    }

    /// Whether the work-items are likely to do most of their work side by side.
    pub fn stays_together(&self) -> bool {
        let (function, spreads) = (&self.function, &self.spreads);
        let partings = spreads.partings(function);
        let certain = partings.filter(|&(block, fork)| !spreads.may_agree(function, block, fork));
        let apart = FxHashSet::from_iter(certain.flat_map(|(_, fork)| &fork.region));
        let work_apart = estimate_work(function, |block, _| apart.contains(&block).into());
        2.0 * work_apart < estimate_work(function, |_, _| 1)
    }
}

fn local_id(pattern: Pattern) -> Op {
    Op::Input(BuiltIn::LocalInvocationId, pattern.axis as u32)
}

/// Makes a parameter of a local id, which is below `size`.
fn take_id(function: &mut Function, input: Op, size: u32) {
    let id = function.add_parameter(Function::ENTRY, Type::I32);
    let range = u64::from(size.next_power_of_two() - 1);
    rewrite(function, |builder, _, inst| match inst.operands[..] {
        [value, mask] if inst.op == Op::And && value == id => {
            one(id).filter(|_| builder.as_constant(mask).is_some_and(|it| range & !it == 0))
        }
        _ => one(id).filter(|_| inst.op == input),
    });
}
