//! Keeps the search of a driver short that walks every path through a loop, breadth first.
//!
//! It never enters a block that it has finished with. So the paths through a selection multiply no
//! further if an edge, which no run takes, gets to its end first.

use clinker_ir::{Block, Builder, BuiltIn, Dominators, Flow, Function, Op};
use cranelift_entity::SecondaryMap;

use super::{Construct, Constructs};
use crate::loops::Nest;

/// The most paths that may lead from the start of a loop to a selection without such an edge.
const MOST_PATHS: u64 = 1 << 10;

/// No block may have parameters.
pub fn add_bypasses(function: &mut Function, constructs: &mut Constructs) {
    let flow = Flow::new(function);
    let nest = Nest::new(&flow, &Dominators::new(&flow));
    let mut paths = SecondaryMap::<Block, u64>::new();
    // For the end of each selection that gets a bypass, its start.
    let mut starts = SecondaryMap::<Block, Option<Block>>::new();
    for &block in &flow.order {
        let sources = flow.predecessors(block).iter();
        paths[block] = match starts[block] {
            Some(start) => paths[start],
            None if nest.enclosing[block].is_none() => 1,
            None => sources.fold(0, |sum, &source| sum.saturating_add(paths[source])),
        };
        if let Some(Construct::Selection { merge }) = constructs[block]
            && paths[block] > MOST_PATHS
            && flow.predecessors(merge).len() > 1
        {
            starts[merge] = Some(block);
        }
    }
    for (end, start) in starts
        .iter()
        .filter_map(|(end, start)| Some((end, (*start)?)))
    {
        let (inner_start, inner_end) = (function.add_block(), function.add_block());
        for &source in flow.predecessors(end) {
            let edges = function.blocks[source].terminator.edges_mut().iter_mut();
            (edges.filter(|edge| edge.target == end)).for_each(|edge| edge.target = inner_end);
        }
        Builder::at(function, inner_end).jump(end, &[]);
        function.blocks[inner_start].terminator = function.blocks[start].terminator.clone();
        constructs[inner_start] = Some(Construct::Selection { merge: inner_end });

        let mut builder = Builder::at(function, start);
        let id = builder.op(Op::Input(BuiltIn::LocalInvocationId, 0), &[]);
        let always = builder.with_constant(Op::Ne, id, u64::MAX);
        builder.branch(always, inner_start, end);
    }
}
