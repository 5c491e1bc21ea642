//! Atomics, fences, barriers and sub-group operations.

use clinker_ir::{Access, AtomicOp, Function, InstData, Space, Type, Value, fence, order, scope};
use rspirv::spirv::{Capability, MemorySemantics, Op, Scope, Word};

use crate::Writer;

/// Which memory a kernel orders between work-items, so that its accesses must not stay private.
pub struct Sharing {
    pub buffers: bool,
    pub images: bool,
}

/// A flags operand that is not constant names all memory.
fn fence_flags(function: &Function, flags: Value) -> u64 {
    function.as_constant(flags).unwrap_or(u64::MAX)
}

fn memory_order(function: &Function, order: Value) -> u64 {
    function.as_constant(order).unwrap_or(order::SEQUENTIAL)
}

impl Sharing {
    pub fn new(function: &Function) -> Self {
        use clinker_ir::Op::{Atomic, Barrier, Fence, SubGroupBarrier};
        let flags =
            function
                .instructions()
                .fold(0, |flags, inst| match (inst.op, &inst.operands[..]) {
                    (Fence | Barrier | SubGroupBarrier, &[own, ..]) => {
                        flags | fence_flags(function, own)
                    }
                    (Atomic(..), &[.., order, _])
                        if memory_order(function, order) != order::RELAXED =>
                    {
                        flags | fence::GLOBAL
                    }
                    _ => flags,
                });
        Self {
            buffers: flags & fence::GLOBAL != 0,
            images: flags & fence::IMAGE != 0,
        }
    }
}

