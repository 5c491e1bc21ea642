//! Guards every access of a checked kernel: one that is out of bounds or misaligned is skipped,
//! and the first is reported.
//!
//! Each pointer is accompanied by its offset in the object that it was derived from. One that was
//! loaded or made from an integer is checked only for alignment, and against null.

use clinker_ir::{
    Access, AtomicOp, Builder, Def, Flow, Function, InstData, Op, ParameterKind, Query, Space,
    Terminator, Type, Value, Values, order, scope,
};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Job, Parameters};
use crate::fault::{Field, object};
use crate::rewrite::{dispatch, rewrite};
use crate::{Known, Source};

/// No valid address is lower.
const NULL_PAGE: u64 = 4096;

/// A pointer's offset, and the size and number of its object: all `i64`.
type Bounds = [Value; 3];

pub fn check_accesses(function: &mut Function, job: Job, parameters: &mut Parameters) {
    let mut checker = Checker {
        job,
        parameters,
        known: FxHashMap::default(),
    };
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
    rewrite(function, |builder, _, inst| {
        if inst.op.space().is_some() {
            return Some(checker.guard(builder, inst));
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

struct Checker<'a, 'b> {
    job: Job<'a>,
    parameters: &'b mut Parameters,
    known: FxHashMap<Value, Bounds>,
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
                [builder.op(Op::Add, &[offset, bytes]), size, object]
            }
            (Op::Select, &[condition, yes, no]) => {
                let [yes, no] = [yes, no].map(|pointer| self.bounds(builder, pointer));
                [0, 1, 2].map(|part| builder.select(condition, yes[part], no[part]))
            }
            (Op::Argument { index, .. }, _) => {
                let [offset, size] = match (
                    self.job.kernel.parameters[index as usize].kind,
                    self.job.variant.arguments[index as usize],
                ) {
                    (ParameterKind::Buffer(_), _) => {
                        [Source::BufferOffset(index), Source::BufferSize(index)]
                            .map(|source| self.parameters.read(builder, source, Type::I64))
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
    fn guard(&mut self, builder: &mut Builder, inst: &InstData) -> Values {
        let size_of = |lanes: &[Value]| builder.type_of(lanes[0]).bytes() * lanes.len() as u32;
        let (bytes, align) = match inst.op {
            Op::Load(access) => (size_of(&inst.results), access.align),
            Op::Store(access) => (size_of(&inst.operands[1..]), access.align),
            _ => (size_of(&inst.operands[1..2]), size_of(&inst.operands[1..2])),
        };
        // A member claims the alignment of its struct, which only an access that wide needs.
        let align = align.min(bytes.next_power_of_two());
        let [offset, size, object] = self.bounds(builder, inst.operands[0]);
        let address = builder.bitcast(inst.operands[0], Type::I64);
        let end = builder.with_constant(Op::Add, offset, bytes.into());
        let excess = builder.with_constant(Op::And, address, u64::from(align) - 1);
        let faults = [
            builder.op(Op::ULe, &[size, offset]),
            builder.op(Op::ULt, &[size, end]),
            builder.with_constant(Op::Ne, excess, 0),
            builder.with_constant(Op::ULt, address, NULL_PAGE),
        ];
        let is_bad = faults[1..]
            .iter()
            .fold(faults[0], |any, &fault| builder.op(Op::Or, &[any, fault]));
        let case = builder.resize(is_bad, Type::I32, false);
        dispatch(builder, case, &[0, 1], |builder, case| {
            if case == 0 {
                return builder.push_like(inst, &inst.operands);
            }
            let constants = [
                (Field::File, inst.location.file),
                (Field::Line, inst.location.line),
                (Field::Writes, (!matches!(inst.op, Op::Load(_))).into()),
                (Field::Bytes, bytes),
                (Field::Alignment, align),
            ];
            let mut fields = vec![
                (Field::Object, object),
                (Field::ObjectSize, size),
                (Field::Offset, offset),
            ];
            fields.extend(
                constants
                    .map(|(field, number)| (field, builder.constant(Type::I64, number.into()))),
            );
            self.report(builder, &fields);
            let types: Vec<Type> = inst
                .results
                .iter()
                .map(|&result| builder.type_of(result))
                .collect();
            types
                .into_iter()
                .map(|ty| builder.constant(ty, 0))
                .collect()
        })
    }

    /// Builds code that fills the report unless another work-item has claimed it.
    fn report(&mut self, builder: &mut Builder, fields: &[(Field, Value)]) {
        let report = self
            .parameters
            .read(builder, Source::FaultReport, Type::Ptr);
        let [one, order, scope] =
            [1, order::RELAXED, scope::DEVICE].map(|bits| builder.constant(Type::I32, bits));
        let claim = builder.offset(report, 8 * Field::Claimed as u64);
        let claimed = builder.op(
            Op::Atomic(AtomicOp::Exchange, Space::Global),
            &[claim, one, order, scope],
        );
        let (fill, after) = (builder.add_block(), builder.add_block());
        let is_first = builder.with_constant(Op::Eq, claimed, 0);
        builder.branch(is_first, fill, after);

        builder.block = fill;
        let ids = [0, 1, 2].map(|axis| {
            let axis = builder.constant(Type::I32, axis);
            builder.op(Op::Query(Query::GlobalId), &[axis])
        });
        let single = fields
            .iter()
            .map(|(field, value)| (*field, std::slice::from_ref(value)));
        for (field, lanes) in single.chain([(Field::WorkItem, &ids[..])]) {
            let place = builder.offset(report, 8 * field as u64);
            builder.store(place, lanes, Access::new(Space::Global, 8));
        }
        builder.terminate(Terminator::Jump(after.into()));
        builder.block = after;
    }
}
