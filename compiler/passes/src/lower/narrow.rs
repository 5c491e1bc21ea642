//! Computes 8- and 16-bit integers in 32 bits, on every target: that is what hardware does anyway,
//! and drivers get it wrong less often.
//!
//! While the pass runs, each narrow value is a constant or the truncation of a word. Nothing uses
//! those truncations when it is done.

use clinker_ir::{Builder, Flow, Function, InstData, Op, Terminator, Type, Value, Values};

use crate::rewrite::{WordParameters, constant_bits, one, rewrite};

fn is_narrow(function: &Function, value: Value) -> bool {
    matches!(function.type_of(value), Type::I8 | Type::I16)
}

/// Returns whether there were narrow values.
pub fn widen(function: &mut Function) -> bool {
    if !function.values().any(|value| is_narrow(function, value)) {
        return false;
    }
    let parameters = WordParameters::new(
        function,
        |function, parameter| is_narrow(function, parameter).into(),
        |builder, parameter, words| {
            builder.convert(Op::Truncate, words[0], builder.type_of(parameter))
        },
    );
    rewrite(function, |builder, _, inst| {
        let mut values = inst.operands.iter().chain(&inst.results);
        values
            .any(|&value| is_narrow(builder, value))
            .then(|| one(lower(builder, inst)))?
    });
    parameters.split_arguments(function, |builder, value| {
        Values::from_slice(&[extend(builder, value, Upper::Any)])
    });
    for block in Flow::new(function).order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut builder = Builder::at(function, block);
        if let Terminator::Switch { selector, .. } = &mut terminator {
            *selector = extend(&mut builder, *selector, Upper::Zero);
        }
        builder.terminate(terminator);
    }
    true
}

/// What an operation needs in the upper bits of a widened operand.
#[derive(Clone, Copy, PartialEq)]
enum Upper {
    Any,
    Zero,
    Sign,
}

/// A narrow value as a word. Any other stays as it is.
fn extend(builder: &mut Builder, value: Value, upper: Upper) -> Value {
    if !is_narrow(builder, value) {
        return value;
    }
    let ty = builder.type_of(value);
    let word = match builder.operands_of(value, Op::Truncate) {
        Some([word]) => word,
        None => {
            let bits = constant_bits(builder, value);
            builder.constant(Type::I32, bits)
        }
    };
    match upper {
        Upper::Any => word,
        Upper::Zero => builder.with_constant(Op::And, word, ty.mask()),
        Upper::Sign => {
            let unused = u64::from(32 - ty.bits());
            let raised = builder.with_constant(Op::Shl, word, unused);
            builder.with_constant(Op::SShr, raised, unused)
        }
    }
}

fn lower(builder: &mut Builder, inst: &InstData) -> Value {
    use Op::*;
    let upper = match inst.op {
        Add | Sub | Mul | And | Or | Xor | Shl | Select | Truncate | Bitcast => Upper::Any,
        SDiv | SRem | SShr | SMin | SMax | SLt | SLe | SExtend | SToFloat => Upper::Sign,
        _ => Upper::Zero,
    };
    let is_count = |index| index == 1 && matches!(inst.op, Shl | UShr | SShr);
    let operands: Values = (inst.operands.iter().enumerate())
        .map(|(index, &operand)| {
            extend(
                builder,
                operand,
                if is_count(index) { Upper::Zero } else { upper },
            )
        })
        .collect();
    let ty = builder.type_of(inst.results[0]);
    let narrow = is_narrow(builder, inst.results[0]);
    let wide = if narrow { Type::I32 } else { ty };
    let result = match inst.op {
        Truncate | UExtend | SExtend => builder.resize(operands[0], wide, inst.op == SExtend),
        Bitcast if narrow => builder.op(HalfToBits, &operands),
        Bitcast => builder.op(HalfFromBits, &operands),
        op => builder.push(op, &operands, [wide])[0],
    };
    if narrow {
        builder.convert(Truncate, result, ty)
    } else {
        result
    }
}
