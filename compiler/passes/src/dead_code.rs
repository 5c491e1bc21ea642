//! Removes blocks that cannot be reached, and instructions and parameters that nothing needs.
//! It changes no edge between the blocks that stay.

use clinker_ir::{Block, BlockData, Def, Flow, Function, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

pub fn remove_dead_code(function: &mut Function) {
    let flow = Flow::new(function);
    let live = live_values(function, &flow);
    for block in function.blocks.keys() {
        if !flow.reaches(block) {
            function.blocks[block] = BlockData::default();
            continue;
        }
        let insts = &function.insts;
        function.blocks[block].insts.retain(|&inst| {
            insts[inst].op.has_effect()
                || insts[inst]
                    .results
                    .iter()
                    .any(|&result| live.contains(result))
        });
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut parameters = function.blocks[edge.target].parameters.iter();
            edge.arguments
                .retain(|_| parameters.next().is_some_and(|&value| live.contains(value)));
        }
        function.blocks[block].terminator = terminator;
    }
    for &block in &flow.order[1..] {
        function.blocks[block]
            .parameters
            .retain(|&parameter| live.contains(parameter));
    }
}

fn live_values(function: &Function, flow: &Flow) -> EntitySet<Value> {
    let mut work = Vec::new();
    let mut positions = SecondaryMap::<Value, usize>::new();
    let mut incoming = SecondaryMap::<Block, Vec<&[Value]>>::new();
    for data in flow.order.iter().map(|&block| &function.blocks[block]) {
        for (position, &parameter) in data.parameters.iter().enumerate() {
            positions[parameter] = position;
        }
        let insts = data.insts.iter().map(|&inst| &function.insts[inst]);
        work.extend(
            insts
                .filter(|inst| inst.op.has_effect())
                .flat_map(|inst| &inst.operands),
        );
        work.extend(data.terminator.operands());
        for edge in data
            .terminator
            .edges()
            .iter()
            .filter(|edge| !edge.arguments.is_empty())
        {
            incoming[edge.target].push(&edge.arguments);
        }
    }
    let mut live = EntitySet::new();
    while let Some(value) = work.pop() {
        if !live.insert(value) {
            continue;
        }
        match function.def(value) {
            Def::Result(inst) => work.extend(&function.insts[inst].operands),
            Def::Parameter(block) => {
                work.extend(
                    incoming[block]
                        .iter()
                        .map(|arguments| arguments[positions[value]]),
                );
            }
            _ => {}
        }
    }
    live
}
