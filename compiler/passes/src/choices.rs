//! Turns a choice between two computations that differ only in constants into one computation
//! with a choice of constants: `c ? x << 8 | y : x << 16 | y` becomes `x << (c ? 8 : 16) | y`.
//!
//! Code that shifts many words by a number of bytes has such a choice for each word, all on one
//! condition. The simplifier then keeps a single choice of constants for them all.

use clinker_ir::{Builder, Function, InstData, Op, Value};
use cranelift_entity::SecondaryMap;

use crate::rewrite::{one, rewrite};

/// The operations that are merged. Sums are not, since addresses are made of them.
const MERGED: [Op; 6] = [Op::And, Op::Or, Op::Xor, Op::Shl, Op::UShr, Op::SShr];

/// How far two computations are compared.
const DEEPEST: u32 = 6;

/// Returns whether anything changed. Dead code must have been removed.
pub fn merge_choices(function: &mut Function) -> bool {
    let unused = Uses::default();
    let is_candidate = |inst| unused.find_choice(function, inst).is_some();
    if !function.instructions().any(is_candidate) {
        return false;
    }
    let (uses, mut changed) = (Uses::count(function), false);
    rewrite(function, |builder, _, inst| {
        let Choice { sides, rest } = uses.find_choice(builder, inst)?;
        changed = true;
        let condition = inst.operands[0];
        let merged = uses.merge(builder, condition, sides, DEEPEST);
        one(rest.map_or(merged, |(second_condition, rest)| {
            let either = builder.op(Op::Or, &[condition, second_condition]);
            builder.select(either, merged, rest)
        }))
    });
    changed
}

/// A selection whose sides are alike.
struct Choice {
    sides: [Value; 2],
    /// In a chain `c ? first : d ? second : rest`, the condition `d` and the rest.
    rest: Option<(Value, Value)>,
}

/// How often each value is used. Merging pays only if it leaves the originals dead.
#[derive(Default)]
struct Uses(SecondaryMap<Value, u32>);

impl Uses {
    fn count(function: &Function) -> Self {
        let mut counts = SecondaryMap::new();
        let terminators = function.blocks.values().map(|block| &block.terminator);
        let edges = terminators.flat_map(|terminator| terminator.edges());
        let operands = function.instructions().flat_map(|inst| &inst.operands);
        for &value in operands.chain(edges.flat_map(|edge| &edge.arguments)) {
            counts[value] += 1;
        }
        Self(counts)
    }

    fn find_choice(&self, function: &Function, inst: &InstData) -> Option<Choice> {
        let (Op::Select, &[_, first, other]) = (inst.op, &inst.operands[..]) else {
            return None;
        };
        let chained = function.operands_of(other, Op::Select);
        let (second, rest) = match chained.filter(|_| self.0[other] <= 1) {
            Some([condition, second, rest]) => (second, Some((condition, rest))),
            None => (other, None),
        };
        let sides = [first, second];
        self.pair_operands(function, sides, DEEPEST)?;
        Some(Choice { sides, rest })
    }

    /// If one operation makes both sides from operands that are alike: it, and those in pairs.
    fn pair_operands(
        &self,
        function: &Function,
        sides: [Value; 2],
        depth: u32,
    ) -> Option<(Op, [[Value; 2]; 2])> {
        let op = function.producer(sides[0])?.op;
        if depth == 0 || !MERGED.contains(&op) || sides.iter().any(|&side| self.0[side] > 1) {
            return None;
        }
        let [a, b] = function.operands_of(sides[0], op)?;
        let [c, d] = function.operands_of(sides[1], op)?;
        let are_alike = |&pair: &[Value; 2]| {
            pair[0] == pair[1]
                || pair
                    .iter()
                    .all(|&it| is_one_of_constants(function, it, DEEPEST))
                || self.pair_operands(function, pair, depth - 1).is_some()
        };
        let crossed = op.is_commutative().then_some([[a, d], [b, c]]);
        let mut pairings = [[[a, c], [b, d]]].into_iter().chain(crossed);
        Some((op, pairings.find(|pairs| pairs.iter().all(are_alike))?))
    }

    fn merge(
        &self,
        builder: &mut Builder,
        condition: Value,
        sides: [Value; 2],
        depth: u32,
    ) -> Value {
        if sides[0] == sides[1] {
            return sides[0];
        }
        let Some((op, pairs)) = self.pair_operands(builder, sides, depth) else {
            return builder.select(condition, sides[0], sides[1]);
        };
        let operands = pairs.map(|pair| self.merge(builder, condition, pair, depth - 1));
        builder.op(op, &operands)
    }
}

/// Whether a value is a constant, or a chain of choices among some.
fn is_one_of_constants(function: &Function, value: Value, depth: u32) -> bool {
    match function.operands_of(value, Op::Select) {
        Some([_, yes, no]) => {
            depth > 0
                && function.as_constant(yes).is_some()
                && is_one_of_constants(function, no, depth - 1)
        }
        None => function.as_constant(value).is_some(),
    }
}
