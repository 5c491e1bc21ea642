//! Joins the chains of blocks that structuring leaves, since drivers pay for each block.

use clinker_ir::{Flow, Function, Terminator};
use cranelift_entity::EntitySet;

use super::{Construct, Constructs};

pub fn join_blocks(function: &mut Function, constructs: &mut Constructs) {
    let flow = Flow::new(function);
    let mut named = EntitySet::new();
    for &block in &flow.order {
        match constructs[block] {
            Some(Construct::Selection { merge }) => named.extend([merge]),
            Some(Construct::Loop {
                merge,
                continue_target,
            }) => named.extend([block, merge, continue_target]),
            None => {}
        }
    }
    for &block in &flow.order {
        while constructs[block].is_none()
            && let Terminator::Jump(edge) = &function.blocks[block].terminator
            && flow.predecessors(edge.target).len() == 1
            && !named.contains(edge.target)
        {
            let target = edge.target;
            let successor = std::mem::take(&mut function.blocks[target]);
            function.blocks[block].insts.extend(successor.insts);
            function.blocks[block].terminator = successor.terminator;
            constructs[block] = constructs[target].take();
        }
    }
}
