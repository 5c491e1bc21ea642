//! Keeps in a variable what a loop loads and stores at one address in every trip, as in
//! `sums[row] += term`. It is loaded ahead of the loop, and stored after it.

use clinker_ir::{Block, Builder, Function, Inst, InstData, Op, Space, Value, Values};

use super::hoist::entry_test;
use super::{Loops, block_like};
use crate::rewrite::{rewrite_block, when};
use crate::variable::Variable;

/// A loop with more accesses is left alone, which keeps the pass linear.
const MOST_ACCESSES: usize = 32;

/// Whether two pointers may reach the same bytes of a space.
pub type MayAlias<'a> = &'a dyn Fn(Space, Value, Value) -> bool;

/// A load and a store of the same place, which nothing else in their loop touches.
struct Accumulator {
    load: Inst,
    store: Inst,
}

struct Plan {
    header: Block,
    entry_test: (Value, bool),
    accumulators: Vec<Accumulator>,
}

/// Every access must name the one space that it touches. Returns whether there were any.
pub fn keep_accumulators(function: &mut Function, may_alias: MayAlias) -> bool {
    let Some(loops) = Loops::new(function) else {
        return false;
    };
    // Later loops first, so that an earlier one's exit leads to what is put ahead of them.
    let headers = loops.flow.order.iter().rev();
    let plans = Vec::from_iter(headers.filter_map(|&it| plan(function, &loops, it, may_alias)));
    plans.iter().for_each(|it| carry_out(function, &loops, it));
    function.resolve_aliases();
    !plans.is_empty()
}

/// Only in a loop that its header alone leaves, so that one trip is enough to make both accesses.
fn plan(function: &Function, loops: &Loops, header: Block, may_alias: MayAlias) -> Option<Plan> {
    let (_, body) = loops.blocks[header].split_first()?;
    let entry_test @ (condition, _) = entry_test(function, loops, header)?;
    let stays = |&block: &Block| {
        let mut edges = function.blocks[block].terminator.edges().iter();
        edges.all(|edge| loops.nest.contains(header, edge.target))
    };
    if !body.iter().all(stays) || !loops.is_known_at_first_trip(function, header, condition) {
        return None;
    }
    let accesses = plain_accesses(function, &loops.blocks[header])?;
    let is_in_each_trip = |inst: Inst| {
        loops.homes[inst].is_some_and(|home| {
            loops.nest.enclosing[home] == Some(header)
                && loops.blocks[home].is_empty()
                && loops.always_passes(header, home)
        })
    };
    let accumulator = |&load: &Inst| {
        let data = &function.insts[load];
        let meets = |&it: &Inst| it != load && meet(function, data, &function.insts[it], may_alias);
        let mut others = accesses.iter().copied().filter(meets);
        let store = others.next().filter(|_| others.next().is_none())?;
        let suits = stores_back(function, data, &function.insts[store])
            && [load, store].into_iter().all(is_in_each_trip)
            && loops.is_invariant(function, header, data.operands[0]);
        suits.then_some(Accumulator { load, store })
    };
    let accumulators = Vec::from_iter(accesses.iter().filter_map(accumulator));
    (!accumulators.is_empty()).then_some(Plan {
        header,
        entry_test,
        accumulators,
    })
}

/// The accesses to global and local memory, if they are few and nothing orders them.
fn plain_accesses(function: &Function, blocks: &[Block]) -> Option<Vec<Inst>> {
    let mut accesses = Vec::new();
    for &inst in blocks.iter().flat_map(|&it| &function.blocks[it].insts) {
        match function.insts[inst].op {
            Op::Load(access) | Op::Store(access) if !access.volatile => {
                accesses
                    .extend(matches!(access.space, Space::Global | Space::Local).then_some(inst));
            }
            op if op.is_pure() || op.touches_image() => {}
            _ => return None,
        }
    }
    (accesses.len() <= MOST_ACCESSES).then_some(accesses)
}

