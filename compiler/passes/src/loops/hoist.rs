//! Computes ahead of a loop what no trip changes. Drivers do little of that.
//!
//! Each such value takes a register for the whole loop, so only the dearest are moved.

use std::cmp::Reverse;

use clinker_ir::{
    Block, Builder, Def, Function, Inst, InstData, Op, Space, Terminator, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Loops, block_like};
use crate::rewrite::when;

/// The most values that a loop gets from ahead.
const MOST_VALUES: usize = 16;
/// The least that a value must cost: if every trip computes it, and if not.
const LEAST_COST: u32 = 2;
const LEAST_CONDITIONAL_COST: u32 = 4;
/// How many loops a value may leave.
const MOST_LEVELS: usize = 3;

/// Every access must name the one space that it touches. Returns whether anything moved.
pub fn hoist_invariants(function: &mut Function) -> bool {
    let mut changed = false;
    for _ in 0..MOST_LEVELS {
        let Some(loops) = Loops::new(function) else {
            break;
        };
        let headers = loops.flow.order.iter().rev().copied();
        let plans = headers.filter_map(|header| Plan::new(function, &loops, header));
        let plans: Vec<_> = plans.collect();
        if plans.is_empty() {
            break;
        }
        plans.iter().for_each(|it| it.carry_out(function, &loops));
        function.resolve_aliases();
        changed = true;
    }
    changed
}

/// What leaves one loop. Its inner loops have plans of their own.
struct Plan {
    header: Block,
    entry_test: Option<(Value, bool)>,
    moved: FxHashSet<Inst>,
}

impl Plan {
    fn new(function: &Function, loops: &Loops, header: Block) -> Option<Self> {
        let mut roots = Invariants::new(function, loops, header)?.roots();
        roots.sort_by_key(|&(value, cost)| (Reverse(cost), value));
        roots.dedup();
        let mut work: Vec<Value> = roots.iter().take(MOST_VALUES).map(|it| it.0).collect();
        let mut moved = FxHashSet::default();
        while let Some(value) = work.pop() {
            if let Def::Result(inst) = function.def(value)
                && loops.defines(header, function, value)
                && moved.insert(inst)
            {
                work.extend(&function.insts[inst].operands);
            }
        }
        (!moved.is_empty()).then(|| Self {
            header,
            entry_test: entry_test(function, loops, header),
            moved,
        })
    }

    fn carry_out(&self, function: &mut Function, loops: &Loops) {
        let header = self.header;
        let mut insts = Vec::new();
        for &block in &loops.blocks[header] {
            let is_moved = |inst: &mut Inst| self.moved.contains(inst);
            insts.extend(function.blocks[block].insts.extract_if(.., is_moved));
        }
        let (ahead, arguments) = block_like(function, header);
        loops.redirect_entries(function, header, ahead);
        let mut builder = Builder::at(function, ahead);
        for inst in insts {
            let data = builder.insts[inst].clone();
            if data.op.is_pure() || loops.homes[inst] == Some(header) {
                let block = builder.block;
                builder.blocks[block].insts.push(inst);
                continue;
            }
            // A loop that makes no trip may have nothing to load.
            let (condition, stays) = self.entry_test.expect("a load moves only past a test");
            let mut entered = loops.at_first_trip(&mut builder, header, condition, &arguments);
            if !stays {
                entered = builder.not(entered);
            }
            let loaded = when(&mut builder, entered, &data);
            std::iter::zip(data.results, loaded).for_each(|(old, new)| builder.replace(old, new));
        }
        builder.jump(header, &arguments);
    }
}

/// The condition that a header tests, and the value of it that stays in the loop.
pub(super) fn entry_test(
    function: &Function,
    loops: &Loops,
    header: Block,
) -> Option<(Value, bool)> {
    let Terminator::Branch(condition, edges) = &function.blocks[header].terminator else {
        return None;
    };
    let stays = edges
        .each_ref()
        .map(|it| loops.nest.contains(header, it.target));
    (stays[0] != stays[1]).then_some((*condition, stays[0]))
}

/// The values of a loop that are the same in each trip, with what they cost.
struct Invariants<'a> {
    function: &'a Function,
    loops: &'a Loops,
    header: Block,
    costs: FxHashMap<Value, u32>,
}

