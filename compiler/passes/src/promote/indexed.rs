//! Lets a small private array be promoted although it is indexed by data, by turning each such
//! access into a choice among all its elements.
//!
//! Work-items that index differently touch a cache line each. Those that follow a loop counter
//! share one, which is cheaper than choosing, so such an array stays in memory.

use clinker_ir::{
    Access, Builder, Def, Flow, Function, InstData, Op, Slot, Space, Type, Value, Values,
};
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::rewrite::rewrite;

/// The most places that an access may choose among: if it follows data, and if it does not.
const MOST_PLACES: u64 = 16;
const MOST_PLACES_FOR_COUNTER: u64 = 4;
/// The most selections that a function gains.
const MOST_SELECTIONS: u64 = 1 << 12;

/// Where a pointer leads.
#[derive(Clone, Copy)]
struct Origin {
    slot: Slot,
    is_variable: bool,
}

/// Returns whether any access changed.
pub fn select_elements(function: &mut Function) -> bool {
    let Survey { origins, costs, .. } = Survey::new(function);
    let mut room = MOST_SELECTIONS;
    let mut chosen = EntitySet::new();
    for (slot, &cost) in costs.iter() {
        if (1..=room).contains(&cost) {
            room -= cost;
            chosen.insert(slot);
        }
    }
    if chosen.is_empty() {
        return false;
    }
    rewrite(function, |builder, _, inst| {
        inst.op.space()?;
        let origin = origins[inst.operands[0]]?;
        (origin.is_variable && chosen.contains(origin.slot))
            .then(|| select(builder, inst, origin.slot))
    });
    true
}

struct Survey {
    origins: SecondaryMap<Value, Option<Origin>>,
    /// The selections that each slot needs, or all ones if it must stay in memory.
    costs: SecondaryMap<Slot, u64>,
    /// The values that depend on memory, on the work-item's id or on the way that a branch went.
    from_data: EntitySet<Value>,
}

impl Survey {
    fn new(function: &Function) -> Self {
        let (origins, costs, from_data) = Default::default();
        let mut survey = Self {
            origins,
            costs,
            from_data,
        };
        for value in function.values() {
            if let Def::Slot(slot) = function.def(value) {
                let is_variable = false;
                survey.origins[value] = Some(Origin { slot, is_variable });
            }
        }
        let flow = Flow::new(function);
        for &block in &flow.order {
            let data = &function.blocks[block];
            if !flow.is_loop_header(block) {
                survey.from_data.extend(data.parameters.iter().copied());
            }
            for &inst in &data.insts {
                survey.visit(function, &function.insts[inst]);
            }
            data.terminator.uses().for_each(|it| survey.escape(it));
        }
        survey
    }

    fn visit(&mut self, function: &Function, inst: &InstData) {
        let mut operands = inst.operands.iter().copied();
        let is_from_data = |value| self.from_data.contains(value);
        if !inst.op.is_pure()
            || matches!(inst.op, Op::Input(..))
            || operands.clone().any(is_from_data)
        {
            self.from_data.extend(inst.results.iter().copied());
        }
        if let Op::Offset | Op::Load(_) | Op::Store(_) = inst.op
            && let Some(pointer) = operands.next()
            && let Some(mut origin) = self.origins[pointer]
        {
            if inst.op == Op::Offset {
                origin.is_variable |= function.as_constant(inst.operands[1]).is_none();
                self.origins[inst.results[0]] = Some(origin);
            } else if origin.is_variable {
                let Shape { lanes, places, .. } = Shape::new(function, inst, origin.slot);
                let most = match self.from_data.contains(pointer) {
                    true => MOST_PLACES,
                    false => MOST_PLACES_FOR_COUNTER,
                };
                let suits = (1..=most).contains(&places) && function.type_of(lanes[0]) != Type::Ptr;
                let cost = suits.then(|| places * lanes.len() as u64);
                let total = &mut self.costs[origin.slot];
                *total = total.saturating_add(cost.unwrap_or(u64::MAX));
            }
        }
        operands.for_each(|value| self.escape(value));
    }

    fn escape(&mut self, value: Value) {
        if let Some(origin) = self.origins[value] {
            self.costs[origin.slot] = u64::MAX;
        }
    }
}

/// What a load or store moves, and where in its slot it can start.
struct Shape<'a> {
    lanes: &'a [Value],
    stride: u64,
    places: u64,
}

impl<'a> Shape<'a> {
    fn new(function: &Function, inst: &'a InstData, slot: Slot) -> Self {
        let (access, lanes) = match inst.op {
            Op::Load(access) => (access, &inst.results[..]),
            Op::Store(access) => (access, &inst.operands[1..]),
            _ => unreachable!("any other use lets a slot escape"),
        };
        let slot = function.slots[slot];
        let stride = access.align.min(slot.align).into();
        let size = u64::from(function.type_of(lanes[0]).bytes()) * lanes.len() as u64;
        let places = slot.size.checked_sub(size);
        Self {
            lanes,
            stride,
            places: places.map_or(0, |last| last / stride + 1),
        }
    }
}

fn select(builder: &mut Builder, inst: &InstData, slot: Slot) -> Values {
    let shape = Shape::new(builder, inst, slot);
    let (mut start, mut offset) = (inst.operands[0], builder.constant(Type::I64, 0));
    while let Some([pointer, bytes]) = builder.operands_of(start, Op::Offset) {
        (start, offset) = (pointer, builder.op(Op::Add, &[offset, bytes]));
    }
    let index = builder.with_constant(Op::UShr, offset, shape.stride.ilog2().into());
    let index = builder.resize(index, Type::I32, false);
    let access = Access::new(Space::Private, shape.stride as u32);
    let ty = builder.type_of(shape.lanes[0]);
    let mut loaded = Values::new();
    for place in 0..shape.places {
        let pointer = builder.offset(start, place * shape.stride);
        let held = builder.load(pointer, ty, shape.lanes.len(), access);
        let is_here = builder.with_constant(Op::Eq, index, place);
        let mut choose = |yes: &[Value], no: &[Value]| -> Values {
            let pairs = yes.iter().zip(no);
            pairs
                .map(|(&yes, &no)| builder.select(is_here, yes, no))
                .collect()
        };
        if inst.results.is_empty() {
            let stored = choose(shape.lanes, &held);
            builder.store(pointer, &stored, access);
        } else if place == 0 {
            loaded = held;
        } else {
            loaded = choose(&held, &loaded);
        }
    }
    loaded
}