/// The values that a load or store moves.
fn lanes(access: &InstData) -> impl Iterator<Item = Value> {
    access.operands[1..].iter().chain(&access.results).copied()
}

fn stores_back(function: &Function, load: &InstData, store: &InstData) -> bool {
    let types = |access| lanes(access).map(|lane| function.type_of(lane));
    matches!((load.op, store.op), (Op::Load(_), Op::Store(_)))
        && load.operands[0] == store.operands[0]
        && types(load).eq(types(store))
}

/// Whether two accesses may touch the same bytes.
fn meet(function: &Function, first: &InstData, second: &InstData, may_alias: MayAlias) -> bool {
    let [(first_base, first_bytes), (second_base, second_bytes)] = [first, second].map(|access| {
        let (base, start) = function.base_and_offset(access.operands[0]);
        let size: u32 = lanes(access).map(|it| function.type_of(it).bytes()).sum();
        (base, start..start + i64::from(size))
    });
    match (first.op.space(), second.op.space()) {
        (Some(space), Some(other)) if space == other => match first_base == second_base {
            true => first_bytes.start < second_bytes.end && second_bytes.start < first_bytes.end,
            false => may_alias(space, first.operands[0], second.operands[0]),
        },
        _ => false,
    }
}

fn carry_out(function: &mut Function, loops: &Loops, plan: &Plan) {
    let (header, (condition, stays)) = (plan.header, plan.entry_test);
    let (ahead, arguments) = block_like(function, header);
    loops.redirect_entries(function, header, ahead);
    let after = function.add_block();
    let exit = &mut function.blocks[header].terminator.edges_mut()[usize::from(stays)];
    let exit = std::mem::replace(exit, after.into());

    let mut builder = Builder::at(function, ahead);
    let mut is_entered = loops.at_first_trip(&mut builder, header, condition, &arguments);
    if !stays {
        is_entered = builder.not(is_entered);
    }
    let mut stores = Vec::new();
    for accumulator in &plan.accumulators {
        let mut load = builder.insts[accumulator.load].clone();
        load.operands[0] = loops.at_first_trip(&mut builder, header, load.operands[0], &arguments);
        let first = when(&mut builder, is_entered, &load);
        let variables = Variables::holding(&mut builder, &first);
        accumulator.replace(&mut builder, loops, &variables);
        stores.push((accumulator.store, load.operands[0], variables));
    }
    builder.jump(header, &arguments);

    builder.block = after;
    for (store, pointer, variables) in stores {
        let mut store = builder.insts[store].clone();
        store.operands = variables.load(&mut builder);
        store.operands.insert(0, pointer);
        when(&mut builder, is_entered, &store);
    }
    builder.jump(exit.target, &exit.arguments);
}

impl Accumulator {
    fn replace(&self, function: &mut Function, loops: &Loops, variables: &Variables) {
        for home in [self.load, self.store]
            .iter()
            .flat_map(|&it| loops.homes[it])
        {
            rewrite_block(function, home, |builder, inst, data| {
                if inst == self.store {
                    variables.store(builder, &data.operands[1..]);
                    return Some(Values::new());
                }
                (inst == self.load).then(|| variables.load(builder))
            });
        }
    }
}

/// A variable for each lane of an access.
struct Variables(Vec<Variable>);

impl Variables {
    fn holding(builder: &mut Builder, lanes: &[Value]) -> Self {
        let ty = builder.type_of(lanes[0]);
        let variables = Self(lanes.iter().map(|_| Variable::new(builder, ty)).collect());
        variables.store(builder, lanes);
        variables
    }

    fn load(&self, builder: &mut Builder) -> Values {
        self.0.iter().map(|it| it.load(builder)).collect()
    }

    fn store(&self, builder: &mut Builder, lanes: &[Value]) {
        std::iter::zip(&self.0, lanes).for_each(|(it, &lane)| it.store(builder, lane));
    }
}
