//! A value in private memory, where it is safe while edges move. Promotion restores SSA form.

use clinker_ir::{Access, Block, Builder, Function, Space, Type, Value};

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
