//! Simplifies control flow: joins and skips blocks, and turns short branches into selections.

use clinker_ir::{Block, BlockData, Builder, Edge, Flags, Flow, Function, Op, Terminator, Values};
use cranelift_entity::SecondaryMap;

/// The most instructions of an arm that run whichever way its branch goes.
const LONGEST_SPECULATION: usize = 6;
/// The same for the rest of an `else if` chain whose arms only move bits. As a whole it often
/// merges into one arm: see `choices`.
const LONGEST_CHAIN: usize = 16;
/// The same for any arm, where branches are to be avoided.
const LONGEST_EAGER_SPECULATION: usize = 24;

/// Returns whether anything changed.
pub fn simplify_blocks(function: &mut Function) -> bool {
    run(function, false)
}

/// Also turns longer and dearer branches into selections.
pub fn avoid_branches(function: &mut Function) {
    run(function, true);
}

fn run(function: &mut Function, is_eager: bool) -> bool {
    let flow = Flow::new(function);
    let mut edges_to = SecondaryMap::new();
    for &block in &flow.order {
        edges_to[block] = flow.predecessors(block).len();
    }
    let mut pass = Pass {
        function,
        edges_to,
        is_eager,
    };
    let mut changed = false;
    // Chains are joined from their start, so that each instruction moves once.
    for &block in &flow.order {
        while pass.absorb_successor(block) {
            changed = true;
        }
    }
    // Inner branches first, so that a nest collapses in one sweep.
    for &block in flow.order.iter().rev() {
        while pass.skip_empty_successors(block)
            || pass.select_arguments(block)
            || pass.combine_conditions(block)
            || pass.absorb_successor(block)
        {
            changed = true;
        }
    }
    function.resolve_aliases();
    changed
}

struct Pass<'a> {
    function: &'a mut Function,
    edges_to: SecondaryMap<Block, usize>,
    is_eager: bool,
}

