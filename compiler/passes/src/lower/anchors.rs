//! Derives an address from an earlier one that differs from it by a constant, as in an unrolled
//! loop or a stencil. The constant then costs nothing, and neighbouring accesses can be joined.
//!
//! Drivers cannot do this, since it rests on index arithmetic not overflowing.

use clinker_ir::{Block, Builder, Dominators, Flags, Flow, Function, Op, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The most operations that are looked through for one address.
const LARGEST_SUM: usize = 24;

/// A value, the conversion that extends it to 64 bits, and a factor.
type Term = (Value, Extension, u64);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Extension {
    None,
    Zero,
    Sign,
}

pub fn anchor_addresses(function: &mut Function) {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    // For each sum of terms: the address of an access, its constant part and its block.
    let mut anchors = FxHashMap::<_, (Value, u64, Block)>::default();
    for block in dominators.preorder(&flow) {
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut builder = Builder::at(function, block);
        for inst in insts {
            if builder.insts[inst].op.space().is_some() {
                let pointer = builder.insts[inst].operands[0];
                let (terms, constant) = decompose(&builder, pointer);
                match anchors.get(&terms) {
                    Some(&(anchor, start, home)) if dominators.dominates(home, block) => {
                        builder.insts[inst].operands[0] =
                            builder.offset(anchor, constant.wrapping_sub(start));
                    }
                    _ => drop(anchors.insert(terms, (pointer, constant, block))),
                }
            }
            builder.blocks[block].insts.push(inst);
        }
    }
}

/// An address as a sum of terms in a fixed order, and a constant.
fn decompose(function: &Function, pointer: Value) -> (SmallVec<[Term; 4]>, u64) {
    let (mut terms, mut constant) = (SmallVec::<[Term; 4]>::new(), 0u64);
    let mut work: SmallVec<[Term; 8]> = SmallVec::from_slice(&[(pointer, Extension::None, 1)]);
    let mut steps = 0..LARGEST_SUM;
    while let Some(term @ (value, extension, factor)) = work.pop() {
        let extended = |value| {
            let bits = function.as_constant(value)?;
            Some(if extension == Extension::Sign {
                function.type_of(value).signed(bits) as u64
            } else {
                bits
            })
        };
        if let Some(bits) = extended(value) {
            constant = constant.wrapping_add(bits.wrapping_mul(factor));
            continue;
        }
        let exact = function.producer(value).filter(|inst| match extension {
            Extension::None => true,
            Extension::Zero => inst.flags == Flags::NoUnsignedWrap,
            Extension::Sign => inst.flags == Flags::NoSignedWrap,
        });
        match exact
            .filter(|_| steps.next().is_some())
            .map(|inst| (inst.op, &inst.operands[..]))
        {
            Some((Op::Offset | Op::Add, &[left, right])) => {
                work.extend([left, right].map(|side| (side, extension, factor)))
            }
            Some((Op::Sub, &[left, right])) => work.extend([
                (left, extension, factor),
                (right, extension, factor.wrapping_neg()),
            ]),
            Some((Op::Mul, &[left, right])) if let Some(scale) = extended(right) => {
                work.push((left, extension, factor.wrapping_mul(scale)));
            }
            Some((Op::UExtend, &[source])) => work.push((source, Extension::Zero, factor)),
            Some((Op::SExtend, &[source])) => work.push((source, Extension::Sign, factor)),
            _ => terms.push(term),
        }
    }
    terms.sort_unstable();
    (terms, constant)
}
