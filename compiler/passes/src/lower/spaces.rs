//! Makes every access name the one space that it touches. Global memory that the kernel never
//! writes counts as constant.

use clinker_ir::{Access, Builder, Function, InstData, Op, Space, Type, Value, Values};
use rustc_hash::FxHashSet;

use super::arenas::{LOCAL_TAG, PRIVATE_TAG, TAG_SHIFT};
use super::origins::{Class, Origins};
use super::{Job, Parameters};
use crate::rewrite::{dispatch, one, rewrite};
use crate::{Known, Source};

pub fn resolve(function: &mut Function, job: Job, parameters: &Parameters) {
    let origins = Origins::new(function, job, parameters);
    rewrite(function, |builder, _, inst| {
        resolve_space(builder, inst, &origins)
    });
    let origins = &Origins::new(function, job, parameters);
    Aliasing { origins, job }.mark_read_only(function);
}

/// Makes an access name the space that it touches, by a test of the address if it has to.
fn resolve_space(builder: &mut Builder, inst: &InstData, origins: &Origins) -> Option<Values> {
    let pointer = *inst.operands.first()?;
    if inst.op == Op::SpaceOf {
        let targets = origins.targets(pointer);
        let number = |space| match space {
            Space::Local => 1,
            Space::Private => 2,
            _ => 0,
        };
        let mut result = builder.constant(Type::I32, targets.only_space().map_or(0, number));
        for space in targets
            .spaces()
            .into_iter()
            .filter(|&space| space != Space::Global && targets.only_space().is_none())
        {
            let tag = tag_of(builder, pointer);
            let is_there = builder.with_constant(Op::Eq, tag, tag_for(space));
            let number = builder.constant(Type::I32, number(space));
            result = builder.select(is_there, number, result);
        }
        return one(result);
    }
    if inst.op.space()? != Space::Generic {
        return None;
    }
    let types: Vec<Type> = inst
        .results
        .iter()
        .map(|&result| builder.type_of(result))
        .collect();
    let access = |builder: &mut Builder, space| {
        builder.push(
            inst.op.in_space(space),
            &inst.operands,
            types.iter().copied(),
        )
    };
    let spaces = origins.targets(pointer).spaces();
    if let [only] = spaces[..] {
        return Some(access(builder, only));
    }
    let tags: Vec<u64> = spaces.iter().map(|&space| tag_for(space)).collect();
    let tag = tag_of(builder, pointer);
    Some(dispatch(builder, tag, &tags, |builder, case| {
        access(builder, spaces[case])
    }))
}

fn tag_for(space: Space) -> u64 {
    if space == Space::Local {
        LOCAL_TAG
    } else {
        PRIVATE_TAG
    }
}

fn tag_of(builder: &mut Builder, pointer: Value) -> Value {
    let address = builder.bitcast(pointer, Type::I64);
    let tag = builder.with_constant(Op::UShr, address, TAG_SHIFT);
    builder.resize(tag, Type::I32, false)
}

pub struct Aliasing<'a> {
    pub origins: &'a Origins,
    pub job: Job<'a>,
}

impl Aliasing<'_> {
    /// Whether pointers of two classes may reach the same bytes of a space.
    pub fn may_alias(&self, space: Space, left: Class, right: Class) -> bool {
        let [left_targets, right_targets] = [left, right].map(|class| &self.origins.classes[class]);
        let is_own = |buffer: &Source| match *buffer {
            Source::Argument(index) => {
                self.job.variant.arguments[index as usize] == Known::OwnBuffer
                    || self.job.kernel.parameters[index as usize]
                        .qualifiers
                        .is_restrict
            }
            _ => false,
        };
        let is_apart = !left_targets.unknown
            && !right_targets.unknown
            && (left_targets.buffers.iter().all(is_own)
                || right_targets.buffers.iter().all(is_own));
        left == right || space == Space::Global && !is_apart
    }

    fn mark_read_only(&self, function: &mut Function) {
        let global = || {
            function
                .instructions()
                .filter(|inst| inst.op.space() == Some(Space::Global))
        };
        let class = |pointer| self.origins.class(pointer);
        let written: FxHashSet<Class> = global()
            .filter(|inst| inst.op.has_effect())
            .map(|inst| class(inst.operands[0]))
            .collect();
        // A kernel that orders its accesses may be waiting for the host's or another kernel's.
        if function.instructions().any(|inst| inst.op == Op::Fence) {
            return;
        }
        for &inst in function.blocks.values().flat_map(|block| &block.insts) {
            let inst = &mut function.insts[inst];
            if let Op::Load(Access {
                space: Space::Global,
                ..
            }) = inst.op
                && !written
                    .iter()
                    .any(|&other| self.may_alias(Space::Global, class(inst.operands[0]), other))
            {
                inst.op = inst.op.in_space(Space::Constant);
            }
        }
    }
}
