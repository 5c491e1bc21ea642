//! Keeps code within the stack frame of a driver that gives every access variables of its own, and
//! ends the process when they do not fit. The sizes are those measured on SwiftShader.

use clinker_ir::{
    Access, Builder, Edge, Flow, Function, Op, Space, Target, Terminator, Type, Value, Values,
    fence, order, scope,
};

use super::merge::merge_accesses;
use super::origins::Origins;
use super::{Job, Parameters};
use crate::Source;
use crate::rewrite::{rewrite, rewrite_block};

/// The driver allows 512 KiB, of which private arrays and spilled values need some.
const FRAME_BYTES: usize = 448 << 10;

/// What an access to a buffer takes, and what each of its words adds.
const BUFFER_ACCESS_BYTES: usize = 48;
const BUFFER_WORD_BYTES: usize = 80;

/// What a word of an access to private or local memory takes.
const OTHER_WORD_BYTES: usize = 20;

/// What a block's parameter takes: a variable, and up to two values on their way to and from it.
const PARAMETER_BYTES: usize = 44;

/// The sizes of the accesses that take less room as a loop, up to that of a `long16`.
const NARROWEST_ROLLED: u32 = 32;
const WIDEST_ROLLED: u32 = 128;

/// The most instructions between two loops, each of which may become several when it is lowered.
const LONGEST_RUN: usize = 1024;

/// Whether the target's driver can compile a lowered function.
pub fn fits(function: &Function, target: &Target) -> bool {
    let sizes = function.instructions().map(|inst| {
        let words = match inst.op {
            Op::Load(_) => inst.results.len(),
            Op::Store(_) => inst.operands.len() - 1,
            _ => 1,
        };
        match inst.op.space() {
            Some(Space::Global | Space::Constant) => {
                BUFFER_ACCESS_BYTES + words * BUFFER_WORD_BYTES
            }
            Some(_) => words * OTHER_WORD_BYTES,
            None => 0,
        }
    });
    let parameters = function.blocks.values().map(|block| block.parameters.len());
    let sizes = sizes.chain(parameters.map(|count| count * PARAMETER_BYTES));
    !target.quirks.limits_stack_frame || sizes.sum::<usize>() <= FRAME_BYTES
}

/// Puts loops of one trip into long runs of code. The driver makes one basic block of all between
/// two loops, and within that no two spilled values share a place.
pub fn break_long_runs(function: &mut Function, parameters: &mut Parameters) {
    let flow = Flow::new(function);
    let mut run = 0;
    for &block in &flow.order {
        if flow.is_loop_header(block) {
            run = 0;
        }
        rewrite_block(function, block, |builder, _, _| {
            run = (run + 1) % LONGEST_RUN;
            if run == 0 {
                let (header, after) = (builder.add_block(), builder.add_block());
                let zero = parameters.read(builder, Source::Zero, Type::I32);
                let never = builder.with_constant(Op::Ne, zero, 0);
                builder.jump(header, &[]);
                builder.block = header;
                // The driver would remove a loop that has no effect.
                let operands = [fence::LOCAL, order::ACQUIRE, scope::WORK_GROUP];
                let operands = operands.map(|bits| builder.constant(Type::I32, bits));
                builder.apply(Op::Fence, &operands);
                builder.branch(never, header, after);
                builder.block = after;
            }
            None
        });
    }
}

/// Makes each wide access to a buffer a loop over its words, which pass through private memory.
/// Every access must name the one space that it touches.
pub fn roll_wide_accesses(function: &mut Function, job: Job, parameters: &Parameters) {
    // Repeated loads are found only within a block, and each loop ends one.
    merge_accesses(function, &Origins::new(function, job, parameters), job);
    let slot = function.add_slot(WIDEST_ROLLED.into(), 8);
    let staging = (slot, Access::new(Space::Private, 8));
    rewrite(function, |builder, _, inst| {
        let (access, lanes) = match inst.op {
            Op::Load(access) => (access, &inst.results[..]),
            Op::Store(access) => (access, &inst.operands[1..]),
            _ => return None,
        };
        let ty = builder.type_of(lanes[0]);
        let size = ty.bytes() * lanes.len() as u32;
        let suits = matches!(access.space, Space::Global | Space::Constant)
            && (NARROWEST_ROLLED..=WIDEST_ROLLED).contains(&size)
            && (size | access.align).is_multiple_of(4)
            && ty != Type::Ptr;
        if !suits {
            return None;
        }
        let buffer = (inst.operands[0], access);
        if inst.results.is_empty() {
            builder.store(slot, lanes, staging.1);
            copy_words(builder, buffer, staging, size);
            Some(Values::new())
        } else {
            copy_words(builder, staging, buffer, size);
            Some(builder.load(slot, ty, lanes.len(), staging.1))
        }
    });
}

fn copy_words(builder: &mut Builder, to: (Value, Access), from: (Value, Access), size: u32) {
    let (header, after) = (builder.add_block(), builder.add_block());
    let position = builder.add_parameter(header, Type::I32);
    let zero = builder.constant(Type::I32, 0);
    builder.jump(header, &[zero]);

    builder.block = header;
    let offset = builder.resize(position, Type::I64, false);
    let [target, source] = [to.0, from.0].map(|start| builder.op(Op::Offset, &[start, offset]));
    let word = builder.load(source, Type::I32, 1, from.1.at(4));
    builder.store(target, &word, to.1.at(4));
    let next = builder.with_constant(Op::Add, position, 4);
    let more = builder.with_constant(Op::ULt, next, size.into());
    let again = Edge {
        target: header,
        arguments: Values::from_slice(&[next]),
    };
    builder.terminate(Terminator::Branch(more, [again, after.into()]));
    builder.block = after;
}
