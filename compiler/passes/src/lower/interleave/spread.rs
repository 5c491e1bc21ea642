//! Finds how each value differs between the work-items of an invocation, while they go one way.

use clinker_ir::{Block, Def, Dominators, Flags, Flow, Function, InstData, Op, Type, Value};
use cranelift_entity::SecondaryMap;

use super::forks::{Fork, find_forks, reachable};

/// Programs let hashes of their ids overflow, so only smaller steps are trusted not to.
const LARGEST_EXACT_STEP: u32 = 1 << 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Spread {
    Shared,
    /// An `i32` that grows by a constant from each work-item to the next, with the flags that an
    /// addition of that has.
    Step(i32, Flags),
    /// It is close for close ids, or is a comparison of such values, which most agree on.
    Smooth,
    Scattered,
}

impl Spread {
    /// What holds for a value that is one of two.
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Scattered, _) | (_, Self::Scattered) => Self::Scattered,
            (Self::Step(step, _), Self::Step(same, _)) if step == same => {
                Self::Step(step, Flags::None)
            }
            _ => Self::Smooth,
        }
    }

    fn step(self) -> Option<(i32, Flags)> {
        match self {
            Self::Shared => Some((0, Flags::NoSignedWrap)),
            Self::Step(step, flags) => Some((step, flags)),
            _ => None,
        }
    }
}

pub struct Spreads {
    spreads: SecondaryMap<Value, Option<Spread>>,
    forks: SecondaryMap<Block, Option<Fork>>,
    are_neighbours: bool,
}

