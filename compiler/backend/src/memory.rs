//! Loads and stores, and the variables behind them.

use clinker_ir::{Access, BuiltIn, Def, InstData, Space, Type, Value, scope};
use rspirv::spirv::{self, Capability, Decoration, MemoryAccess, Op, StorageClass, Word};
use smallvec::{SmallVec, smallvec};

use crate::{Variable, Writer};

fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Private => StorageClass::Function,
        Space::Local => StorageClass::Workgroup,
        _ => StorageClass::PhysicalStorageBuffer,
    }
}

impl Writer<'_> {
    pub(crate) fn load(&mut self, inst: &InstData, access: Access) {
        let (ty, lanes) = (self.function.type_of(inst.results[0]), inst.results.len());
        let operands = self.access_operands(inst.operands[0], access, ty, lanes, None);
        if let [only] = inst.results[..] {
            self.define(only, Op::Load, &operands);
        } else {
            let vector_type = self.module.lanes(ty, lanes);
            let vector = self.module.compute(Op::Load, vector_type, &operands);
            self.define_components(&inst.results, vector);
        }
    }

    pub(crate) fn store(&mut self, inst: &InstData, access: Access) {
        let lanes = &inst.operands[1..];
        let (ty, value) = (self.function.type_of(lanes[0]), self.vector(lanes));
        let operands = self.access_operands(inst.operands[0], access, ty, lanes.len(), Some(value));
        self.module.code.push(Op::Store, &[&operands]);
    }

    pub(crate) fn load_narrow(&mut self, inst: &InstData, access: Access, ty: Type) {
        let narrow = self.narrow_type(ty, access.space);
        let operands = self.access_operands(inst.operands[0], access, ty, 1, None);
        let value = self.module.compute(Op::Load, narrow, &operands);
        self.define(inst.results[0], Op::UConvert, &[value]);
    }

    pub(crate) fn store_narrow(&mut self, inst: &InstData, access: Access, ty: Type) {
        let (narrow, word) = (
            self.narrow_type(ty, access.space),
            self.id(inst.operands[1]),
        );
        let value = self.module.compute(Op::UConvert, narrow, &[word]);
        let operands = self.access_operands(inst.operands[0], access, ty, 1, Some(value));
        self.module.code.push(Op::Store, &[&operands]);
    }

    fn narrow_type(&mut self, ty: Type, space: Space) -> Word {
        use Capability::*;
        let [buffer, arithmetic, view] = match ty {
            Type::I8 => [
                StorageBuffer8BitAccess,
                Int8,
                WorkgroupMemoryExplicitLayout8BitAccessKHR,
            ],
            _ => [
                StorageBuffer16BitAccess,
                Int16,
                WorkgroupMemoryExplicitLayout16BitAccessKHR,
            ],
        };
        self.module
            .require(if matches!(space, Space::Global | Space::Constant) {
                buffer
            } else {
                arithmetic
            });
        if space == Space::Local && self.lowered.local_views {
            self.module.require(view);
        }
        self.module.scalar(ty)
    }

    /// The operands of a load, or of the store of a value.
    fn access_operands(
        &mut self,
        pointer: Value,
        access: Access,
        ty: Type,
        lanes: usize,
        stored: Option<Word>,
    ) -> SmallVec<[Word; 5]> {
        let mut operands = smallvec![self.pointer(pointer, access, ty, lanes)];
        operands.extend(stored);
        let is_physical = storage_class(access.space) == StorageClass::PhysicalStorageBuffer;
        let is_shared =
            matches!(access.space, Space::Global | Space::Local) && self.target.memory_model;
        // Programs use volatile accesses to see other work-items' stores without a fence.
        let is_coherent = is_shared && access.volatile;
        let mut flags = MemoryAccess::NONE;
        flags.set(
            MemoryAccess::VOLATILE,
            access.volatile && access.space != Space::Private,
        );
        flags.set(MemoryAccess::ALIGNED, is_physical);
        flags.set(
            MemoryAccess::NON_PRIVATE_POINTER,
            is_coherent || is_shared && (self.sharing.buffers || !is_physical),
        );
        flags.set(
            MemoryAccess::MAKE_POINTER_AVAILABLE,
            is_coherent && stored.is_some(),
        );
        flags.set(
            MemoryAccess::MAKE_POINTER_VISIBLE,
            is_coherent && stored.is_none(),
        );
        operands.push(flags.bits());
        operands.extend(is_physical.then_some(access.align.min(16)));
        if is_coherent {
            operands.push(self.scope(if is_physical {
                scope::DEVICE
            } else {
                scope::WORK_GROUP
            }));
        }
        operands
    }

    /// Writes a pointer to lanes of a type.
    pub(crate) fn pointer(
        &mut self,
        pointer: Value,
        access: Access,
        ty: Type,
        lanes: usize,
    ) -> Word {
        let class = storage_class(access.space);
        let pointee = self.module.lanes(ty, lanes);
        let zero = self.module.word(0);
        let chain: SmallVec<[Word; 3]> =
            match self.function.operands_of(pointer, clinker_ir::Op::Element) {
                Some([slot, index]) => {
                    let is_view = access.space == Space::Local && self.lowered.local_views;
                    let array =
                        self.array(slot, class, pointee, ty.bytes() * lanes as u32, is_view);
                    [array]
                        .into_iter()
                        .chain(is_view.then_some(zero))
                        .chain([self.id(index)])
                        .collect()
                }
                None => smallvec![self.block_at(pointer, access, pointee), zero],
            };
        let pointer_type = self.module.pointer(class, pointee);
        self.module.compute(Op::AccessChain, pointer_type, &chain)
    }

    fn array(
        &mut self,
        slot: Value,
        class: StorageClass,
        element: Word,
        stride: u32,
        is_view: bool,
    ) -> Word {
        let Def::Slot(data) = self.function.def(slot) else {
            unreachable!("elements are in slots")
        };
        let length =
            u32::try_from(self.function.slots[data].size / u64::from(stride)).unwrap_or(u32::MAX);
        self.variable(Variable::Array(slot, element), |module| {
            let array = module.array(element, length, is_view.then_some(stride));
            if !is_view {
                return module.variable(class, array);
            }
            module.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
            let block = module.block(array, None);
            let variable = module.variable(class, block);
            module.decorate(variable, Decoration::Aliased, &[]);
            variable
        })
    }

    /// Writes a pointer to a block at a device address: the form that drivers know from GLSL.
    fn block_at(&mut self, pointer: Value, access: Access, member: Word) -> Word {
        let decoration = match access.space {
            Space::Constant => Some(Decoration::NonWritable),
            _ if self.target.memory_model => None,
            _ => (access.volatile || self.sharing.buffers).then_some(Decoration::Coherent),
        };
        let block = self.module.block(member, decoration);
        let ty = self
            .module
            .pointer(StorageClass::PhysicalStorageBuffer, block);
        let function = self.function;
        let (op, address) = match function
            .producer(pointer)
            .map(|producer| &producer.operands[..])
        {
            Some(&[address]) => (Op::ConvertUToPtr, self.id(address)),
            Some(halves) => (Op::Bitcast, self.vector(halves)),
            None => {
                let bits = function.as_constant(pointer).unwrap_or(0);
                let halves = [bits, bits >> 32].map(|half| self.module.word(half as Word));
                let pair = self.module.lanes(Type::I32, 2);
                (
                    Op::Bitcast,
                    self.module
                        .declare_value(Op::ConstantComposite, pair, &halves),
                )
            }
        };
        self.module.compute(op, ty, &[address])
    }

    pub(crate) fn input(&mut self, result: Value, input: BuiltIn, component: u32) {
        let (built_in, lanes) = match input {
            BuiltIn::LocalInvocationId => (spirv::BuiltIn::LocalInvocationId, 3),
            BuiltIn::WorkgroupId => (spirv::BuiltIn::WorkgroupId, 3),
            BuiltIn::SubgroupId => (spirv::BuiltIn::SubgroupId, 1),
            BuiltIn::SubgroupLocalInvocationId => (spirv::BuiltIn::SubgroupLocalInvocationId, 1),
        };
        let ty = self.module.lanes(Type::I32, lanes);
        let variable = self.variable(Variable::Input(input), |module| {
            let variable = module.variable(StorageClass::Input, ty);
            module.decorate(variable, Decoration::BuiltIn, &[built_in as Word]);
            variable
        });
        if lanes == 1 {
            self.module.require(Capability::GroupNonUniform);
            self.define(result, Op::Load, &[variable]);
        } else {
            let vector = self.module.compute(Op::Load, ty, &[variable]);
            self.define(result, Op::CompositeExtract, &[vector, component]);
        }
    }

    pub(crate) fn push_constant(&mut self, result: Value, offset: u32) {
        let (word, length) = (
            self.module.scalar(Type::I32),
            self.lowered.layout.push_bytes / 4,
        );
        let variable = self.variable(Variable::PushConstants, |module| {
            let words = module.array(word, length, Some(4));
            let block = module.block(words, None);
            module.variable(StorageClass::PushConstant, block)
        });
        let chain = [variable, self.module.word(0), self.module.word(offset / 4)];
        let ty = self.module.pointer(StorageClass::PushConstant, word);
        let pointer = self.module.compute(Op::AccessChain, ty, &chain);
        self.define(result, Op::Load, &[pointer]);
    }
}