impl Pass<'_> {
    /// Joins a block with the one that it alone jumps to.
    fn absorb_successor(&mut self, block: Block) -> bool {
        let Terminator::Jump(edge) = &self.function.blocks[block].terminator else {
            return false;
        };
        if self.edges_to[edge.target] != 1 || edge.target == block {
            return false;
        }
        let Edge { target, arguments } = edge.clone();
        let successor = std::mem::take(&mut self.function.blocks[target]);
        for (parameter, argument) in successor.parameters.into_iter().zip(arguments) {
            self.function.replace(parameter, argument);
        }
        self.function.blocks[block].insts.extend(successor.insts);
        self.function.blocks[block].terminator = successor.terminator;
        true
    }

    /// Leads edges past blocks that only jump on or return.
    fn skip_empty_successors(&mut self, block: Block) -> bool {
        let mut changed = false;
        for index in 0..self.function.blocks[block].terminator.edges().len() {
            let blocks = &mut self.function.blocks;
            let target = blocks[block].terminator.edges()[index].target;
            if !is_empty(&blocks[target]) {
                continue;
            }
            match blocks[target].terminator.clone() {
                // Never into another empty jump, since those can form a cycle.
                Terminator::Jump(next) if !is_empty_jump(&blocks[next.target]) => {
                    blocks[next.target].unroll =
                        blocks[next.target].unroll.or(blocks[target].unroll);
                    self.edges_to[next.target] += 1;
                    blocks[block].terminator.edges_mut()[index] = next;
                }
                Terminator::Return(values)
                    if matches!(blocks[block].terminator, Terminator::Jump(_)) =>
                {
                    blocks[block].terminator = Terminator::Return(values);
                }
                _ => continue,
            }
            self.edges_to[target] -= 1;
            if self.edges_to[target] == 0 {
                for edge in std::mem::take(&mut blocks[target]).terminator.edges() {
                    self.edges_to[edge.target] -= 1;
                }
            }
            changed = true;
        }
        changed
    }

    /// The terminator of an arm that is cheap and safe to run ahead of its branch.
    fn after_speculation(&self, edge: &Edge) -> Option<&Terminator> {
        let arm = &self.function.blocks[edge.target];
        let is_cheap = |op: Op| {
            op.is_pure()
                && !matches!(
                    op,
                    Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::FDiv | Op::Sqrt
                )
        };
        let ops = || arm.insts.iter().map(|&inst| self.function.insts[inst].op);
        let is_chain = || {
            use Op::{And, Eq, Or, SShr, Select, Shl, UShr, Xor};
            arm.insts.len() <= LONGEST_CHAIN
                && ops().next_back() == Some(Select)
                && ops().all(|op| matches!(op, And | Or | Xor | Shl | UShr | SShr | Eq | Select))
        };
        let allowed = self.edges_to[edge.target] == 1
            && arm.parameters.is_empty()
            && match self.is_eager {
                true => arm.insts.len() <= LONGEST_EAGER_SPECULATION && ops().all(Op::is_pure),
                false => {
                    arm.insts.len() <= LONGEST_SPECULATION && ops().all(is_cheap) || is_chain()
                }
            };
        allowed.then_some(&arm.terminator)
    }

    /// Moves an arm's instructions to the end of `block`, and leaves nothing of the arm.
    fn speculate(&mut self, block: Block, arm: Block) {
        for inst in std::mem::take(&mut self.function.blocks[arm]).insts {
            let flags = &mut self.function.insts[inst].flags;
            if *flags != Flags::Relaxed {
                *flags = Flags::None;
            }
            self.function.blocks[block].insts.push(inst);
        }
    }

    /// Replaces a branch whose short arms meet again by a choice of the arguments.
    fn select_arguments(&mut self, block: Block) -> bool {
        let Terminator::Branch(condition, edges) = &self.function.blocks[block].terminator else {
            return false;
        };
        let [yes, no] = edges
            .each_ref()
            .map(|edge| match self.after_speculation(edge) {
                Some(Terminator::Jump(next)) => (Some(edge.target), next),
                _ => (None, edge),
            });
        let pairs = yes.1.arguments.iter().zip(&no.1.arguments);
        if yes.1.target != no.1.target
            || pairs.filter(|(yes, no)| yes != no).count() > 2 * LONGEST_SPECULATION
        {
            return false;
        }
        let (condition, arms, yes, no) = (*condition, [yes.0, no.0], yes.1.clone(), no.1.clone());
        arms.into_iter()
            .flatten()
            .for_each(|arm| self.speculate(block, arm));
        let mut builder = Builder::at(self.function, block);
        let arguments: Values = std::iter::zip(yes.arguments, no.arguments)
            .map(|(yes, no)| {
                if yes == no {
                    yes
                } else {
                    builder.select(condition, yes, no)
                }
            })
            .collect();
        builder.jump(yes.target, &arguments);
        self.edges_to[yes.target] -= 1;
        true
    }

    /// Makes one branch of the two in `a && b` or `a || b`, where `b` is short.
    fn combine_conditions(&mut self, block: Block) -> bool {
        let Terminator::Branch(first, outer) = &self.function.blocks[block].terminator else {
            return false;
        };
        let found = [(0, 0), (0, 1), (1, 0), (1, 1)]
            .into_iter()
            .find_map(|(side, inner_side)| {
                let Terminator::Branch(second, inner) = self.after_speculation(&outer[side])?
                else {
                    return None;
                };
                let conditions = [(*first, side), (*second, inner_side)];
                (inner[1 - inner_side] == outer[1 - side] && outer[side].target != block).then(
                    || {
                        (
                            outer[side].target,
                            conditions,
                            [inner[inner_side].clone(), outer[1 - side].clone()],
                        )
                    },
                )
            });
        let Some((arm, conditions, edges)) = found else {
            return false;
        };
        self.speculate(block, arm);
        self.edges_to[edges[1].target] -= 1;
        let mut builder = Builder::at(self.function, block);
        let conditions =
            conditions.map(|(value, side)| if side == 0 { value } else { builder.not(value) });
        let both = builder.op(Op::And, &conditions);
        builder.terminate(Terminator::Branch(both, edges));
        true
    }
}

fn is_empty(block: &BlockData) -> bool {
    block.parameters.is_empty() && block.insts.is_empty()
}

fn is_empty_jump(block: &BlockData) -> bool {
    is_empty(block) && matches!(block.terminator, Terminator::Jump(_))
}
