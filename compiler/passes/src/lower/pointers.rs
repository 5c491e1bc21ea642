//! Turns pointers into 64-bit integers, and accesses into ones that Vulkan has.
//!
//! A global address is the device's. A private or local one is a tag, the number of an arena and
//! an offset; the simplifier reduces it to an index wherever nothing looks at the rest.

use clinker_ir::{Builder, BuiltIn, Def, Function, Inst, InstData, Op, Space, Type, Value, Values};
use cranelift_entity::SecondaryMap;

use super::accesses::{Memory, lower_access};
use super::arenas::{Arenas, Storage};
use super::merge::merge_accesses;
use super::origins::{Class, Origins};
use super::{Job, Parameters};
use crate::dead_code::remove_dead_code;
use crate::rewrite::{WordParameters, one, prepend, rewrite};
use crate::{Layout, Source, Usage};

/// Every access must name the one space that it touches. Returns [`super::Lowered::local_views`].
pub fn lower(
    function: &mut Function,
    job: Job,
    local_size: [u32; 3],
    parameters: &mut Parameters,
    layout: &mut Layout,
) -> bool {
    let origins = Origins::new(function, job, parameters);
    merge_accesses(function, &origins, job);
    remove_dead_code(function);

    let origins = Origins::new(function, job, parameters);
    let arenas = Arenas::new(function, &origins, job.target, layout);
    record_usage(function, &origins, layout);
    // From here on, values are replaced by ones that the analysis has not seen.
    let mut classes = SecondaryMap::<Inst, Class>::new();
    for &inst in function.blocks.values().flat_map(|block| &block.insts) {
        let data = &function.insts[inst];
        if data.op.space().is_some() || is_comparison_in_arena(data, &origins) {
            classes[inst] = origins.class(data.operands[0]);
        }
    }
    pass_offsets(function, &origins, &arenas);
    erase(function, &arenas, job, parameters);
    let scratch = (layout.scratch_bytes > 0).then(|| {
        prepend(function, Function::ENTRY, |builder| {
            scratch_start(builder, local_size, layout.scratch_bytes, parameters)
        })
    });

    rewrite(function, |builder, id, inst| match inst.op {
        Op::Offset => one(builder.op(Op::Add, &inst.operands)),
        Op::Bitcast if builder.type_of(inst.operands[0]) == builder.type_of(inst.results[0]) => {
            one(inst.operands[0])
        }
        Op::Eq | Op::Ne | Op::ULt | Op::ULe if classes[id] != Class::default() => {
            one(compare_offsets(builder, inst))
        }
        op => {
            let (space, mut address) = (op.space()?, inst.operands[0]);
            let arena = arenas.arenas.get(&(classes[id], space));
            let is_defined = !matches!(op, Op::Atomic(_, Space::Private));
            let memory = match (
                space,
                arena.filter(|_| is_defined).map(|arena| arena.storage),
            ) {
                (Space::Global | Space::Constant, _) => Memory::Device(space),
                (_, Some(Storage::Array { slot, element })) => Memory::Array {
                    space,
                    slot,
                    element,
                },
                (_, Some(Storage::Views { slot })) => Memory::Views { slot },
                (_, Some(Storage::Scratch { offset })) => {
                    let within = builder.with_constant(Op::And, address, u32::MAX.into());
                    let start = builder.with_constant(Op::Add, scratch?, offset);
                    address = builder.op(Op::Add, &[start, within]);
                    Memory::Device(Space::Global)
                }
                // No valid run gets here.
                (_, None) => {
                    let types: Vec<Type> = inst
                        .results
                        .iter()
                        .map(|&result| builder.type_of(result))
                        .collect();
                    return Some(types.into_iter().map(|ty| builder.undefined(ty)).collect());
                }
            };
            Some(lower_access(builder, inst, address, memory, job.target))
        }
    });
    arenas.local_views
}

fn record_usage(function: &Function, origins: &Origins, layout: &mut Layout) {
    let mut usages = SecondaryMap::<Class, Usage>::new();
    for inst in function.instructions() {
        if let Some(Space::Global | Space::Constant) = inst.op.space() {
            let usage = &mut usages[origins.class(inst.operands[0])];
            usage.reads |= !matches!(inst.op, Op::Store(_));
            usage.writes |= !matches!(inst.op, Op::Load(_));
        }
    }
    for (class, targets) in &origins.classes {
        let add = |usage: &mut Usage| {
            usage.reads |= usages[class].reads;
            usage.writes |= usages[class].writes;
        };
        for &buffer in &targets.buffers {
            match buffer {
                Source::Argument(index) => add(&mut layout.arguments[index as usize]),
                Source::ProgramData => add(&mut layout.program_data),
                _ => {}
            }
        }
        if targets.unknown {
            add(&mut layout.indirect);
        }
    }
}

