//! Guards every access of a checked kernel: one that is out of bounds or misaligned is skipped,
//! and the first is reported.
//!
//! Each pointer is accompanied by its offset in the object that it was derived from. One that was
//! loaded or made from an integer is checked only for alignment, and against null.
//!
//! Several accesses share one branch to a report, so that a good one costs a comparison.

use clinker_ir::{
    Access, AtomicOp, Builder, Def, Flow, Function, Inst, InstData, Op, ParameterKind, Query,
    Space, Type, Value, Values, order, scope,
};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::alignment::Alignments;
use super::{Job, Parameters};
use crate::fault::{Field, object};
use crate::rewrite::{rewrite, when};
use crate::{Known, Source};

/// No valid address is lower.
const NULL_PAGE: u64 = 4096;

/// The most accesses that share a report. Their offsets take registers until it is passed.
const LONGEST_RUN: usize = 8;

/// A pointer's offset, and the size and number of its object: all `i64`.
type Bounds = [Value; 3];

/// What is known of an access before any is guarded.
struct Site {
    proven_alignment: u32,
    ends_run: bool,
}

/// Whether an access was good, and the fields of its report if not.
struct Suspect {
    is_good: Value,
    fields: [(Field, Value); 8],
}

/// Leaves queries for the work-item's id behind.
pub fn check_accesses(function: &mut Function, job: Job, parameters: &mut Parameters) {
    let mut checker = Checker {
        job,
        parameters,
        known: FxHashMap::default(),
        run: Vec::new(),
    };
    let sites = find_sites(function, job);
    let order = Flow::new(function).order;
    for &block in &order {
        for parameter in function.blocks[block].parameters.clone() {
            if function.type_of(parameter) == Type::Ptr {
                checker.known.insert(
                    parameter,
                    [(); 3].map(|()| function.add_parameter(block, Type::I64)),
                );
            }
        }
    }
    let first_new_block = function.blocks.next_key();
    rewrite(function, |builder, id, inst| {
        if let Some(site) = sites.get(&id) {
            return Some(checker.guard(builder, inst, site));
        }
        checker.derive(builder, inst);
        None
    });
    for block in function.blocks.keys() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator
            .edges_mut()
            .iter_mut()
            .filter(|edge| edge.target < first_new_block)
        {
            for argument in edge.arguments.clone() {
                if function.type_of(argument) == Type::Ptr {
                    edge.arguments.extend(checker.bounds(function, argument));
                }
            }
        }
        function.blocks[block].terminator = terminator;
    }
}

fn find_sites(function: &Function, job: Job) -> FxHashMap<Inst, Site> {
    let alignments = Alignments::new(function, job);
    let mut sites = FxHashMap::default();
    for block in function.blocks.values() {
        let mut accesses = block.insts.clone();
        accesses.retain(|&inst| function.insts[inst].op.space().is_some());
        for run in accesses.chunks(LONGEST_RUN) {
            sites.extend(run.iter().map(|inst| {
                let site = Site {
                    proven_alignment: alignments.of(function, function.insts[*inst].operands[0]),
                    ends_run: run.last() == Some(inst),
                };
                (*inst, site)
            }));
        }
    }
    sites
}

struct Checker<'a, 'b> {
    job: Job<'a>,
    parameters: &'b mut Parameters,
    known: FxHashMap<Value, Bounds>,
    /// The accesses since the last report.
    run: Vec<Suspect>,
}

impl Checker<'_, '_> {
    fn bounds(&self, function: &mut Function, pointer: Value) -> Bounds {
        let numbers = match function.def(pointer) {
            _ if let Some(&known) = self.known.get(&pointer) => return known,
            Def::Slot(slot) => [0, function.slots[slot].size, object::PRIVATE],
            Def::Global(global) => [
                0,
                self.job.module.globals[global].size,
                object::FIRST_GLOBAL + global.index() as u64,
            ],
            _ => [1 << 62, 1 << 63, object::UNKNOWN],
        };
        numbers.map(|number| function.constant(Type::I64, number))
    }

    /// Builds the bounds of an instruction's result, if that is a pointer of known origin.
    fn derive(&mut self, builder: &mut Builder, inst: &InstData) {
        let Some(&result) = inst
            .results
            .first()
            .filter(|&&result| builder.type_of(result) == Type::Ptr)
        else {
            return;
        };
        let bounds = match (inst.op, &inst.operands[..]) {
            (Op::Offset, &[pointer, bytes]) => {
                let [offset, size, object] = self.bounds(builder, pointer);
                match builder.as_constant(offset) {
                    Some(0) => [bytes, size, object],
                    _ => [builder.op(Op::Add, &[offset, bytes]), size, object],
                }
            }
            (Op::Select, &[condition, yes, no]) => {
                let [yes, no] = [yes, no].map(|pointer| self.bounds(builder, pointer));
                [0, 1, 2].map(|part| builder.select(condition, yes[part], no[part]))
            }
            (Op::Argument { index, .. }, _) => {
                let mut read = |source| self.parameters.read(builder, source, Type::I64);
                let Some(parameter) = self.job.kernel.parameters.get(index as usize) else {
                    return;
                };
                let [offset, size] =
                    match (parameter.kind, self.job.variant.arguments[index as usize]) {
                        (_, Known::OwnBuffer) => {
                            let size = read(Source::BufferSize(index));
                            [builder.constant(Type::I64, 0), size]
                        }
                        (ParameterKind::Buffer(_), _) => {
                            [Source::BufferOffset(index), Source::BufferSize(index)].map(read)
                        }
                        (_, Known::LocalBytes(size)) => {
                            [0, size].map(|bytes| builder.constant(Type::I64, bytes.into()))
                        }
                        _ => return,
                    };
                [offset, size, builder.constant(Type::I64, index.into())]
            }
            _ => return,
        };
        self.known.insert(result, bounds);
    }

