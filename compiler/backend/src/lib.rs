//! Writes lowered IR as Vulkan SPIR-V. Every decision about the code has been made by then.

#![forbid(unsafe_code)]

mod arithmetic;
mod control;
mod images;
mod memory;
mod module;
mod synchronization;

use clinker_ir::{Def, Function, InstData, Op, Target, Type, Value};
use clinker_passes::Lowered;
use cranelift_entity::SecondaryMap;
use rspirv::spirv::{self, Capability, ExecutionMode, Word};
use rustc_hash::FxHashMap;

use module::Module;
use synchronization::Sharing;

/// The words of a module whose entry point is `main`.
pub fn emit(lowered: &Lowered, target: &Target) -> Vec<u32> {
    let mut writer = Writer {
        module: Module::new(target),
        function: &lowered.function,
        sharing: Sharing::new(&lowered.function),
        lowered,
        target,
        ids: SecondaryMap::new(),
        variables: FxHashMap::default(),
    };
    writer.blocks();
    writer
        .module
        .execution_mode(ExecutionMode::LocalSize, &lowered.local_size);
    writer.float_modes();
    writer.module.finish()
}

/// What a variable of the module is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Variable {
    Input(clinker_ir::BuiltIn),
    PushConstants,
    /// A slot, as an array of a SPIR-V type.
    Array(Value, Word),
    Image(usize),
}

struct Writer<'a> {
    module: Module,
    lowered: &'a Lowered,
    function: &'a Function,
    target: &'a Target,
    sharing: Sharing,
    /// Zero until a value is first named.
    ids: SecondaryMap<Value, Word>,
    variables: FxHashMap<Variable, Word>,
}

impl Writer<'_> {
    fn id(&mut self, value: Value) -> Word {
        if self.ids[value] == 0 {
            let ty = self.function.type_of(value);
            self.ids[value] = match self.function.def(value) {
                Def::Constant(bits) => self.module.constant(ty, bits),
                Def::Undefined => {
                    let ty = self.module.scalar(ty);
                    self.module.declare_value(spirv::Op::Undef, ty, &[])
                }
                _ => self.module.new_id(),
            };
        }
        self.ids[value]
    }

    /// Writes the instruction that gives a value.
    fn define(&mut self, value: Value, op: spirv::Op, operands: &[Word]) -> Word {
        let (ty, id) = (
            self.module.scalar(self.function.type_of(value)),
            self.id(value),
        );
        self.module.code.push(op, &[&[ty, id], operands]);
        id
    }

    /// Gives each of several values a component of a vector.
    fn define_components(&mut self, values: &[Value], vector: Word) {
        for (index, &value) in (0..).zip(values) {
            self.define(value, spirv::Op::CompositeExtract, &[vector, index]);
        }
    }

    /// The values as one vector, or the only one itself.
    fn vector(&mut self, values: &[Value]) -> Word {
        let components: smallvec::SmallVec<[Word; 4]> =
            values.iter().map(|&value| self.id(value)).collect();
        if let [only] = components[..] {
            return only;
        }
        let ty = self
            .module
            .lanes(self.function.type_of(values[0]), values.len());
        self.module
            .compute(spirv::Op::CompositeConstruct, ty, &components)
    }

    /// The variable for a purpose, which `declare` makes the first time.
    fn variable(&mut self, purpose: Variable, declare: impl FnOnce(&mut Module) -> Word) -> Word {
        *self
            .variables
            .entry(purpose)
            .or_insert_with(|| declare(&mut self.module))
    }

    fn instruction(&mut self, inst: &InstData) {
        match inst.op {
            // A pointer's type depends on the access, so that writes it.
            _ if inst
                .results
                .first()
                .is_some_and(|&result| self.function.type_of(result) == Type::Ptr) => {}
            Op::Load(access) => self.load(inst, access),
            Op::Store(access) => self.store(inst, access),
            Op::LoadNarrow(access, ty) => self.load_narrow(inst, access, ty),
            Op::StoreNarrow(access, ty) => self.store_narrow(inst, access, ty),
            Op::Input(input, component) => self.input(inst.results[0], input, component),
            Op::PushConstant(offset) => self.push_constant(inst.results[0], offset),
            Op::Atomic(atomic, space) => self.atomic(inst, atomic, space),
            Op::Fence => self.fence(inst),
            Op::Barrier | Op::SubGroupBarrier => self.barrier(inst),
            Op::SubGroupShuffle => self.shuffle(inst),
            Op::SubGroupBallot => self.ballot(inst),
            Op::ImageRead | Op::ConstantImageRead => self.image_read(inst),
            Op::ImageWrite => self.image_write(inst),
            _ => self.arithmetic(inst),
        }
    }

    /// Asks for as much of IEEE 754 as the device offers, for the float types in use.
    fn float_modes(&mut self) {
        for ty in [Type::F16, Type::F32, Type::F64].into_iter() {
            let support = self.target.float(ty);
            let modes = [
                (
                    support.preserve_specials,
                    Capability::SignedZeroInfNanPreserve,
                    ExecutionMode::SignedZeroInfNanPreserve,
                ),
                (
                    support.round_to_even,
                    Capability::RoundingModeRTE,
                    ExecutionMode::RoundingModeRTE,
                ),
                (
                    support.preserve_denormals,
                    Capability::DenormPreserve,
                    ExecutionMode::DenormPreserve,
                ),
            ];
            for (offered, capability, mode) in modes {
                if offered && self.module.has_scalar(ty) {
                    self.module.require(capability);
                    self.module.execution_mode(mode, &[ty.bits()]);
                }
            }
        }
    }
}
