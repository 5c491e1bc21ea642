//! Keeps in a variable what a loop loads and stores at one address in every trip, as in
//! `sums[row] += term`. It is loaded ahead of the loop, and stored after it.

use clinker_ir::{Block, Builder, Function, Inst, InstData, Op, Space, Type, Value, Values};

use super::hoist::entry_test;
use super::{Loops, block_like};
use crate::rewrite::{rewrite_block, when};
use crate::variable::Variable;

/// A loop with more accesses is left alone, which keeps the pass linear.
const MOST_ACCESSES: usize = 32;

/// Whether two pointers may reach the same bytes of a space.
pub type MayAlias<'a> = &'a dyn Fn(Space, Value, Value) -> bool;

/// A load and a later store of the same place, which nothing else in their loop touches.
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
    let mut edges = body
        .iter()
        .flat_map(|&it| function.blocks[it].terminator.edges());
    let insts = loops.blocks[header]
        .iter()
        .flat_map(|&it| &function.blocks[it].insts);
    let touching = insts.copied().filter(|&it| {
        let op = function.insts[it].op;
        !op.is_pure() && !op.touches_image() && op.space() != Some(Space::Constant)
    });
    let accesses: Vec<Inst> = touching.take(MOST_ACCESSES + 1).collect();
    let is_plain = |&inst: &Inst| matches!(function.insts[inst].op, Op::Load(it) | Op::Store(it) if !it.volatile);
    let suits = accesses.len() <= MOST_ACCESSES
        && accesses.iter().all(is_plain)
        && edges.all(|edge| loops.nest.contains(header, edge.target))
        && loops.is_known_at_first_trip(function, header, condition);
    let is_in_each_trip = |inst: Inst| {
        loops.homes[inst].is_some_and(|home| {
            home != header
                && loops.nest.around(home).next() == Some(header)
                && loops.always_passes(header, home)
        })
    };
    let accumulator = |&load: &Inst| {
        let data = &function.insts[load];
        let meets = |&&other: &&Inst| {
            other != load && meet(function, data, &function.insts[other], may_alias)
        };
        let [store] = accesses.iter().filter(meets).copied().collect::<Vec<_>>()[..] else {
            return None;
        };
        let (pointer, stored) = function.insts[store].operands.split_first()?;
        let types =
            |values: &[Value]| Vec::from_iter(values.iter().map(|&it| function.type_of(it)));
        let is_pair = !stored.is_empty()
            && *pointer == data.operands[0]
            && types(stored) == types(&data.results)
            && data.op.space() != Some(Space::Private)
            && [load, store].into_iter().all(is_in_each_trip)
            && loops.is_invariant(function, header, *pointer);
        is_pair.then_some(Accumulator { load, store })
    };
    let accumulators = Vec::from_iter(accesses.iter().filter(|_| suits).filter_map(accumulator));
    (!accumulators.is_empty()).then_some(Plan {
        header,
        entry_test,
        accumulators,
    })
}

/// Whether two accesses may touch the same bytes.
fn meet(function: &Function, first: &InstData, second: &InstData, may_alias: MayAlias) -> bool {
    let [(first_base, first_bytes), (second_base, second_bytes)] = [first, second].map(|inst| {
        let pointer = inst.operands[0];
        let parts = function.operands_of(pointer, Op::Offset);
        let parts =
            parts.and_then(|[base, bytes]| Some((base, function.as_constant(bytes)? as i64)));
        let (base, start) = parts.unwrap_or((pointer, 0));
        let lanes = inst.operands[1..].iter().chain(&inst.results);
        let size: u32 = lanes.map(|&lane| function.type_of(lane).bytes()).sum();
        (base, start..start.saturating_add(size.into()))
    });
    match first
        .op
        .space()
        .filter(|&space| second.op.space() == Some(space))
    {
        None => false,
        Some(_) if first_base == second_base => {
            first_bytes.start < second_bytes.end && second_bytes.start < first_bytes.end
        }
        Some(space) => may_alias(space, first.operands[0], second.operands[0]),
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
    let mut places = [ahead, after];
    for accumulator in &plan.accumulators {
        let [mut load, mut store] =
            [accumulator.load, accumulator.store].map(|it| builder.insts[it].clone());
        builder.block = places[0];
        load.operands[0] = loops.at_first_trip(&mut builder, header, load.operands[0], &arguments);
        let first = when(&mut builder, is_entered, &load);
        let types = Vec::<Type>::from_iter(first.iter().map(|&it| builder.type_of(it)));
        let variables = Vec::from_iter(types.into_iter().map(|ty| Variable::new(&mut builder, ty)));
        let set = |builder: &mut Builder, lanes: &[Value]| {
            std::iter::zip(&variables, lanes).for_each(|(it, &lane)| it.store(builder, lane));
        };
        let get =
            |builder: &mut Builder| Values::from_iter(variables.iter().map(|it| it.load(builder)));
        set(&mut builder, &first);
        places[0] = builder.block;

        builder.block = places[1];
        store.operands = [load.operands[0]]
            .into_iter()
            .chain(get(&mut builder))
            .collect();
        when(&mut builder, is_entered, &store);
        places[1] = builder.block;

        for home in [accumulator.load, accumulator.store]
            .map(|it| loops.homes[it])
            .into_iter()
            .flatten()
        {
            rewrite_block(&mut builder, home, |builder, inst, data| {
                if inst == accumulator.store {
                    set(builder, &data.operands[1..]);
                    return Some(Values::new());
                }
                (inst == accumulator.load).then(|| get(builder))
            });
        }
    }
    Builder::at(function, places[0]).jump(header, &arguments);
    Builder::at(function, places[1]).jump(exit.target, &exit.arguments);
}