    /// Builds an access that is skipped if it is bad, and then gives zeros.
    fn guard(&mut self, builder: &mut Builder, inst: &InstData, site: &Site) -> Values {
        let suspect = self.test(builder, inst, site);
        let results = when(builder, suspect.is_good, inst);
        self.run.push(suspect);
        if site.ends_run {
            self.end_run(builder);
        }
        results
    }

    fn test(&mut self, builder: &mut Builder, inst: &InstData, site: &Site) -> Suspect {
        let size_of = |lanes: &[Value]| builder.type_of(lanes[0]).bytes() * lanes.len() as u32;
        let (bytes, align) = match inst.op {
            Op::Load(access) => (size_of(&inst.results), access.align),
            Op::Store(access) => (size_of(&inst.operands[1..]), access.align),
            _ => (size_of(&inst.operands[1..2]), size_of(&inst.operands[1..2])),
        };
        // A member claims the alignment of its struct, which only an access that wide needs.
        let align = align.min(bytes.next_power_of_two());
        let [offset, size, object] = self.bounds(builder, inst.operands[0]);
        let overhang = u64::from(bytes) - 1;
        let room = builder.with_constant(Op::UMax, size, overhang);
        let limit = builder.with_constant(Op::Sub, room, overhang);
        let is_inside = is_below(builder, offset, limit);

        let address = builder.bitcast(inst.operands[0], Type::I64);
        let unproven = (align - 1) & !(site.proven_alignment - 1);
        let excess = builder.with_constant(Op::And, address, unproven.into());
        let is_aligned = builder.with_constant(Op::Eq, excess, 0);
        let is_unknown = builder.with_constant(Op::Eq, object, object::UNKNOWN);
        let is_low = builder.with_constant(Op::ULt, address, NULL_PAGE);
        let is_null = builder.op(Op::And, &[is_unknown, is_low]);
        let exists = builder.not(is_null);

        let is_good = all(builder, [is_inside, is_aligned, exists]);
        let mut number = |number: u32| builder.constant(Type::I64, number.into());
        let writes = !matches!(inst.op, Op::Load(_));
        let fields = [
            (Field::File, number(inst.location.file)),
            (Field::Line, number(inst.location.line)),
            (Field::Writes, number(writes.into())),
            (Field::Bytes, number(bytes)),
            (Field::Alignment, number(align)),
            (Field::Object, object),
            (Field::ObjectSize, size),
            (Field::Offset, offset),
        ];
        Suspect { is_good, fields }
    }

    /// Builds the report of the run's first bad access, unless another has claimed it.
    fn end_run(&mut self, builder: &mut Builder) {
        let run = std::mem::take(&mut self.run);
        let [claim, fill, after] = [(); 3].map(|()| builder.add_block());
        let is_good = all(builder, run.iter().map(|suspect| suspect.is_good));
        builder.branch(is_good, after, claim);

        builder.block = claim;
        let report = self
            .parameters
            .read(builder, Source::FaultReport, Type::Ptr);
        let [one, order, scope] =
            [1, order::RELAXED, scope::DEVICE].map(|bits| builder.constant(Type::I32, bits));
        let flag = builder.offset(report, 8 * Field::Claimed as u64);
        let exchange = Op::Atomic(AtomicOp::Exchange, Space::Global);
        let claimed = builder.op(exchange, &[flag, one, order, scope]);
        let is_first = builder.with_constant(Op::Eq, claimed, 0);
        builder.branch(is_first, fill, after);

        builder.block = fill;
        let store = |builder: &mut Builder, field: Field, lanes: &[Value]| {
            let place = builder.offset(report, 8 * field as u64);
            builder.store(place, lanes, Access::new(Space::Global, 8));
        };
        for (index, &(field, last)) in run[run.len() - 1].fields.iter().enumerate() {
            let first = run.iter().rfold(last, |later, suspect| {
                builder.select(suspect.is_good, later, suspect.fields[index].1)
            });
            store(builder, field, &[first]);
        }
        let ids = [0, 1, 2].map(|axis| {
            let axis = builder.constant(Type::I32, axis);
            builder.op(Op::Query(Query::GlobalId), &[axis])
        });
        store(builder, Field::WorkItem, &ids);
        builder.jump(after, &[]);
        builder.block = after;
    }
}

/// Compares an `int` that indexes an array in 32 bits, and any other offset in 64.
fn is_below(builder: &mut Builder, offset: Value, limit: Value) -> Value {
    if let Some([wide, stride]) = builder.operands_of(offset, Op::Mul)
        && let Some([index]) = builder.operands_of(wide, Op::SExtend)
        && let Some(stride) = builder.as_constant(stride)
        && stride.is_power_of_two()
        && stride < 1 << 16
        && builder.type_of(index) == Type::I32
    {
        let rounded = builder.with_constant(Op::Add, limit, stride - 1);
        let length = builder.with_constant(Op::UDiv, rounded, stride);
        let length = builder.with_constant(Op::UMin, length, 1 << 31);
        let length = builder.resize(length, Type::I32, false);
        return builder.op(Op::ULt, &[index, length]);
    }
    builder.op(Op::ULt, &[offset, limit])
}

fn all(builder: &mut Builder, conditions: impl IntoIterator<Item = Value>) -> Value {
    let always = builder.constant(Type::Bool, 1);
    let conditions = conditions.into_iter();
    conditions.fold(always, |all, next| builder.op(Op::And, &[all, next]))
}
