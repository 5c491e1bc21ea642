//! Replaces operations that the target lacks by functions of the built-in library.

use std::sync::Arc;

use clinker_ir::{Builder, Function, Op, Type, Value, Values, support};

use super::Job;
use crate::inline::inline;
use crate::rewrite::{one, rewrite};

/// Gives a function that [`support::function`] names, flattened.
pub type Support<'a> = &'a dyn Fn(&'static str) -> Arc<Function>;

/// Returns whether anything was replaced, in which case the new code may need the same.
pub fn substitute(function: &mut Function, job: Job) -> bool {
    let mut changed = false;
    rewrite(function, |builder, _, inst| {
        let (&operand, &result) = (inst.operands.first()?, inst.results.first()?);
        let (from, to) = (builder.type_of(operand), builder.type_of(result));
        let name = support::function(inst.op, from, to, job.target);
        // Every `float` holds a half, and an integer that it must round is too large for one.
        if name.is_none() && !job.target.int64 && [from, to] == [Type::I64, Type::F16] {
            changed = true;
            let float = builder.convert(inst.op, operand, Type::F32);
            return one(builder.convert(Op::FConvert, float, to));
        } else if name.is_none() && !job.target.int64 && [from, to] == [Type::F16, Type::I64] {
            changed = true;
            let float = builder.convert(Op::FConvert, operand, Type::F32);
            return one(builder.convert(inst.op, float, to));
        }
        let callee = (job.support)(name?);
        changed = true;
        let arguments: Values = std::iter::zip(&inst.operands, &callee.parameters)
            .map(|(&operand, &ty)| adapt(builder, operand, ty, inst.op == Op::SToFloat))
            .collect();
        let result = inline(builder, &callee, &arguments)[0];
        one(adapt(builder, result, to, false))
    });
    changed
}

/// Bridges a type of the operation and one of the function.
fn adapt(builder: &mut Builder, value: Value, ty: Type, signed: bool) -> Value {
    let from = builder.type_of(value);
    if ty == Type::Bool {
        builder.with_constant(Op::Ne, value, 0)
    } else if from.bits() == ty.bits() {
        builder.bitcast(value, ty)
    } else if from == Type::F16 {
        let float = builder.convert(Op::FConvert, value, Type::F32);
        builder.bitcast(float, ty)
    } else {
        builder.resize(value, ty, signed)
    }
}
