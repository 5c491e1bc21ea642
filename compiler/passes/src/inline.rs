//! Copies a function's body to the place of a call.

use clinker_ir::{Block, Builder, Def, Flow, Function, Terminator, Value, Values};
use cranelift_entity::SecondaryMap;

/// Builds the body of `callee` for some arguments, and gives its results.
///
/// Code without a place in the source, such as the library's, takes the place of the call.
pub fn inline(builder: &mut Builder, callee: &Function, arguments: &[Value]) -> Values {
    let mut values = Mapping {
        callee,
        values: SecondaryMap::new(),
    };
    for (&parameter, &argument) in callee.blocks[Function::ENTRY]
        .parameters
        .iter()
        .zip(arguments)
    {
        values.values[parameter] = Some(argument);
    }
    if let Terminator::Return(results) = &callee.blocks[Function::ENTRY].terminator {
        values.copy_instructions(builder, Function::ENTRY);
        return results
            .iter()
            .map(|&result| values.get(builder, result))
            .collect();
    }

    let order = Flow::new(callee).order;
    let mut blocks = SecondaryMap::<Block, Block>::with_default(builder.block);
    for &block in &order[1..] {
        let copy = builder.add_block();
        builder.blocks[copy].unroll = callee.blocks[block].unroll;
        for &parameter in &callee.blocks[block].parameters {
            values.values[parameter] = Some(builder.add_parameter(copy, callee.type_of(parameter)));
        }
        blocks[block] = copy;
    }
    let after = builder.add_block();
    for &block in &order {
        builder.block = blocks[block];
        values.copy_instructions(builder, block);
        let mut terminator = callee.blocks[block].terminator.clone();
        terminator
            .uses_mut()
            .for_each(|value| *value = values.get(builder, *value));
        terminator
            .edges_mut()
            .iter_mut()
            .for_each(|edge| edge.target = blocks[edge.target]);
        match terminator {
            Terminator::Return(results) => builder.jump(after, &results),
            other => builder.terminate(other),
        }
    }
    builder.block = after;
    callee
        .results
        .iter()
        .map(|&ty| builder.add_parameter(after, ty))
        .collect()
}

/// The caller's value for each of the callee's.
struct Mapping<'a> {
    callee: &'a Function,
    values: SecondaryMap<Value, Option<Value>>,
}

impl Mapping<'_> {
    fn get(&mut self, caller: &mut Function, value: Value) -> Value {
        *self.values[value].get_or_insert_with(|| match self.callee.def(value) {
            Def::Slot(slot) => {
                caller.add_slot(self.callee.slots[slot].size, self.callee.slots[slot].align)
            }
            def @ (Def::Constant(_) | Def::Undefined | Def::Global(_)) => {
                caller.intern(self.callee.type_of(value), def)
            }
            _ => unreachable!("a definition is copied before its uses"),
        })
    }

    fn copy_instructions(&mut self, builder: &mut Builder, block: Block) {
        let callee = self.callee;
        for data in callee.blocks[block]
            .insts
            .iter()
            .map(|&inst| &callee.insts[inst])
        {
            let operands: Values = data
                .operands
                .iter()
                .map(|&value| self.get(builder, value))
                .collect();
            let copy = builder.insts.next_key();
            let types = data.results.iter().map(|&result| callee.type_of(result));
            for (&old, new) in data
                .results
                .iter()
                .zip(builder.push(data.op, &operands, types))
            {
                self.values[old] = Some(new);
            }
            builder.insts[copy].flags = data.flags;
            if data.location.line != 0 {
                builder.insts[copy].location = data.location;
            }
        }
    }
}
