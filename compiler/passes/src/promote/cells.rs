//! Finds the slots that can be promoted, and divides them into cells of one SSA value each.
//!
//! A cell is as wide as the widest access at its place, so that reading a byte of a word does not
//! split the word for every other access.

use std::cmp::Reverse;
use std::ops::{Deref, Range};

use clinker_ir::{Block, Def, Flow, Function, InstData, Op, Slot, Type, Value};
use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell(u32);
entity_impl!(Cell);

/// A slot, and an offset in it.
pub type Place = (Slot, i64);

/// The offset and type of a lane that is loaded or stored.
type Lane = (i64, Type);

pub struct CellData {
    pub ty: Type,
    offset: i64,
    /// Some access covers only a part of it.
    pub is_divided: bool,
    /// The blocks that write it, in reverse postorder.
    pub stores: Vec<Block>,
    /// The blocks that read what it held when they began.
    pub incoming_reads: Vec<Block>,
}

/// The part of a lane that lies in one cell.
pub struct Piece {
    pub cell: Cell,
    pub ty: Type,
    pub offset_in_cell: u32,
    pub offset_in_lane: u32,
}

pub struct Cells {
    cells: PrimaryMap<Cell, CellData>,
    /// The cells of each slot, by rising offset. Empty for a slot that stays in memory.
    slots: SecondaryMap<Slot, Range<usize>>,
    places: SecondaryMap<Value, Option<Place>>,
}

impl Deref for Cells {
    type Target = PrimaryMap<Cell, CellData>;

    fn deref(&self) -> &Self::Target {
        &self.cells
    }
}

impl Cells {
    pub fn new(function: &Function, flow: &Flow) -> Self {
        let mut cells = Self {
            cells: PrimaryMap::new(),
            slots: SecondaryMap::new(),
            places: SecondaryMap::new(),
        };
        if function.slots.is_empty() {
            return cells;
        }
        for value in function.values() {
            if let Def::Slot(slot) = function.def(value) {
                cells.places[value] = Some((slot, 0));
            }
        }
        let (mut accesses, escaped) = cells.follow_addresses(function, flow);
        for (slot, accesses) in accesses
            .iter_mut()
            .filter(|(slot, _)| !escaped.contains(*slot))
        {
            cells.divide(slot, accesses);
        }
        if !cells.is_empty() {
            cells.record_uses(function, flow);
        }
        cells
    }

    /// Gives the lanes accessed in each slot, and the slots with other uses.
    fn follow_addresses(
        &mut self,
        function: &Function,
        flow: &Flow,
    ) -> (SecondaryMap<Slot, Vec<Lane>>, EntitySet<Slot>) {
        let mut accesses = SecondaryMap::<Slot, Vec<_>>::new();
        let mut escaped = EntitySet::new();
        for block in flow.order.iter().map(|&block| &function.blocks[block]) {
            for inst in block.insts.iter().map(|&inst| &function.insts[inst]) {
                let mut other_uses = inst.operands.as_slice();
                if let Some((slot, offset)) =
                    other_uses.first().and_then(|&first| self.places[first])
                {
                    if matches!(inst.op, Op::Load(_) | Op::Store(_)) {
                        let lanes = self.lanes(function, inst).into_iter();
                        let lanes = lanes.map(|(lane, place)| (place.1, function.type_of(lane)));
                        accesses[slot]
                            .extend(lanes.filter(|_| is_inside(function, (slot, offset))));
                        other_uses = &other_uses[1..];
                    } else if inst.op == Op::Offset
                        && let Some(step) = function.as_constant(other_uses[1])
                        && let Ok(offset) = i32::try_from(offset.wrapping_add(step as i64))
                    {
                        self.places[inst.results[0]] = Some((slot, offset.into()));
                        continue;
                    }
                }
                escaped.extend(
                    other_uses
                        .iter()
                        .filter_map(|&value| Some(self.places[value]?.0)),
                );
            }
            escaped.extend(
                block
                    .terminator
                    .uses()
                    .filter_map(|value| Some(self.places[value]?.0)),
            );
        }
        (accesses, escaped)
    }