impl<'a> Invariants<'a> {
    fn new(function: &'a Function, loops: &'a Loops, header: Block) -> Option<Self> {
        let blocks = &loops.blocks[header];
        blocks.first()?;
        let mut all = Self {
            function,
            loops,
            header,
            costs: FxHashMap::default(),
        };
        let changes_local = blocks.iter().flat_map(|&it| all.insts(it)).any(|inst| {
            inst.op.has_effect() && inst.op.space().is_none_or(|space| space == Space::Local)
        });
        let can_guard = entry_test(function, loops, header).is_some_and(|(condition, _)| {
            loops.is_known_at_first_trip(function, header, condition)
        });
        // Whether every trip that gets past the header reaches the block.
        let mut is_certain = true;
        for &block in blocks {
            let is_own = loops.nest.around(block).next() == Some(header);
            let may_load = block == header
                || can_guard && is_certain && is_own && loops.always_passes(header, block);
            for inst in all.insts(block).filter(|_| is_own) {
                let can_move = match inst.op {
                    Op::Load(access) if access.volatile || !may_load => false,
                    Op::Load(access) if access.space == Space::Local => !changes_local,
                    Op::Load(access) => access.space == Space::Constant,
                    op => op.is_pure(),
                };
                if let Some(cost) = all.cost(inst).filter(|_| can_move) {
                    all.costs.extend(inst.results.iter().map(|&it| (it, cost)));
                }
            }
            let mut edges = function.blocks[block].terminator.edges().iter();
            is_certain &= block == header || edges.all(|it| loops.nest.contains(header, it.target));
        }
        Some(all)
    }

    fn insts(&self, block: Block) -> impl Iterator<Item = &'a InstData> + use<'a> {
        let function = self.function;
        let insts = function.blocks[block].insts.iter();
        insts.map(|&inst| &function.insts[inst])
    }

    /// The cost of an instruction and all that it needs in the loop, if that is all invariant.
    fn cost(&self, inst: &InstData) -> Option<u32> {
        inst.results.first()?;
        let own = weight(self.function, inst);
        inst.operands.iter().try_fold(own, |sum, operand| {
            match self.loops.defines(self.header, self.function, *operand) {
                true => Some(sum.saturating_add(*self.costs.get(operand)?)),
                false => Some(sum),
            }
        })
    }

    /// The invariants that the rest of the loop uses and that are worth a register.
    fn roots(&self) -> Vec<(Value, u32)> {
        let mut roots = Vec::new();
        for &block in &self.loops.blocks[self.header] {
            let varies = |inst: &&InstData| {
                let result = inst.results.first();
                result.is_none_or(|result| !self.costs.contains_key(result))
            };
            let operands = self.insts(block).filter(varies).flat_map(|it| &it.operands);
            let uses = operands
                .copied()
                .chain(self.function.blocks[block].terminator.uses());
            roots.extend(uses.filter_map(|value| self.root(value)));
        }
        roots
    }

    fn root(&self, mut value: Value) -> Option<(Value, u32)> {
        let function = self.function;
        self.costs.get(&value)?;
        // Values that differ by what costs nothing share a register.
        while let Some(inst) = function.producer(value)
            && weight(function, inst) == 0
        {
            value = *inst.operands.first()?;
        }
        let cost = *self.costs.get(&value)?;
        let home = self.loops.home(function, value)?;
        let is_usual = self.loops.always_passes(self.header, home);
        // A device has few registers for conditions.
        let least = match is_usual && function.type_of(value) != Type::Bool {
            true => LEAST_COST,
            false => LEAST_CONDITIONAL_COST,
        };
        (cost >= least).then_some((value, cost))
    }
}

/// Roughly what an instruction costs. Integer arithmetic often merges with its neighbours.
fn weight(function: &Function, inst: &InstData) -> u32 {
    use Op::*;
    match inst.op {
        Bitcast | Truncate | UExtend | SExtend | FNeg | FAbs | Argument { .. } | Input(..) => 0,
        Offset if function.as_constant(inst.operands[1]).is_some() => 0,
        UDiv | SDiv | URem | SRem | FDiv | Sqrt | InverseSqrt | Sin | Cos | Exp2 | Log2 => 8,
        Load(_) => 4,
        _ if function.type_of(inst.results[0]).is_float() => 2,
        _ => 1,
    }
}
