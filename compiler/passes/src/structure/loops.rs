//! Finds the loops of a reducible graph, and the place of each block in the structured whole.

use clinker_ir::{Block, Dominators, Flow};
use cranelift_entity::SecondaryMap;

#[derive(Default)]
pub struct Loops {
    /// The header of the innermost loop that a block is in. A header is in its own.
    innermost: SecondaryMap<Block, Option<Block>>,
    /// The header of the loop around a block, not counting one that it is the header of.
    enclosing: SecondaryMap<Block, Option<Block>>,
    /// The block that alone leads to a block in the same loop.
    pub arm_of: SecondaryMap<Block, Option<Block>>,
    /// The other blocks in the same loop that a block dominates immediately, in reverse postorder.
    pub successors: SecondaryMap<Block, Vec<Block>>,
    /// For a header, the blocks just outside its loop whose immediate dominator is inside.
    pub followers: SecondaryMap<Block, Vec<Block>>,
}

impl Loops {
    pub fn new(flow: &Flow, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        for &header in flow
            .order
            .iter()
            .rev()
            .filter(|&&block| flow.is_loop_header(block))
        {
            loops.add_loop(flow, header);
        }
        for &block in &flow.order[1..] {
            let dominator = dominators.parent(block).expect("only the entry has none");
            let around = loops.enclosing[block];
            let mut left = loops.innermost[dominator];
            if left == around {
                let mut sources = flow
                    .predecessors(block)
                    .iter()
                    .filter(|&&source| flow.rank(source) < flow.rank(block));
                if sources.all(|&source| source == dominator) {
                    loops.arm_of[block] = Some(dominator);
                } else {
                    loops.successors[dominator].push(block);
                }
                continue;
            }
            while let Some(header) = left.filter(|&header| loops.enclosing[header] != around) {
                left = loops.enclosing[header];
            }
            loops.followers[left.expect("the graph is reducible")].push(block);
        }
        loops
    }

    /// Walks back from the back edges to the header, over inner loops, which are known already.
    fn add_loop(&mut self, flow: &Flow, header: Block) {
        self.innermost[header] = Some(header);
        let mut work = flow.predecessors(header).to_vec();
        work.retain(|&source| flow.rank(source) > flow.rank(header));
        while let Some(mut block) = work.pop() {
            while let Some(outer) = self.enclosing[block] {
                block = outer;
            }
            if block != header {
                self.enclosing[block] = Some(header);
                self.innermost[block].get_or_insert(header);
                work.extend(flow.predecessors(block));
            }
        }
    }

    /// The header of the source's innermost loop, if an edge leaves that.
    pub fn left_by(&self, source: Block, target: Block) -> Option<Block> {
        self.innermost[source]
            .filter(|&header| target != header && self.enclosing[target] != Some(header))
    }
}