    fn divide(&mut self, slot: Slot, accesses: &mut [Lane]) {
        // Among types of one size a pointer wins, then a float: integers may just be copies.
        accesses.sort_unstable_by_key(|&(offset, ty)| (offset, Reverse((ty.bytes(), ty))));
        let first = self.cells.len();
        let mut end = i64::MIN;
        let mut add = |offset, ty| {
            self.cells.push(CellData {
                ty,
                offset,
                is_divided: false,
                stores: Vec::new(),
                incoming_reads: Vec::new(),
            });
        };
        for &mut (offset, ty) in accesses {
            let access_end = offset + i64::from(ty.bytes());
            if offset >= end {
                add(offset, ty);
            } else {
                (end..access_end).for_each(|offset| add(offset, Type::I8));
            }
            end = end.max(access_end);
        }
        self.slots[slot] = first..self.cells.len();
    }

    fn record_uses(&mut self, function: &Function, flow: &Flow) {
        for &block in &flow.order {
            for inst in function.blocks[block]
                .insts
                .iter()
                .map(|&inst| &function.insts[inst])
            {
                if !self.is_access(function, inst) {
                    continue;
                }
                let stores = matches!(inst.op, Op::Store(_));
                for (lane, place) in self.lanes(function, inst) {
                    for piece in self.pieces(place, function.type_of(lane)) {
                        let cell = &mut self.cells[piece.cell];
                        let is_part = piece.ty.bytes() != cell.ty.bytes();
                        cell.is_divided |= is_part;
                        if cell.stores.last() != Some(&block) {
                            cell.incoming_reads
                                .extend((!stores || is_part).then_some(block));
                            cell.stores.extend(stores.then_some(block));
                        }
                    }
                }
            }
        }
    }

    /// Whether an instruction loads or stores cells.
    pub fn is_access(&self, function: &Function, inst: &InstData) -> bool {
        let has_cells =
            |place: Place| !self.slots[place.0].is_empty() && is_inside(function, place);
        matches!(inst.op, Op::Load(_) | Op::Store(_))
            && self.places[inst.operands[0]].is_some_and(has_cells)
    }

    /// The values that a load or store of a slot moves, and where each lies.
    pub fn lanes(&self, function: &Function, inst: &InstData) -> SmallVec<[(Value, Place); 4]> {
        let (slot, start) = self.places[inst.operands[0]].expect("the address is in a slot");
        let lanes = if inst.results.is_empty() {
            &inst.operands[1..]
        } else {
            &inst.results[..]
        };
        let offsets = (start..).step_by(function.type_of(lanes[0]).bytes() as usize);
        lanes
            .iter()
            .zip(offsets)
            .map(|(&lane, offset)| (lane, (slot, offset)))
            .collect()
    }

    /// A lane as one piece if it lies in one cell, else byte by byte.
    pub fn pieces(&self, (slot, start): Place, ty: Type) -> impl Iterator<Item = Piece> + use<> {
        let range = self.slots[slot].clone();
        let cells = &self.cells.values().as_slice()[range.clone()];
        let piece = |offset_in_lane: u32, ty| {
            let offset = start + i64::from(offset_in_lane);
            let index = cells.partition_point(|cell| cell.offset <= offset) - 1;
            let offset_in_cell = (offset - cells[index].offset) as u32;
            Piece {
                cell: Cell::new(range.start + index),
                ty,
                offset_in_cell,
                offset_in_lane,
            }
        };
        let whole = piece(0, ty);
        let pieces: SmallVec<[Piece; 1]> =
            if whole.offset_in_cell + ty.bytes() <= self.cells[whole.cell].ty.bytes() {
                SmallVec::from_buf([whole])
            } else {
                (0..ty.bytes())
                    .map(|offset| piece(offset, Type::I8))
                    .collect()
            };
        pieces.into_iter()
    }
}

/// An access that starts outside its slot stays as it is, for a checked kernel to report.
fn is_inside(function: &Function, (slot, offset): Place) -> bool {
    (offset as u64) < function.slots[slot].size
}