impl Writer<'_> {
    /// The id of the narrowest memory scope that Vulkan allows and that includes OpenCL's.
    pub(crate) fn scope(&mut self, scope: u64) -> Word {
        let scope = match scope {
            scope::WORK_ITEM | scope::SUB_GROUP | scope::WORK_GROUP => Scope::Workgroup,
            _ if self.target.memory_model => Scope::QueueFamily,
            _ => Scope::Device,
        };
        self.module.word(scope as Word)
    }

    /// The scope of an operand, for an operation on the memory in `flags`.
    fn scope_operand(&mut self, scope: Value, flags: u64) -> Word {
        let scope = self.function.as_constant(scope).unwrap_or(scope::DEVICE);
        self.scope(if flags & !fence::LOCAL == 0 {
            scope::WORK_GROUP
        } else {
            scope
        })
    }

    fn semantics(&mut self, flags: u64, acquires: bool, releases: bool) -> Word {
        let mut semantics = match (acquires, releases) {
            (false, false) => return self.module.word(0),
            (true, false) => MemorySemantics::ACQUIRE,
            (false, true) => MemorySemantics::RELEASE,
            (true, true) => MemorySemantics::ACQUIRE_RELEASE,
        };
        // Local memory always, which is free and which programs expect from other drivers.
        semantics |= MemorySemantics::WORKGROUP_MEMORY;
        semantics.set(MemorySemantics::UNIFORM_MEMORY, flags & fence::GLOBAL != 0);
        semantics.set(MemorySemantics::IMAGE_MEMORY, flags & fence::IMAGE != 0);
        semantics.set(
            MemorySemantics::MAKE_VISIBLE,
            acquires && self.target.memory_model,
        );
        semantics.set(
            MemorySemantics::MAKE_AVAILABLE,
            releases && self.target.memory_model,
        );
        self.module.word(semantics.bits())
    }

    pub(crate) fn fence(&mut self, inst: &InstData) {
        let flags = fence_flags(self.function, inst.operands[0]);
        let order = memory_order(self.function, inst.operands[1]);
        if order != order::RELAXED {
            let scope = self.scope_operand(inst.operands[2], flags);
            let semantics = self.semantics(flags, order != order::RELEASE, order != order::ACQUIRE);
            self.module
                .code
                .push(Op::MemoryBarrier, &[&[scope, semantics]]);
        }
    }

    pub(crate) fn barrier(&mut self, inst: &InstData) {
        let flags = fence_flags(self.function, inst.operands[0]);
        let execution = if inst.op == clinker_ir::Op::Barrier {
            Scope::Workgroup
        } else {
            Scope::Subgroup
        };
        let operands = [
            self.module.word(execution as Word),
            self.scope_operand(inst.operands[1], flags),
            self.semantics(flags, true, true),
        ];
        self.module.code.push(Op::ControlBarrier, &[&operands]);
    }

    pub(crate) fn atomic(&mut self, inst: &InstData, atomic: AtomicOp, space: Space) {
        let &[pointer, ref values @ .., order, scope] = &inst.operands[..] else {
            unreachable!("the IR is verified")
        };
        let ty = self.function.type_of(values[0]);
        let order = memory_order(self.function, order);
        let is_local_alone = space == Space::Local && order == order::RELAXED;
        let scope = self.scope_operand(
            scope,
            if is_local_alone {
                fence::LOCAL
            } else {
                fence::GLOBAL
            },
        );
        if order == order::SEQUENTIAL {
            // Vulkan has no stronger order than acquire and release.
            let semantics = self.semantics(fence::GLOBAL, true, true);
            self.module
                .code
                .push(Op::MemoryBarrier, &[&[scope, semantics]]);
        }
        let acquires =
            !matches!(order, order::RELAXED | order::RELEASE) && atomic != AtomicOp::Store;
        let releases =
            !matches!(order, order::RELAXED | order::ACQUIRE) && atomic != AtomicOp::Load;
        let pointer = self.pointer(pointer, Access::new(space, ty.bytes()), ty, 1);
        let mut operands = vec![
            pointer,
            scope,
            self.semantics(fence::GLOBAL, acquires, releases),
        ];
        match atomic {
            AtomicOp::Load => {}
            AtomicOp::CompareExchange => operands.extend([
                self.semantics(fence::GLOBAL, acquires, false),
                self.id(values[1]),
                self.id(values[0]),
            ]),
            _ => operands.push(self.id(values[0])),
        }
        match ty {
            Type::I64 => self.module.require(Capability::Int64Atomics),
            Type::F32 => self.module.require(Capability::AtomicFloat32AddEXT),
            Type::F64 => self.module.require(Capability::AtomicFloat64AddEXT),
            _ => {}
        }
        let op = match atomic {
            AtomicOp::Store => return self.module.code.push(Op::AtomicStore, &[&operands]),
            AtomicOp::Load => Op::AtomicLoad,
            AtomicOp::Exchange => Op::AtomicExchange,
            AtomicOp::CompareExchange => Op::AtomicCompareExchange,
            AtomicOp::Add => Op::AtomicIAdd,
            AtomicOp::And => Op::AtomicAnd,
            AtomicOp::Or => Op::AtomicOr,
            AtomicOp::Xor => Op::AtomicXor,
            AtomicOp::UMin => Op::AtomicUMin,
            AtomicOp::UMax => Op::AtomicUMax,
            AtomicOp::SMin => Op::AtomicSMin,
            AtomicOp::SMax => Op::AtomicSMax,
            AtomicOp::FAdd => Op::AtomicFAddEXT,
        };
        self.define(inst.results[0], op, &operands);
    }

    pub(crate) fn shuffle(&mut self, inst: &InstData) {
        self.module.require(Capability::GroupNonUniformShuffle);
        let operands = [
            self.module.word(Scope::Subgroup as Word),
            self.id(inst.operands[0]),
            self.id(inst.operands[1]),
        ];
        self.define(inst.results[0], Op::GroupNonUniformShuffle, &operands);
    }

    pub(crate) fn ballot(&mut self, inst: &InstData) {
        self.module.require(Capability::GroupNonUniformBallot);
        let vote = self.id(inst.operands[0]);
        let module = &mut self.module;
        let (truth, mask, zero) = (
            module.scalar(Type::Bool),
            module.lanes(Type::I32, 4),
            module.word(0),
        );
        let operands = [
            module.word(Scope::Subgroup as Word),
            module.compute(Op::INotEqual, truth, &[vote, zero]),
        ];
        let ballot = module.compute(Op::GroupNonUniformBallot, mask, &operands);
        self.define_components(&inst.results, ballot);
    }
}
