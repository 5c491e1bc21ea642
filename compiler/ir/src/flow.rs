//! The control-flow graph of a function, and its dominator tree.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Function};

/// The blocks that can be reached, and the edges between them.
pub struct Flow {
    /// In reverse postorder: only the back edges of loops lead to an earlier block.
    pub order: Vec<Block>,
    /// One more than the index in `order`, or zero.
    ranks: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let mut ranks = SecondaryMap::with_capacity(function.blocks.len());
        let mut order = Vec::with_capacity(function.blocks.len());
        let mut stack = vec![(
            Function::ENTRY,
            function.blocks[Function::ENTRY].terminator.edges(),
        )];
        ranks[Function::ENTRY] = 1;
        while let Some((block, edges)) = stack.last_mut() {
            // Last edge first, so that the first one comes first in reverse.
            match edges.split_off_last() {
                Some(edge) if ranks[edge.target] == 0 => {
                    ranks[edge.target] = 1;
                    stack.push((edge.target, function.blocks[edge.target].terminator.edges()));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        let mut predecessors: SecondaryMap<Block, SmallVec<_>> = SecondaryMap::new();
        predecessors.resize(function.blocks.len());
        for (rank, &block) in (1..).zip(&order) {
            ranks[block] = rank;
            for edge in function.blocks[block].terminator.edges() {
                predecessors[edge.target].push(block);
            }
        }
        Self {
            order,
            ranks,
            predecessors,
        }
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.ranks[block] != 0
    }

    /// A number that grows along `order`.
    pub fn rank(&self, block: Block) -> u32 {
        self.ranks[block]
    }

    /// The source of each edge to a block, in the order of `order`.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// Whether an edge leads to this block from itself or a later one.
    pub fn is_loop_header(&self, block: Block) -> bool {
        self.predecessors(block)
            .last()
            .is_some_and(|&last| self.rank(last) >= self.rank(block))
    }
}

/// The dominator tree, by the iteration of Cooper, Harvey and Kennedy.
pub struct Dominators {
    parents: SecondaryMap<Block, Option<Block>>,
    /// The range of preorder numbers in each block's subtree.
    spans: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(flow: &Flow) -> Self {
        let mut tree = Self {
            parents: SecondaryMap::new(),
            spans: SecondaryMap::new(),
        };
        let mut changed = true;
        while changed {
            changed = false;
            for &block in &flow.order[1..] {
                // Latest first, which keeps the walks short where a chain of branches meets.
                let sources = flow.predecessors(block).iter().rev().copied();
                let parent = sources
                    .filter(|&source| source == Function::ENTRY || tree.parents[source].is_some())
                    .reduce(|left, right| tree.common(flow, left, right));
                changed |= std::mem::replace(&mut tree.parents[block], parent) != parent;
            }
        }
        tree.number(flow);
        tree
    }

    fn number(&mut self, flow: &Flow) {
        let mut sizes = SecondaryMap::with_default(1u32);
        for &block in flow.order.iter().rev() {
            if let Some(parent) = self.parents[block] {
                sizes[parent] += sizes[block];
            }
        }
        // A span's end grows as the block's children are placed after it.
        let mut ends = SecondaryMap::<Block, u32>::new();
        for &block in &flow.order {
            let start = self.parents[block].map_or(0, |parent| {
                ends[parent] += sizes[block];
                ends[parent] - sizes[block]
            });
            ends[block] = start + 1;
            self.spans[block] = (start, start + sizes[block]);
        }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parents[block]
    }

    /// Whether every path to `block` passes through `dominator`, which may be the block itself.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (start, end) = self.spans[dominator];
        (start..end).contains(&self.spans[block].0)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, flow: &Flow, mut left: Block, mut right: Block) -> Block {
        while left != right {
            let later = if flow.rank(left) > flow.rank(right) {
                &mut left
            } else {
                &mut right
            };
            *later = self.parents[*later].expect("the entry dominates every block");
        }
        left
    }

    /// The blocks in an order where each subtree is contiguous and starts with its root. As in
    /// reverse postorder, a block follows the sources of its forward edges.
    pub fn preorder(&self, flow: &Flow) -> Vec<Block> {
        let mut order = flow.order.clone();
        for &block in &flow.order {
            order[self.spans[block].0 as usize] = block;
        }
        order
    }
}
