//! Finds the place of each block of a reducible graph in the structured whole.

use clinker_ir::{Block, Dominators, Flow, Function};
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
    /// Blocks that would nest deeper than `deepest` follow each other instead, each with a guard.
    pub fn new(function: &Function, flow: &Flow, dominators: &Dominators, deepest: u32) -> Self {
        let mut places = Self {
            nest: Nest::new(flow, dominators),
            ..Self::default()
        };
        let mut depths = SecondaryMap::<Block, u32>::new();
        // For a block that is nested too deeply: the one whose successors its own become.
        let mut roots = SecondaryMap::<Block, Option<Block>>::new();
        for &block in &flow.order[1..] {
            let dominator = dominators.parent(block).expect("only the entry has none");
            let around = places.nest.enclosing[block];
            let left = places
                .nest
                .around(dominator)
                .take_while(|&header| Some(header) != around)
                .last();
            let above = left.unwrap_or(dominator);
            let mut sources = flow
                .predecessors(block)
                .iter()
                .filter(|&&source| flow.rank(source) < flow.rank(block));
            if let Some(root) = roots[above] {
                let root = if Some(above) == around { above } else { root };
                roots[block] = Some(root);
                places.successors[root].push(block);
                continue;
            } else if left.is_some() {
                places.followers[above].push(block);
            } else if sources.all(|&source| source == dominator) {
                places.arm_of[block] = Some(dominator);
            } else {
                places.successors[dominator].push(block);
            }
            let is_nested = places.arm_of[block].is_some()
                || Some(above) == around
                || is_skipped(function, flow, above, block);
            depths[block] = depths[above] + u32::from(is_nested);
            if depths[block] >= deepest && !flow.is_loop_header(block) {
                roots[block] = Some(block);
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

/// Whether some path from `above` goes past a block, so that it is likely to need a guard.
fn is_skipped(function: &Function, flow: &Flow, above: Block, block: Block) -> bool {
    let span = flow.rank(above)..=flow.rank(block);
    let mut between = flow
        .order
        .iter()
        .take(*span.end() as usize - 1)
        .skip(*span.start() as usize - 1);
    between.any(|&source| {
        let mut edges = function.blocks[source].terminator.edges().iter();
        edges.any(|edge| !span.contains(&flow.rank(edge.target)))
    })
}