impl Spreads {
    /// For a function with one exit, whose one parameter is an id that grows by `step`. Gives `None`
    /// if work-items could part on their way to a barrier, or the function has an endless loop.
    pub fn new(function: &Function, exit: Block, step: i32) -> Option<Self> {
        let flow = Flow::new(function);
        let dominators = Dominators::new(&flow);
        let mut all = Self {
            spreads: SecondaryMap::new(),
            forks: find_forks(function, &flow, exit)?,
            are_neighbours: step == 1,
        };
        let id = function.blocks[Function::ENTRY].parameters[0];
        all.spreads[id] = Some(Spread::Step(step, Flags::NoSignedWrap));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &flow.order {
                changed |= all.visit(function, block);
                if let Some(fork) = all.parting(function, block) {
                    let selector = function.blocks[block].terminator.operands()[0];
                    let spread = all.of(selector).meet(Spread::Smooth);
                    for value in outliving(function, fork, &dominators) {
                        changed |= all.widen(value, spread);
                    }
                }
            }
        }
        let regions = all.partings(function).flat_map(|(_, fork)| &fork.region);
        let mut insts = regions.flat_map(|&block| &function.blocks[block].insts);
        let parts_at_barrier = insts.any(|&inst| function.insts[inst].op.synchronizes());
        drop(insts);
        (!parts_at_barrier).then_some(all)
    }

    pub fn of(&self, value: Value) -> Spread {
        self.spreads[value].unwrap_or(Spread::Shared)
    }

    /// The fork at the end of a block, if the work-items may go different ways there.
    pub fn parting(&self, function: &Function, block: Block) -> Option<&Fork> {
        let &selector = function.blocks[block].terminator.operands().first()?;
        (self.forks[block].as_ref()).filter(|_| self.of(selector) != Spread::Shared)
    }

    pub fn partings(&self, function: &Function) -> impl Iterator<Item = (Block, &Fork)> {
        let blocks = function.blocks.keys();
        blocks.filter_map(|block| Some((block, self.parting(function, block)?)))
    }

    /// Whether the work-items are likely to agree at a fork after all. Those that are far apart
    /// seldom do on when to leave a loop.
    pub fn may_agree(&self, function: &Function, block: Block, fork: &Fork) -> bool {
        let selector = function.blocks[block].terminator.operands()[0];
        self.of(selector) != Spread::Scattered
            && (self.are_neighbours || !fork.region.contains(&block))
    }

    fn widen(&mut self, value: Value, spread: Spread) -> bool {
        let wider = Some(self.spreads[value].map_or(spread, |known| known.meet(spread)));
        std::mem::replace(&mut self.spreads[value], wider) != wider
    }

    /// Returns whether anything changed.
    fn visit(&mut self, function: &Function, block: Block) -> bool {
        let (data, mut changed) = (&function.blocks[block], false);
        for inst in data.insts.iter().map(|&inst| &function.insts[inst]) {
            for &result in &inst.results {
                changed |= self.widen(result, self.of_results(function, inst));
            }
        }
        for edge in data.terminator.edges() {
            let parameters = &function.blocks[edge.target].parameters;
            for (&parameter, &argument) in parameters.iter().zip(&edge.arguments) {
                changed |= self.widen(parameter, self.of(argument));
            }
        }
        changed
    }

    fn of_results(&self, function: &Function, inst: &InstData) -> Spread {
        use Op::*;
        let spreads = || inst.operands.iter().map(|&operand| self.of(operand));
        let spread = spreads().fold(Spread::Shared, Spread::meet);
        let is_smooth = match inst.op {
            Add | Sub | Mul | Shl | UShr | SShr | UDiv | SDiv | Offset => true,
            UMin | UMax | SMin | SMax | Truncate | UExtend | SExtend => true,
            And | Xor if function.type_of(inst.results[0]) == Type::Bool => true,
            // These take floats apart and put them together.
            And => match function.as_constant(inst.operands[1]) {
                Some(mask) => mask >> 30 != 0,
                None => spreads().all(|it| it != Spread::Shared),
            },
            Or | Bitcast => true,
            FAdd | FSub | FMul | FDiv | MulAdd | FNeg | FAbs | FMin | FMax | Floor | Select => true,
            Sqrt | InverseSqrt | UToFloat | SToFloat | FloatToU | FloatToS | FConvert => true,
            op => op.is_comparison(),
        };
        match spread {
            Spread::Shared => Spread::Shared,
            Spread::Smooth if is_smooth => self.stepped(function, inst).unwrap_or(spread),
            _ => Spread::Scattered,
        }
    }

    fn stepped(&self, function: &Function, inst: &InstData) -> Option<Spread> {
        let &[left, right] = &inst.operands[..] else {
            return None;
        };
        let ((first, first_flags), (second, second_flags)) =
            (self.of(left).step()?, self.of(right).step()?);
        let are_exact = [first_flags, second_flags] == [Flags::NoSignedWrap; 2];
        let constant = || function.as_constant(right);
        let step = match inst.op {
            Op::Eq | Op::Ne if first == second => return Some(Spread::Shared),
            Op::SLt | Op::SLe if first == second && are_exact => return Some(Spread::Shared),
            Op::Add => first.checked_add(second),
            Op::Sub => first.checked_sub(second),
            Op::Mul => first.checked_mul(constant()? as i32),
            Op::Shl => first.checked_mul(2i32.checked_pow(constant()? as u32)?),
            _ => None,
        }?;
        let is_exact = are_exact
            && inst.flags == Flags::NoSignedWrap
            && step.unsigned_abs() <= LARGEST_EXACT_STEP;
        Some(match is_exact {
            true => Spread::Step(step, Flags::NoSignedWrap),
            false => Spread::Step(step, Flags::None),
        })
    }
}

/// The values that work-items get while they are apart, and still need when they have met again.
fn outliving(function: &Function, fork: &Fork, dominators: &Dominators) -> Vec<Value> {
    let mut values = function.blocks[fork.join].parameters.clone();
    let homes = fork.region.iter().copied();
    for home in homes.filter(|&home| dominators.dominates(home, fork.join)) {
        let later = reachable(function, [fork.join], home);
        let uses = later.iter().flat_map(|block| function.uses_in(block));
        values.extend(uses.filter(|&value| match function.def(value) {
            Def::Parameter(block) => block == home,
            Def::Result(inst) => function.blocks[home].insts.contains(&inst),
            _ => false,
        }));
    }
    values
}
