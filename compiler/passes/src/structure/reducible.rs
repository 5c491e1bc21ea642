//! Gives each loop with several entries a single one, which dispatches on a variable.
//!
//! Only the edges into the loop and those to one of its entries go through the dispatcher, so
//! that one trip of the new loop is one trip of the old. No block may have parameters.

use clinker_ir::{Block, Builder, Dominators, Flow, Function, Op, Terminator, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::variable::Variable;

pub fn make_reducible(function: &mut Function) {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    let is_natural = |block: Block, source: Block| {
        flow.rank(source) < flow.rank(block) || dominators.dominates(block, source)
    };
    if flow.order.iter().all(|&block| {
        flow.predecessors(block)
            .iter()
            .all(|&source| is_natural(block, source))
    }) {
        return;
    }
    let mut regions = vec![flow.order.iter().copied().collect::<FxHashSet<Block>>()];
    let mut flow = flow;
    // One level of nesting at a time: the cycles of a level do not disturb each other.
    while !regions.is_empty() {
        for mut cycle in std::mem::take(&mut regions)
            .iter()
            .flat_map(|region| cycles(&flow, region))
        {
            let is_entry = |block: &Block| {
                flow.predecessors(*block)
                    .iter()
                    .any(|source| !cycle.contains(source))
            };
            let mut entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
            entries.sort_by_key(|&entry| flow.rank(entry));
            let start = first_entry(function, &cycle, &entries);
            if entries.len() > 1 {
                add_dispatcher(function, &flow, &cycle, &entries, start);
            }
            cycle.remove(&start);
            regions.push(cycle);
        }
        flow = Flow::new(function);
    }
}

/// The strongly connected sets of several blocks within a region (Kosaraju's algorithm).
fn cycles(flow: &Flow, region: &FxHashSet<Block>) -> Vec<FxHashSet<Block>> {
    // A postorder of the reversed graph, whose edges are at hand.
    let mut blocks: Vec<Block> = region.iter().copied().collect();
    blocks.sort_by_key(|&block| flow.rank(block));
    let mut successors = FxHashMap::<Block, Vec<Block>>::default();
    let mut seen = FxHashSet::default();
    let mut finished = Vec::new();
    for root in blocks {
        let mut stack = Vec::from_iter(
            seen.insert(root)
                .then(|| (root, flow.predecessors(root).iter())),
        );
        while let Some((block, sources)) = stack.last_mut() {
            let block = *block;
            let Some(&source) = sources.find(|source| region.contains(source)) else {
                finished.push(block);
                stack.pop();
                continue;
            };
            successors.entry(source).or_default().push(block);
            stack.extend(
                seen.insert(source)
                    .then(|| (source, flow.predecessors(source).iter())),
            );
        }
    }
    let mut cycles = Vec::new();
    for root in finished.into_iter().rev() {
        let mut cycle = FxHashSet::default();
        let mut work = vec![root];
        while let Some(block) = work.pop() {
            if seen.remove(&block) {
                cycle.insert(block);
                work.extend(successors.get(&block).into_iter().flatten());
            }
        }
        cycles.extend((cycle.len() > 1).then_some(cycle));
    }
    cycles
}

/// The entry where a trip begins: the next one after a barrier, so that work-items that enter at
/// different places still reach the barrier on the same trip.
fn first_entry(function: &Function, cycle: &FxHashSet<Block>, entries: &[Block]) -> Block {
    let has_barrier = |block: &Block| {
        function.blocks[*block]
            .insts
            .iter()
            .any(|&inst| function.insts[inst].op == Op::Barrier)
    };
    let mut work = Vec::from_iter(cycle.iter().copied().filter(has_barrier).max());
    let mut seen = FxHashSet::default();
    while let Some(block) = work.pop() {
        for edge in function.blocks[block].terminator.edges() {
            if entries.contains(&edge.target) {
                return edge.target;
            } else if cycle.contains(&edge.target) && seen.insert(edge.target) {
                work.push(edge.target);
            }
        }
    }
    entries[0]
}

fn add_dispatcher(
    function: &mut Function,
    flow: &Flow,
    cycle: &FxHashSet<Block>,
    entries: &[Block],
    start: Block,
) {
    let variable = Variable::new(function, Type::I32);
    let dispatcher = function.add_block();
    for (number, &entry) in (0..).zip(entries) {
        for from_inside in [false, true]
            .into_iter()
            .filter(|&inside| !inside || entry == start)
        {
            let detour = function.add_block();
            let mut builder = Builder::at(function, detour);
            let number = builder.constant(Type::I32, number);
            variable.store(&mut builder, number);
            builder.jump(dispatcher, &[]);
            for &source in flow
                .predecessors(entry)
                .iter()
                .filter(|source| cycle.contains(source) == from_inside)
            {
                let edges = function.blocks[source].terminator.edges_mut().iter_mut();
                edges
                    .filter(|edge| edge.target == entry)
                    .for_each(|edge| edge.target = detour);
            }
        }
    }
    let mut builder = Builder::at(function, dispatcher);
    let selector = variable.load(&mut builder);
    let cases = (0..entries.len() as u64 - 1).collect();
    let edges = entries.iter().map(|&entry| entry.into()).collect();
    builder.terminate(Terminator::Switch {
        selector,
        cases,
        edges,
    });
}
