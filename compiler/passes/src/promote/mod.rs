//! Promotes private memory to SSA values.
//!
//! A slot is promoted if its address is only loaded from and stored to, at constant offsets. No
//! edge between blocks changes.

mod cells;
mod indexed;

use clinker_ir::{Block, Builder, Dominators, Flow, Function, InstData, Op, Value, Values};
use cranelift_entity::SecondaryMap;

use cells::{Cell, Cells};
pub use indexed::select_elements;

/// Returns whether any slot was promoted.
pub fn promote(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let cells = Cells::new(function, &flow);
    if cells.is_empty() {
        return false;
    }
    let dominators = Dominators::new(&flow);
    let merged = add_parameters(function, &flow, &dominators, &cells);
    let mut contents = Contents {
        cells: &cells,
        values: SecondaryMap::new(),
        history: Vec::new(),
    };
    let mut scopes: Vec<(Block, usize)> = Vec::new();
    for block in dominators.preorder(&flow) {
        while let Some((_, mark)) = scopes.pop_if(|(scope, _)| !dominators.dominates(*scope, block))
        {
            contents.forget_since(mark);
        }
        scopes.push((block, contents.history.len()));
        for &(cell, parameter) in &merged[block] {
            contents.set(cell, parameter);
        }
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut builder = Builder::at(function, block);
        for inst in insts {
            let data = &builder.insts[inst];
            if cells.is_access(&builder, data) {
                contents.access(&data.clone(), &mut builder);
            } else {
                builder.blocks[block].insts.push(inst);
            }
        }
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let cells = merged[edge.target].iter();
            edge.arguments
                .extend(cells.map(|&(cell, _)| contents.get(function, cell)));
        }
        function.blocks[block].terminator = terminator;
    }
    function.resolve_aliases();
    true
}

/// Gives each cell a parameter on the iterated dominance frontier of its stores.
fn add_parameters(
    function: &mut Function,
    flow: &Flow,
    dominators: &Dominators,
    cells: &Cells,
) -> SecondaryMap<Block, Vec<(Cell, Value)>> {
    let frontiers = frontiers(flow, dominators);
    let mut merged = SecondaryMap::<Block, Vec<(Cell, Value)>>::new();
    for (cell, data) in cells
        .iter()
        .filter(|(_, data)| !data.incoming_reads.is_empty())
    {
        // A cell that is set before all reads is dead outside the blocks that this dominates.
        let scope = data.stores.first().copied().filter(|&first| {
            data.incoming_reads
                .iter()
                .all(|&read| read != first && dominators.dominates(first, read))
        });
        let mut work = data.stores.clone();
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                let in_scope =
                    scope.is_none_or(|scope| scope != join && dominators.dominates(scope, join));
                if in_scope && merged[join].last().is_none_or(|last| last.0 != cell) {
                    merged[join].push((cell, function.add_parameter(join, data.ty)));
                    work.push(join);
                }
            }
        }
    }
    merged
}

fn frontiers(flow: &Flow, dominators: &Dominators) -> SecondaryMap<Block, Vec<Block>> {
    let mut frontiers = SecondaryMap::<Block, Vec<Block>>::new();
    for &join in &flow.order {
        for &source in flow.predecessors(join) {
            let mut runner = Some(source);
            while let Some(block) = runner
                && runner != dominators.parent(join)
                && frontiers[block].last() != Some(&join)
            {
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    frontiers
}

/// What each cell holds at a point of the walk through the dominator tree.
struct Contents<'a> {
    cells: &'a Cells,
    values: SecondaryMap<Cell, Option<Value>>,
    /// What the cells held before each change.
    history: Vec<(Cell, Option<Value>)>,
}

impl Contents<'_> {
    fn get(&self, function: &mut Function, cell: Cell) -> Value {
        let data = &self.cells[cell];
        match self.values[cell] {
            Some(value) => value,
            // What is undefined in one part must not spoil the part that gets written.
            None if data.is_divided => function.constant(data.ty, 0),
            None => function.undefined(data.ty),
        }
    }

    fn set(&mut self, cell: Cell, value: Value) {
        self.history.push((cell, self.values[cell].replace(value)));
    }

    fn forget_since(&mut self, mark: usize) {
        for (cell, value) in self.history.drain(mark..).rev() {
            self.values[cell] = value;
        }
    }

    /// Does a load or store on the cells.
    fn access(&mut self, inst: &InstData, builder: &mut Builder) {
        builder.location = inst.location;
        let cells = self.cells;
        for (lane, place) in cells.lanes(builder, inst) {
            let ty = builder.type_of(lane);
            let pieces = cells.pieces(place, ty);
            if matches!(inst.op, Op::Load(_)) {
                let parts: Values = pieces
                    .map(|piece| {
                        let whole = self.get(builder, piece.cell);
                        builder.extract(whole, piece.offset_in_cell, piece.ty)
                    })
                    .collect();
                let value = builder.concatenate(&parts, ty);
                builder.replace(lane, value);
            } else {
                for piece in pieces {
                    let part = builder.extract(lane, piece.offset_in_lane, piece.ty);
                    self.insert(builder, piece.cell, piece.offset_in_cell, part);
                }
            }
        }
    }

    fn insert(&mut self, builder: &mut Builder, cell: Cell, offset: u32, part: Value) {
        let (ty, part_type) = (self.cells[cell].ty, builder.type_of(part));
        let mut whole = part;
        if part_type.bytes() != ty.bytes() {
            let shift = u64::from(offset) * 8;
            let old = self.get(builder, cell);
            let old = builder.bitcast(old, ty.as_integer());
            let kept = builder.with_constant(Op::And, old, !(part_type.mask() << shift));
            let new = builder.bitcast(part, part_type.as_integer());
            let new = builder.resize(new, ty.as_integer(), false);
            let new = builder.with_constant(Op::Shl, new, shift);
            whole = builder.op(Op::Or, &[kept, new]);
        }
        let whole = builder.bitcast(whole, ty);
        self.set(cell, whole);
    }
}
