//! Finds the place of each block of a reducible graph in the structured whole.

use clinker_ir::{Block, Dominators, Flow};
use cranelift_entity::SecondaryMap;

use crate::loops::Nest;

#[derive(Default)]
pub struct Places {
    nest: Nest,
    /// The block that alone leads to a block in the same loop.
    pub arm_of: SecondaryMap<Block, Option<Block>>,
    /// The other blocks in the same loop that a block dominates immediately, in reverse postorder.
    pub successors: SecondaryMap<Block, Vec<Block>>,
    /// For a header, the blocks just outside its loop whose immediate dominator is inside.
    pub followers: SecondaryMap<Block, Vec<Block>>,
}

impl Places {
    pub fn new(flow: &Flow, dominators: &Dominators) -> Self {
        let mut places = Self {
            nest: Nest::new(flow, dominators),
            ..Self::default()
        };
        for &block in &flow.order[1..] {
            let dominator = dominators.parent(block).expect("only the entry has none");
            let around = places.nest.enclosing[block];
            let left = places
                .nest
                .around(dominator)
                .take_while(|&header| Some(header) != around);
            let mut sources = flow
                .predecessors(block)
                .iter()
                .filter(|&&source| flow.rank(source) < flow.rank(block));
            if let Some(outermost) = left.last() {
                places.followers[outermost].push(block);
            } else if sources.all(|&source| source == dominator) {
                places.arm_of[block] = Some(dominator);
            } else {
                places.successors[dominator].push(block);
            }
        }
        places
    }

    /// The header of the source's innermost loop, if an edge leaves that.
    pub fn left_by(&self, source: Block, target: Block) -> Option<Block> {
        let innermost = self.nest.around(source).next();
        innermost.filter(|&header| target != header && self.nest.enclosing[target] != Some(header))
    }
}
