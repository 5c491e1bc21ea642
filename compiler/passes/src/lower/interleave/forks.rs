//! Finds where the ways out of a branch meet again.

use clinker_ir::{Block, Dominators, Edge, Flow, Function, Terminator, Type};
use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

/// What follows a block with several ways out.
#[derive(Clone)]
pub struct Fork {
    /// The first block that all ways lead to.
    pub join: Block,
    /// The blocks on those ways, in reverse postorder. A loop that the fork leaves is among them.
    pub region: Vec<Block>,
}

/// The fork of each block that has one. Gives `None` if some block leads to no end.
pub fn find_forks(
    function: &Function,
    flow: &Flow,
    exit: Block,
) -> Option<SecondaryMap<Block, Option<Fork>>> {
    let mut joins = post_dominators(function, flow, exit)?;
    let mut forks = SecondaryMap::new();
    for &block in &flow.order {
        let edges = function.blocks[block].terminator.edges();
        if let Some(join) = joins[block].take().filter(|_| edges.len() > 1) {
            let inside = reachable(function, edges.iter().map(|edge| edge.target), join);
            let region = flow.order.iter().copied().filter(|&it| inside.contains(it));
            forks[block] = Some(Fork {
                join,
                region: region.collect(),
            });
        }
    }
    Some(forks)
}

/// The blocks on the ways from some blocks that do not pass through another.
pub fn reachable(
    function: &Function,
    starts: impl IntoIterator<Item = Block>,
    avoided: Block,
) -> EntitySet<Block> {
    let (mut work, mut reached) = (Vec::from_iter(starts), EntitySet::new());
    while let Some(block) = work.pop() {
        if block != avoided && reached.insert(block) {
            let edges = function.blocks[block].terminator.edges();
            work.extend(edges.iter().map(|edge| edge.target));
        }
    }
    reached
}

/// These are the dominators of a graph whose edges are reversed, and whose entry leads to the exit.
fn post_dominators(
    function: &Function,
    flow: &Flow,
    exit: Block,
) -> Option<SecondaryMap<Block, Option<Block>>> {
    let mirrored = |block: Block| Block::new(block.index() + 1);
    let mut mirror = Function::new(String::new(), function.linkage, vec![], vec![]);
    let (entry, selector) = (mirror.add_block(), mirror.undefined(Type::I32));
    mirror.blocks[entry].terminator = Terminator::Jump(mirrored(exit).into());
    for block in function.blocks.keys() {
        let sources = flow.predecessors(block).iter();
        let image = mirror.add_block();
        mirror.blocks[image].terminator = Terminator::Switch {
            selector,
            cases: Vec::new(),
            edges: sources.map(|&it| Edge::from(mirrored(it))).collect(),
        };
    }
    let dominators = Dominators::new(&Flow::new(&mirror));
    let mut parents = SecondaryMap::new();
    for &block in &flow.order {
        let parent = dominators.parent(mirrored(block))?;
        parents[block] = parent.index().checked_sub(1).map(Block::new);
    }
    Some(parents)
}
