//! The sections of a SPIR-V module, with its types and constants interned.

use std::collections::BTreeSet;

use clinker_ir::{Target, Type};
use rspirv::spirv::{
    self, AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass, Word,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The id of the GLSL.std.450 instruction set.
pub const GLSL: Word = 1;
const MAIN: Word = 2;

/// The extension behind a capability, and the minor version of SPIR-V that no longer needs it.
const EXTENSIONS: [(Capability, &str, u8); 10] = [
    (
        Capability::PhysicalStorageBufferAddresses,
        "SPV_KHR_physical_storage_buffer",
        5,
    ),
    (
        Capability::VulkanMemoryModel,
        "SPV_KHR_vulkan_memory_model",
        5,
    ),
    (
        Capability::StorageBuffer8BitAccess,
        "SPV_KHR_8bit_storage",
        5,
    ),
    (
        Capability::SignedZeroInfNanPreserve,
        "SPV_KHR_float_controls",
        4,
    ),
    (Capability::RoundingModeRTE, "SPV_KHR_float_controls", 4),
    (Capability::DenormPreserve, "SPV_KHR_float_controls", 4),
    (Capability::DotProduct, "SPV_KHR_integer_dot_product", 6),
    (
        Capability::WorkgroupMemoryExplicitLayoutKHR,
        "SPV_KHR_workgroup_memory_explicit_layout",
        u8::MAX,
    ),
    (
        Capability::AtomicFloat32AddEXT,
        "SPV_EXT_shader_atomic_float_add",
        u8::MAX,
    ),
    (
        Capability::AtomicFloat64AddEXT,
        "SPV_EXT_shader_atomic_float_add",
        u8::MAX,
    ),
];

#[derive(Default)]
pub struct Section(Vec<Word>);

impl Section {
    /// Appends an instruction whose operands come in several pieces.
    pub fn push(&mut self, op: Op, operands: &[&[Word]]) {
        let length = 1 + operands.iter().map(|piece| piece.len()).sum::<usize>();
        assert!(
            length <= u16::MAX.into(),
            "{op:?} has more operands than SPIR-V can hold"
        );
        self.0.push((length as Word) << 16 | op as Word);
        operands
            .iter()
            .for_each(|piece| self.0.extend_from_slice(piece));
    }
}

fn string(text: &str) -> Vec<Word> {
    let byte = |index| *text.as_bytes().get(index).unwrap_or(&0);
    (0..=text.len() / 4)
        .map(|word| Word::from_le_bytes(std::array::from_fn(|index| byte(word * 4 + index))))
        .collect()
}

pub struct Module {
    pub minor_version: u8,
    memory_model: bool,
    next_id: Word,
    capabilities: BTreeSet<Capability>,
    interface: Vec<Word>,
    modes: Section,
    annotations: Section,
    declarations: Section,
    interned: FxHashMap<(Op, SmallVec<[Word; 4]>), Word>,
    /// By the discriminant of the type; zero until it is declared.
    scalars: [Word; Type::Ptr as usize],
    /// The variables of `main`, and its code from after those on.
    locals: Section,
    pub code: Section,
}

impl Module {
    pub fn new(target: &Target) -> Self {
        let mut capabilities = BTreeSet::from([
            Capability::Shader,
            Capability::PhysicalStorageBufferAddresses,
        ]);
        capabilities.extend(target.memory_model.then_some(Capability::VulkanMemoryModel));
        Self {
            minor_version: target.spirv_minor_version.min(5),
            memory_model: target.memory_model,
            next_id: MAIN + 1,
            capabilities,
            interface: Vec::new(),
            modes: Section::default(),
            annotations: Section::default(),
            declarations: Section::default(),
            interned: FxHashMap::default(),
            scalars: Default::default(),
            locals: Section::default(),
            code: Section::default(),
        }
    }

    pub fn new_id(&mut self) -> Word {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability);
    }

    pub fn execution_mode(&mut self, mode: ExecutionMode, operands: &[Word]) {
        self.modes
            .push(Op::ExecutionMode, &[&[MAIN, mode as Word], operands]);
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operands: &[Word]) {
        self.annotations
            .push(Op::Decorate, &[&[id, decoration as Word], operands]);
    }

    /// Writes an instruction of `main` that has a result.
    pub fn compute(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.new_id();
        self.code.push(op, &[&[ty, id], operands]);
        id
    }

    /// The id for a key, and whether it is new.
    fn intern(&mut self, op: Op, key: &[&[Word]]) -> (Word, bool) {
        let key = key.iter().copied().flatten().copied().collect();
        let id = *self.interned.entry((op, key)).or_insert(self.next_id);
        let is_new = id == self.next_id;
        self.next_id += Word::from(is_new);
        (id, is_new)
    }

    /// A type that has no decorations.
    pub fn declare_type(&mut self, op: Op, operands: &[Word]) -> Word {
        let (id, is_new) = self.intern(op, &[operands]);
        if is_new {
            self.declarations.push(op, &[&[id], operands]);
        }
        id
    }

    pub fn declare_value(&mut self, op: Op, ty: Word, operands: &[Word]) -> Word {
        let (id, is_new) = self.intern(op, &[&[ty], operands]);
        if is_new {
            self.declarations.push(op, &[&[ty, id], operands]);
        }
        id
    }

    pub fn has_scalar(&self, ty: Type) -> bool {
        self.scalars[ty as usize] != 0
    }

    /// Integers are unsigned. The narrow ones get their capabilities from the accesses.
    pub fn scalar(&mut self, ty: Type) -> Word {
        if !self.has_scalar(ty) {
            match ty {
                Type::I64 => self.require(Capability::Int64),
                Type::F16 => self.require(Capability::Float16),
                Type::F64 => self.require(Capability::Float64),
                _ => {}
            }
            self.scalars[ty as usize] = match ty {
                Type::Bool => self.declare_type(Op::TypeBool, &[]),
                _ if ty.is_float() => self.declare_type(Op::TypeFloat, &[ty.bits()]),
                _ => self.declare_type(Op::TypeInt, &[ty.bits(), 0]),
            };
        }
        self.scalars[ty as usize]
    }

    /// A vector type, or the scalar type for one lane.
    pub fn lanes(&mut self, ty: Type, count: usize) -> Word {
        let scalar = self.scalar(ty);
        if count == 1 {
            scalar
        } else {
            self.declare_type(Op::TypeVector, &[scalar, count as Word])
        }
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare_type(Op::TypePointer, &[class as Word, pointee])
    }

    /// An array type, with an explicit layout if it has a stride.
    pub fn array(&mut self, element: Word, length: u32, stride: Option<u32>) -> Word {
        let length = self.word(length.max(1));
        let (id, is_new) = self.intern(Op::TypeArray, &[&[element, length], stride.as_slice()]);
        if is_new {
            self.declarations
                .push(Op::TypeArray, &[&[id, element, length]]);
            stride
                .into_iter()
                .for_each(|stride| self.decorate(id, Decoration::ArrayStride, &[stride]));
        }
        id
    }

    /// The type of a block with one member, which may have a decoration.
    pub fn block(&mut self, member: Word, decoration: Option<Decoration>) -> Word {
        let decoration = decoration.map(|decoration| decoration as Word);
        let (id, is_new) = self.intern(Op::TypeStruct, &[&[member, 0], decoration.as_slice()]);
        if is_new {
            self.declarations.push(Op::TypeStruct, &[&[id, member]]);
            self.decorate(id, Decoration::Block, &[]);
            self.annotations.push(
                Op::MemberDecorate,
                &[&[id, 0, Decoration::Offset as Word, 0]],
            );
            if let Some(decoration) = decoration {
                self.annotations
                    .push(Op::MemberDecorate, &[&[id, 0, decoration]]);
            }
        }
        id
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let words = [bits as Word, (bits >> 32) as Word];
        let (op, words) = match ty {
            Type::Bool if bits == 0 => (Op::ConstantFalse, &words[..0]),
            Type::Bool => (Op::ConstantTrue, &words[..0]),
            _ => (Op::Constant, &words[..ty.bits().div_ceil(32) as usize]),
        };
        let ty = self.scalar(ty);
        self.declare_value(op, ty, words)
    }

    /// A 32-bit constant.
    pub fn word(&mut self, value: Word) -> Word {
        self.constant(Type::I32, value.into())
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Word) -> Word {
        let (ty, id) = (self.pointer(class, pointee), self.new_id());
        if class == StorageClass::Function {
            self.locals.push(Op::Variable, &[&[ty, id, class as Word]]);
        } else {
            self.declarations
                .push(Op::Variable, &[&[ty, id, class as Word]]);
            self.interface
                .extend((class == StorageClass::Input || self.minor_version >= 4).then_some(id));
        }
        id
    }

    pub fn finish(mut self) -> Vec<Word> {
        let void = self.declare_type(Op::TypeVoid, &[]);
        let signature = self.declare_type(Op::TypeFunction, &[void]);
        let start = self.new_id();
        let version = 1 << 16 | Word::from(self.minor_version) << 8;
        let mut words = Section(vec![spirv::MAGIC_NUMBER, version, 0, self.next_id, 0]);
        for &capability in &self.capabilities {
            words.push(Op::Capability, &[&[capability as Word]]);
        }
        let needed = EXTENSIONS.iter().filter(|(capability, _, core)| {
            self.capabilities.contains(capability) && self.minor_version < *core
        });
        for name in needed.map(|extension| extension.1).collect::<BTreeSet<_>>() {
            words.push(Op::Extension, &[&string(name)]);
        }
        words.push(Op::ExtInstImport, &[&[GLSL], &string("GLSL.std.450")]);
        let model = if self.memory_model {
            MemoryModel::Vulkan
        } else {
            MemoryModel::GLSL450
        };
        words.push(
            Op::MemoryModel,
            &[&[
                AddressingModel::PhysicalStorageBuffer64 as Word,
                model as Word,
            ]],
        );
        words.push(
            Op::EntryPoint,
            &[
                &[ExecutionModel::GLCompute as Word, MAIN],
                &string("main"),
                &self.interface,
            ],
        );
        words
            .0
            .extend([self.modes.0, self.annotations.0, self.declarations.0].concat());
        words.push(Op::Function, &[&[void, MAIN, 0, signature]]);
        words.push(Op::Label, &[&[start]]);
        words.0.extend(self.locals.0);
        words.0.extend(self.code.0);
        words.push(Op::FunctionEnd, &[]);
        words.0
    }
}
