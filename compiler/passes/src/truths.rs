//! Turns integer block parameters that are only ever 0 or 1 into `bool`s, which a GPU keeps in its
//! predicate registers. C's flags are such integers, and so are its `bool` variables.

use clinker_ir::{Builder, Def, Flow, Function, Op, Type, Value};
use cranelift_entity::EntitySet;

use crate::rewrite::prepend;

/// How many operations are looked through, and how often the candidates are sifted.
const DEEPEST: u32 = 6;
const MOST_ROUNDS: usize = 8;

/// Returns whether there were any.
pub fn narrow_truths(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let truths = find_truths(function, &flow);
    if truths.is_empty() {
        return false;
    }
    for &block in &flow.order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut builder = Builder::at(function, block);
        for edge in terminator.edges_mut() {
            for (index, argument) in edge.arguments.iter_mut().enumerate() {
                if truths.contains(builder.blocks[edge.target].parameters[index]) {
                    *argument = as_bool(&mut builder, *argument);
                }
            }
        }
        builder.terminate(terminator);
    }
    for &block in &flow.order {
        let parameters = std::mem::take(&mut function.blocks[block].parameters);
        prepend(function, block, |builder| {
            for old in parameters {
                if truths.contains(old) {
                    let (truth, ty) = (
                        builder.add_parameter(block, Type::Bool),
                        builder.type_of(old),
                    );
                    let new = builder.resize(truth, ty, false);
                    builder.replace(old, new);
                } else {
                    builder.blocks[block].parameters.push(old);
                }
            }
        });
    }
    function.resolve_aliases();
    true
}

/// Takes every parameter for one, and drops those that are given anything else.
fn find_truths(function: &Function, flow: &Flow) -> EntitySet<Value> {
    let blocks = || flow.order.iter().map(|&block| &function.blocks[block]);
    let parameters = blocks()
        .skip(1)
        .flat_map(|block| block.parameters.iter().copied());
    let mut truths = EntitySet::new();
    truths.extend(parameters.filter(|&it| function.type_of(it).is_integer()));
    for _ in 0..MOST_ROUNDS {
        let mut is_settled = true;
        for edge in blocks().flat_map(|block| block.terminator.edges()) {
            let parameters = &function.blocks[edge.target].parameters;
            for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                if truths.contains(parameter) && !is_truth(function, &truths, argument, DEEPEST) {
                    truths.remove(parameter);
                    is_settled = false;
                }
            }
        }
        if is_settled {
            return truths;
        }
    }
    EntitySet::new()
}

fn is_truth(function: &Function, truths: &EntitySet<Value>, value: Value, depth: u32) -> bool {
    match function.def(value) {
        _ if function.type_of(value) == Type::Bool => true,
        Def::Constant(bits) => bits <= 1,
        Def::Undefined => true,
        Def::Result(inst) if depth > 0 => {
            use Op::{And, Or, Select, Truncate, UExtend, Xor};
            let inst = &function.insts[inst];
            matches!(inst.op, And | Or | Xor | Select | Truncate | UExtend)
                && (inst.operands.iter()).all(|&it| is_truth(function, truths, it, depth - 1))
        }
        _ => truths.contains(value),
    }
}

/// Builds the same computation on `bool`s. [`is_truth`] has bounded its depth.
fn as_bool(builder: &mut Builder, value: Value) -> Value {
    match builder.producer(value).cloned() {
        _ if builder.type_of(value) == Type::Bool => value,
        Some(inst) if inst.op.is_conversion() => as_bool(builder, inst.operands[0]),
        Some(mut inst) => {
            (inst.operands.iter_mut()).for_each(|operand| *operand = as_bool(builder, *operand));
            builder.op(inst.op, &inst.operands)
        }
        None => builder.with_constant(Op::Ne, value, 0),
    }
}