fn is_comparison_in_arena(inst: &InstData, origins: &Origins) -> bool {
    matches!(inst.operands[..], [left, right] if inst.op.is_comparison()
        && origins.class(left) == origins.class(right)
        && origins.targets(left).only_space().is_some())
}

/// With signs, since a loop may walk a pointer to just before the start of its arena.
fn compare_offsets(builder: &mut Builder, inst: &InstData) -> Value {
    let offsets = [0, 1].map(|side| builder.resize(inst.operands[side], Type::I32, false));
    let op = match inst.op {
        Op::ULt => Op::SLt,
        Op::ULe => Op::SLe,
        equality => equality,
    };
    builder.op(op, &offsets)
}

/// Passes a pointer into one arena from block to block as just its offset.
fn pass_offsets(function: &mut Function, origins: &Origins, arenas: &Arenas) {
    let base = |pointer| {
        let space = origins.targets(pointer).only_space()?;
        Some(arenas.arenas[&(origins.class(pointer), space)].base)
    };
    let words = WordParameters::new(
        function,
        |_, parameter| base(parameter).is_some().into(),
        |builder, parameter, words| {
            let start = builder.constant(Type::Ptr, base(parameter).unwrap_or_default());
            let offset = builder.resize(words[0], Type::I64, true);
            builder.op(Op::Offset, &[start, offset])
        },
    );
    words.split_arguments(function, |builder, pointer| {
        Values::from_slice(&[builder.extract(pointer, 0, Type::I32)])
    });
}

/// Makes every pointer, and every emulated double, an integer.
/// Offsets, casts and accesses are ill-typed until they are lowered.
fn erase(function: &mut Function, arenas: &Arenas, job: Job, parameters: &mut Parameters) {
    let is_erased = |ty| ty == Type::Ptr || ty == Type::F64 && job.target.emulate_float64;
    let pointers: Vec<Value> = function
        .values()
        .filter(|&value| is_erased(function.type_of(value)))
        .collect();
    for &(object, address) in &arenas.addresses {
        let address = function.constant(Type::I64, address);
        function.replace(object, address);
    }
    prepend(function, Function::ENTRY, |builder| {
        for pointer in pointers {
            let integer = match builder.def(pointer) {
                def @ (Def::Constant(_) | Def::Undefined) => builder.intern(Type::I64, def),
                Def::Global(global) => {
                    let start = parameters.read(builder, Source::ProgramData, Type::I64);
                    builder.with_constant(Op::Add, start, job.data.offset(global))
                }
                Def::Slot(_) => continue,
                Def::Parameter(_) | Def::Result(_) | Def::Alias(_) => {
                    builder.set_type(pointer, Type::I64);
                    continue;
                }
            };
            builder.replace(pointer, integer);
        }
    });
}

/// Builds the address of the work-item's part of the scratch buffer.
fn scratch_start(
    builder: &mut Builder,
    local_size: [u32; 3],
    stride: u64,
    parameters: &mut Parameters,
) -> Value {
    let mut position = builder.constant(Type::I32, 0);
    for input in [BuiltIn::WorkgroupId, BuiltIn::LocalInvocationId] {
        for axis in (0..3u8).rev() {
            let extent = match input {
                BuiltIn::WorkgroupId => {
                    parameters.read(builder, Source::DispatchGroups(axis), Type::I32)
                }
                _ => builder.constant(Type::I32, local_size[usize::from(axis)].into()),
            };
            let before = builder.op(Op::Mul, &[position, extent]);
            let id = builder.op(Op::Input(input, axis.into()), &[]);
            position = builder.op(Op::Add, &[before, id]);
        }
    }
    let position = builder.resize(position, Type::I64, false);
    let offset = builder.with_constant(Op::Mul, position, stride);
    let start = parameters.read(builder, Source::Scratch, Type::I64);
    builder.op(Op::Add, &[start, offset])
}
