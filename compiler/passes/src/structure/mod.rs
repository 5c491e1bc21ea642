//! Gives any control flow the structure that SPIR-V requires.
//!
//! Each block becomes a fragment with one entry and at most one end: its branch, with the blocks
//! that only it leads to as arms, then the other blocks that it dominates, in order. A jump to one
//! of those records its target in the variable `next` and runs to the end of its fragment. A block
//! is guarded by a test of `next` only if jumps to other blocks pass the same point, so structured
//! source comes out as it went in. No code is copied, and invocations that part at a branch meet
//! again ahead of every block that both ways can lead to.

mod bypass;
mod places;
mod reducible;
mod spill;
mod tidy;
mod variables;

use clinker_ir::{
    Block, Builder, Dominators, Edge, Flow, Function, Op, Target, Terminator, Type, Values,
};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dead_code::remove_dead_code;
use crate::promote::promote;
use crate::variable::Variable;
use places::Places;

/// What a block is the header of. A merge block need not be reachable.
#[derive(Clone, Copy, Debug)]
pub enum Construct {
    Selection {
        merge: Block,
    },
    Loop {
        merge: Block,
        continue_target: Block,
    },
}

pub type Constructs = SecondaryMap<Block, Option<Construct>>;

/// The most block parameters that are promoted again for a driver with a small stack frame.
const MOST_PARAMETERS: usize = 512;

pub fn structure(function: &mut Function, target: &Target) -> Constructs {
    // SPIR-V limits nesting too, and drivers recurse over it.
    let deepest = if target.quirks.limits_nesting {
        40
    } else {
        256
    };
    join_returns(function);
    let parameters = function.blocks.values().map(|block| block.parameters.len());
    let spills = target.quirks.limits_stack_frame && parameters.sum::<usize>() > MOST_PARAMETERS;
    let first_variable = function.slots.len();
    variables::demote_parameters(function);
    if spills {
        spill::spill(function, first_variable..function.slots.len());
    }
    reducible::make_reducible(function);
    let flow = Flow::new(function);
    let places = Places::new(function, &flow, &Dominators::new(&flow), deepest);
    let mut pass = Structurer {
        next: Variable::new(function, Type::I32),
        function,
        places: &places,
        leaves_from_header: target.quirks.corrupts_values_at_break,
        constructs: Constructs::new(),
        fragments: FxHashMap::default(),
        exits: FxHashMap::default(),
    };
    for &block in flow.order.iter().rev() {
        let mut fragment = pass.branch(block);
        pass.append(&mut fragment, &places.successors[block]);
        if flow.is_loop_header(block) {
            fragment = pass.close_loop(block, fragment);
            pass.append(&mut fragment, &places.followers[block]);
        }
        pass.fragments.insert(block, fragment);
    }
    let mut constructs = pass.constructs;
    if target.quirks.searches_every_path {
        bypass::add_bypasses(function, &mut constructs);
    }
    variables::restore_dominance(function);
    promote(function);
    remove_dead_code(function);
    tidy::join_blocks(function, &mut constructs);
    constructs
}

/// Leads all returns to one if there are many, since a driver may nest the code after each.
fn join_returns(function: &mut Function) {
    const MOST_RETURNS: usize = 8;
    let mut returns = Flow::new(function).order;
    returns.retain(|&block| function.blocks[block].terminator.edges().is_empty());
    if returns.len() > MOST_RETURNS {
        let exit = function.add_block();
        returns
            .into_iter()
            .for_each(|block| Builder::at(function, block).jump(exit, &[]));
    }
}

struct Fragment {
    entry: Block,
    /// The block that control runs to, if it does. It has no terminator yet.
    end: Option<Block>,
    /// The blocks that `next` may name at the end.
    pending: FxHashSet<Block>,
    /// The number of original blocks.
    size: usize,
}

impl Fragment {
    fn absorb(&mut self, mut pending: FxHashSet<Block>, size: usize) {
        if pending.len() > self.pending.len() {
            std::mem::swap(&mut pending, &mut self.pending);
        }
        self.pending.extend(pending);
        self.size += size;
    }
}

struct Structurer<'a> {
    function: &'a mut Function,
    places: &'a Places,
    next: Variable,
    /// Loops have no `break`: they go round once more, and their header tests `next`.
    leaves_from_header: bool,
    constructs: Constructs,
    /// The fragments that are not yet part of another.
    fragments: FxHashMap<Block, Fragment>,
    /// For each loop, its merge block and the targets of its breaks.
    exits: FxHashMap<Block, (Block, FxHashSet<Block>)>,
}

