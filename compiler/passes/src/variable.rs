//! A value in private memory, where it is safe while edges move. Promotion restores SSA form.

use clinker_ir::{Access, Block, Builder, Def, Dominators, Flow, Function, Space, Type, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Variable {
    slot: Value,
    ty: Type,
}

impl Variable {
    pub fn new(function: &mut Function, ty: Type) -> Self {
        Self {
            slot: function.add_slot(ty.bytes().into(), ty.bytes()),
            ty,
        }
    }

    pub fn load(self, builder: &mut Builder) -> Value {
        builder.load(self.slot, self.ty, 1, Access::new(Space::Private, 1))[0]
    }

    pub fn store(self, builder: &mut Builder, value: Value) {
        builder.store(self.slot, &[value], Access::new(Space::Private, 1));
    }

    /// Where a path that no run takes reads the variable before it is written, this keeps it from
    /// seeming live all the way round an enclosing loop.
    pub fn forget(self, builder: &mut Builder) {
        let undefined = builder.undefined(self.ty);
        self.store(builder, undefined);
    }
}

/// Offers each use of a value in a block to `replace`, which may build a stand-in just ahead of it.
pub fn replace_uses(
    function: &mut Function,
    block: Block,
    mut replace: impl FnMut(&mut Builder, Value) -> Value,
) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
    let mut builder = Builder::at(function, block);
    for inst in insts {
        for index in 0..builder.insts[inst].operands.len() {
            let operand = builder.insts[inst].operands[index];
            builder.insts[inst].operands[index] = replace(&mut builder, operand);
        }
        builder.blocks[block].insts.push(inst);
    }
    terminator
        .uses_mut()
        .for_each(|value| *value = replace(&mut builder, *value));
    builder.terminate(terminator);
}

/// Passes each value through a variable to the uses that it does not dominate. Gives each variable,
/// with a block that dominates all its accesses.
pub fn carry_to_uses(function: &mut Function) -> Vec<(Variable, Block)> {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    let mut homes = SecondaryMap::new();
    for &block in &flow.order {
        let insts = function.blocks[block].insts.iter();
        insts.for_each(|&inst| homes[inst] = Some(block));
    }
    let (mut carried, mut definitions) = (Vec::new(), Vec::new());
    let mut indices = FxHashMap::default();
    for &block in &flow.order {
        let reach = |builder: &mut Builder, value: Value| {
            let home = match builder.def(value) {
                Def::Result(inst) => homes[inst],
                Def::Parameter(block) => Some(block),
                _ => None,
            };
            let Some(home) = home.filter(|&home| !dominators.dominates(home, block)) else {
                return value;
            };
            let index = *indices.entry(value).or_insert_with(|| {
                let ty = builder.type_of(value);
                carried.push((Variable::new(builder, ty), home));
                definitions.push((value, home));
                carried.len() - 1
            });
            let (variable, above) = &mut carried[index];
            *above = dominators.common(&flow, *above, block);
            variable.load(builder)
        };
        replace_uses(function, block, reach);
    }
    for (&(variable, _), (value, home)) in carried.iter().zip(definitions) {
        variable.store(&mut Builder::at(function, home), value);
    }
    carried
}
