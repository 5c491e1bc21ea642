//! Lays out private and local objects in arenas: arrays that Vulkan can index.
//!
//! An arena holds the objects of one space that one class of pointers can reach. Its elements
//! have the type of its accesses where those agree, and are integers where they do not.

use std::collections::BTreeMap;

use clinker_ir::{Function, InstData, Op, Space, Target, Type, Value};

use super::origins::{Class, Origins};
use crate::Layout;

/// The top byte of a local address. No device address has it, nor that of a private one.
pub const LOCAL_TAG: u64 = 0x10;
pub const PRIVATE_TAG: u64 = 0x20;
pub const TAG_SHIFT: u64 = 56;
/// High enough to stay out of the low word when an address is divided by the size of an element.
const NUMBER_SHIFT: u64 = 36;

/// Where an arena's bytes are.
#[derive(Clone, Copy)]
pub enum Storage {
    /// In a slot with elements of one type.
    Array { slot: Value, element: Type },
    /// In the slot for all local memory, which can be viewed as an array of any type.
    Views { slot: Value },
    /// At an offset in the work-item's part of the scratch buffer.
    Scratch { offset: u64 },
}

pub struct Arena {
    /// What the addresses in the arena have above their low word, which is an offset in storage.
    pub base: u64,
    pub storage: Storage,
}

pub struct Arenas {
    pub arenas: BTreeMap<(Class, Space), Arena>,
    /// Each object's address, as a value and as a number.
    pub addresses: Vec<(Value, u64)>,
    pub local_views: bool,
}

/// What an arena must hold and allow.
#[derive(Default)]
struct Needs {
    objects: Vec<(Value, u64)>,
    size: u64,
    align: u64,
    /// The type of each access's lanes, or the narrower integer that its alignment allows.
    types: Vec<Type>,
    narrowest_store: Option<u32>,
    vectors: bool,
    atomics: bool,
}

impl Needs {
    fn add_access(&mut self, function: &Function, inst: &InstData, target: &Target) {
        let (lanes, align) = match inst.op {
            Op::Load(access) => (&inst.results[..], access.align),
            Op::Store(access) => (&inst.operands[1..], access.align),
            _ => (&inst.operands[1..2], 8),
        };
        let ty = storable(function.type_of(lanes[0]), target);
        let ty = if align < ty.bytes() {
            Type::integer(align)
        } else {
            ty
        };
        if !self.types.contains(&ty) {
            self.types.push(ty);
        }
        if matches!(inst.op, Op::Store(_)) {
            self.narrowest_store = Some(
                self.narrowest_store
                    .map_or(ty.bytes(), |bytes| bytes.min(ty.bytes())),
            );
        }
        self.vectors |= lanes.len() > 1 && align > ty.bytes();
        self.atomics |= matches!(inst.op, Op::Atomic(..));
    }

    fn element(&self, space: Space, target: &Target) -> Type {
        let is_native = |ty: Type| match ty {
            Type::I8 => target.int8,
            Type::I16 => target.int16,
            _ => true,
        };
        // Work-items that share a word would need atomics to store to their parts of it.
        let shared_part = self
            .narrowest_store
            .filter(|&bytes| bytes < 4 && space == Space::Local && !self.atomics);
        let narrowest = self.types.iter().map(|ty| ty.bytes()).min().unwrap_or(4);
        match self.types[..] {
            [only] if is_native(only) => only,
            _ if shared_part.is_some() && is_native(Type::integer(narrowest)) => {
                Type::integer(narrowest)
            }
            _ => Type::I32,
        }
    }
}

/// The type in which a target moves values of a type to and from memory.
pub fn storable(ty: Type, target: &Target) -> Type {
    match ty {
        Type::F16 => Type::I16,
        Type::F64 if target.float64.native => ty,
        Type::F64 | Type::I64 | Type::Ptr if target.int64 => Type::I64,
        Type::F64 | Type::I64 | Type::Ptr => Type::I32,
        _ => ty,
    }
}

impl Arenas {
    /// Every access must name the one space that it touches.
    pub fn new(
        function: &mut Function,
        origins: &Origins,
        target: &Target,
        layout: &mut Layout,
    ) -> Self {
        let needs = gather_needs(function, origins, target);
        let locals = || {
            needs
                .iter()
                .filter(|(key, _)| key.1 == Space::Local)
                .map(|(_, needs)| needs)
        };
        let local_views = target.explicit_local_layout
            && locals().any(|needs| needs.vectors || needs.types.len() > 1);
        let views = local_views.then(|| function.add_slot(0, 16));

        let mut by_size: Vec<_> = needs.iter().collect();
        by_size.sort_by_key(|(_, needs)| needs.size);
        let mut arenas = Self {
            arenas: BTreeMap::new(),
            addresses: Vec::new(),
            local_views,
        };
        for (number, (&(class, space), needs)) in (0..).zip(by_size) {
            let size = if needs.types.is_empty() {
                0
            } else {
                needs.size.next_multiple_of(4)
            };
            let mut array = || Storage::Array {
                slot: function.add_slot(size, 4),
                element: needs.element(space, target),
            };
            let (start, storage) = match (space, views) {
                (Space::Local, Some(slot)) => (
                    reserve(&mut layout.local_bytes, size, needs.align.min(16)),
                    Storage::Views { slot },
                ),
                (Space::Local, None) => {
                    layout.local_bytes += size;
                    (0, array())
                }
                _ if layout.private_bytes + size <= target.private_bytes.into() => {
                    layout.private_bytes += size;
                    (0, array())
                }
                _ => (
                    0,
                    Storage::Scratch {
                        offset: reserve(&mut layout.scratch_bytes, size, 16),
                    },
                ),
            };
            let tag = if space == Space::Local {
                LOCAL_TAG
            } else {
                PRIVATE_TAG
            };
            let base = tag << TAG_SHIFT | number << NUMBER_SHIFT;
            let addresses = needs
                .objects
                .iter()
                .map(|&(address, offset)| (address, base + start + offset));
            arenas.addresses.extend(addresses);
            arenas
                .arenas
                .insert((class, space), Arena { base, storage });
        }
        layout.scratch_bytes = layout.scratch_bytes.next_multiple_of(16);
        if let Some(clinker_ir::Def::Slot(slot)) = views.map(|views| function.def(views)) {
            layout.local_bytes = layout.local_bytes.next_multiple_of(16);
            function.slots[slot].size = layout.local_bytes;
        }
        arenas
    }
}

/// Adds an aligned range to a total, and gives its start.
fn reserve(total: &mut u64, size: u64, align: u64) -> u64 {
    let start = total.next_multiple_of(align.max(1));
    *total = start + size;
    start
}

fn gather_needs(
    function: &Function,
    origins: &Origins,
    target: &Target,
) -> BTreeMap<(Class, Space), Needs> {
    let mut all = BTreeMap::<_, Needs>::new();
    for (class, targets) in &origins.classes {
        for object in &targets.objects {
            let needs = all.entry((class, object.space)).or_default();
            needs.objects.push((
                object.address,
                reserve(&mut needs.size, object.size.max(1), object.align.into()),
            ));
            needs.align = needs.align.max(object.align.max(4).into());
        }
    }
    for inst in function.instructions() {
        if let Some(space) = inst.op.space()
            && let Some(needs) = all.get_mut(&(origins.class(inst.operands[0]), space))
        {
            needs.add_access(function, inst, target);
        }
    }
    all
}