impl Structurer<'_> {
    fn take(&mut self, block: Block) -> Fragment {
        self.fragments
            .remove(&block)
            .expect("later blocks are structured first")
    }

    fn jump(&mut self, from: Option<Block>, to: Block) {
        if let Some(from) = from {
            self.function.blocks[from].terminator = Terminator::Jump(to.into());
        }
    }

    fn set_next(&mut self, block: Block, target: Block) {
        let number = self.function.constant(Type::I32, target.index() as u64);
        self.next
            .store(&mut Builder::at(self.function, block), number);
    }

    /// Ends a block with a branch on whether `next` names `target`.
    fn test_next(&mut self, block: Block, target: Block, yes: Block, no: Block) {
        let mut builder = Builder::at(self.function, block);
        let next = self.next.load(&mut builder);
        let is_target = builder.with_constant(Op::Eq, next, target.index() as u64);
        builder.branch(is_target, yes, no);
    }

    fn exit_of(&mut self, header: Block) -> &mut (Block, FxHashSet<Block>) {
        self.exits
            .entry(header)
            .or_insert_with(|| (self.function.add_block(), FxHashSet::default()))
    }

    /// The code for an edge: the target itself if nothing else leads there, else a jump to it.
    fn arm(&mut self, source: Block, target: Block) -> Fragment {
        if self.places.arm_of[target] == Some(source) {
            return self.take(target);
        }
        let entry = self.function.add_block();
        self.set_next(entry, target);
        if let Some(header) = self
            .places
            .left_by(source, target)
            .filter(|_| !self.leaves_from_header)
        {
            let (merge, targets) = self.exit_of(header);
            targets.insert(target);
            let merge = *merge;
            self.jump(Some(entry), merge);
            return Fragment {
                entry,
                end: None,
                pending: FxHashSet::default(),
                size: 0,
            };
        }
        Fragment {
            entry,
            end: Some(entry),
            pending: FxHashSet::from_iter([target]),
            size: 0,
        }
    }

    /// A block with its arms.
    fn branch(&mut self, block: Block) -> Fragment {
        let mut fragment = Fragment {
            entry: block,
            end: None,
            pending: FxHashSet::default(),
            size: 1,
        };
        let mut terminator = std::mem::take(&mut self.function.blocks[block].terminator);
        let mut arms = Vec::new();
        let mut entries = FxHashMap::default();
        for Edge { target, .. } in terminator.edges_mut() {
            *target = *entries.entry(*target).or_insert_with(|| {
                arms.push(self.arm(block, *target));
                arms[arms.len() - 1].entry
            });
        }
        match &arms[..] {
            [] => terminator = Terminator::Return(Values::new()),
            [only] => {
                terminator = Terminator::Jump(only.entry.into());
                fragment.end = only.end;
            }
            // After `if (c) return;` or `if (c) break;` the rest need not be nested.
            [first, second]
                if matches!(terminator, Terminator::Branch(..))
                    && (first.end.is_none() || second.end.is_none()) =>
            {
                let rest = std::cmp::max_by_key(first, second, |arm| (arm.end.is_some(), arm.size));
                self.constructs[block] = Some(Construct::Selection { merge: rest.entry });
                fragment.end = rest.end;
            }
            _ => {
                let merge = self.function.add_block();
                arms.iter().for_each(|arm| self.jump(arm.end, merge));
                self.constructs[block] = Some(Construct::Selection { merge });
                fragment.end = arms.iter().any(|arm| arm.end.is_some()).then_some(merge);
            }
        }
        self.function.blocks[block].terminator = terminator;
        arms.into_iter()
            .for_each(|arm| fragment.absorb(arm.pending, arm.size));
        fragment
    }

    /// Puts blocks after a fragment whose jumps lead to them.
    fn append(&mut self, fragment: &mut Fragment, blocks: &[Block]) {
        for &block in blocks {
            let following = self.take(block);
            let end = fragment.end.expect("a jump to the block is pending");
            fragment.pending.remove(&block);
            if fragment.pending.is_empty() {
                self.jump(Some(end), following.entry);
                fragment.end = following.end;
            } else {
                let merge = self.function.add_block();
                self.test_next(end, block, following.entry, merge);
                self.constructs[end] = Some(Construct::Selection { merge });
                self.jump(following.end, merge);
                fragment.end = Some(merge);
            }
            fragment.absorb(following.pending, following.size);
        }
    }

    /// Makes a loop of the fragment for its body.
    fn close_loop(&mut self, first: Block, mut body: Fragment) -> Fragment {
        let (merge, breaks) = std::mem::replace(self.exit_of(first), (first, FxHashSet::default()));
        let [entry, header, continue_target] = std::array::from_fn(|_| self.function.add_block());
        self.function.blocks[header].unroll = self.function.blocks[first].unroll.take();
        self.constructs[header] = Some(Construct::Loop {
            merge,
            continue_target,
        });
        self.set_next(entry, first);
        self.jump(Some(entry), header);
        self.jump(body.end, continue_target);
        body.pending.remove(&first);
        if self.leaves_from_header && !body.pending.is_empty() {
            self.test_next(header, first, body.entry, merge);
        } else {
            self.jump(Some(header), body.entry);
        }
        if self.leaves_from_header || body.pending.is_empty() {
            self.jump(Some(continue_target), header);
        } else {
            self.test_next(continue_target, first, header, merge);
        }
        body.absorb(breaks, 0);
        Fragment {
            entry,
            end: (!body.pending.is_empty()).then_some(merge),
            ..body
        }
    }
}
