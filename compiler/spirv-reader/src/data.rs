//! Variables outside private memory, and the values of constants.

use clinker_ir::{self as ir, Def, Global, GlobalId, Linkage, Relocation, Space};
use rustc_hash::FxHashMap;
use spirv::Op;

use crate::types::Type;
use crate::unit::Unit;
use crate::{Result, body, error};

/// A scalar that is known before the program runs: bits, or an offset from a variable.
type Known = (u64, Option<GlobalId>);

impl Unit<'_> {
    pub fn variable(&mut self, id: u32) -> Result<GlobalId> {
        if let Some(&known) = self.globals.get(&id) {
            return Ok(known);
        }
        let operands = self.declared.values[&id].operands;
        let (space, ty) = self
            .declared
            .pointee(&*self.declared.ty(operands.get(0)?)?)?;
        if matches!(space, Space::Private | Space::Generic) {
            return Err(error!(
                "variable %{id} cannot be in {space} memory outside a function"
            ));
        }
        let initializer = operands.optional(3).filter(|_| space != Space::Local);
        self.add_global(id, space, &ty, initializer)
    }

    /// A variable in constant memory that holds the constant `id`.
    pub fn constant_in_memory(&mut self, id: u32, ty: &Type) -> Result<GlobalId> {
        match self.globals.get(&id) {
            Some(&known) => Ok(known),
            None => self.add_global(id, Space::Constant, ty, Some(id)),
        }
    }

    fn add_global(
        &mut self,
        id: u32,
        space: Space,
        ty: &Type,
        initializer: Option<u32>,
    ) -> Result<GlobalId> {
        let (name, linkage) = self.declared.linkage(id);
        let global = self.module.globals.push(Global {
            name,
            linkage: if space == Space::Local {
                Linkage::Internal
            } else {
                linkage
            },
            space,
            size: ty.size,
            align: self.declared.alignment(id, ty),
            bytes: (space == Space::Local || !self.is_imported(id)).then(Vec::new),
            relocations: Vec::new(),
            location: ir::Location::default(),
        });
        self.globals.insert(id, global);
        self.uninitialized
            .extend(initializer.map(|initializer| (global, initializer)));
        Ok(global)
    }

    /// Writes the constant `id` into a variable.
    pub fn initialize(&mut self, global: GlobalId, id: u32, offset: u64) -> Result<()> {
        let constant = self
            .declared
            .values
            .get(&id)
            .ok_or_else(|| error!("%{id} is not a constant"))?;
        let (op, operands) = (constant.op, constant.operands);
        let ty = self.declared.ty(operands.get(0)?)?;
        if offset + ty.size > self.module.globals[global].size {
            return Err(error!("its initializer is larger than it is"));
        }
        self.charge(1)?;
        match op {
            _ if ty.size == 0 => {}
            Op::ConstantNull | Op::Undef => {}
            Op::ConstantComposite | Op::SpecConstantComposite => {
                for (index, &part) in (0..).zip(operands.from(2).0) {
                    let (expected, at) = ty.part(index)?;
                    // This also keeps a constant from being a part of itself.
                    let found = self
                        .declared
                        .values
                        .get(&part)
                        .and_then(|found| found.operands.optional(0));
                    if !self
                        .declared
                        .ty(found.unwrap_or(0))
                        .is_ok_and(|found| found.is_like(expected))
                    {
                        return Err(error!(
                            "%{part} does not have the type of its place in %{id}"
                        ));
                    }
                    self.initialize(global, part, offset + at)?;
                }
            }
            _ => {
                let known = match self.declared.literal(id) {
                    Some(bits) => vec![(bits, None)],
                    None => self.evaluate(id)?,
                };
                let places = ty.leaves()?.into_iter().flat_map(|(at, lane, count)| {
                    (0..count as u64).map(move |index| (at + index * u64::from(lane.bytes()), lane))
                });
                for ((at, lane), value) in places.zip(known) {
                    self.write(global, offset + at, lane, value)?;
                }
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        global: GlobalId,
        offset: u64,
        lane: ir::Type,
        (bits, base): Known,
    ) -> Result<()> {
        if base.is_some_and(|base| self.module.globals[base].space == Space::Local) {
            return Err(error!("its initializer points to local memory"));
        }
        let global = &mut self.module.globals[global];
        let (bytes, width) = (global.bytes.get_or_insert_default(), lane.bytes() as usize);
        let growth = (offset as usize + width).saturating_sub(bytes.len());
        bytes.resize(bytes.len() + growth, 0);
        match base {
            Some(target) => global.relocations.push(Relocation {
                offset,
                target,
                addend: bits as i64,
            }),
            None => bytes[offset as usize..][..width].copy_from_slice(&bits.to_le_bytes()[..width]),
        }
        self.charge(growth as u64)
    }

    /// The value of an integer constant.
    pub fn constant(&mut self, id: u32) -> Result<u64> {
        match self.declared.literal(id) {
            Some(bits) => Ok(bits),
            None => match self.evaluate(id)?[..] {
                [(bits, None)] => Ok(bits),
                _ => Err(error!("%{id} is not an integer constant")),
            },
        }
    }

    /// Computes a constant, by translating it and running the instructions that this gives.
    fn evaluate(&mut self, id: u32) -> Result<Vec<Known>> {
        let mut function = ir::Function::new(String::new(), Linkage::Internal, vec![], vec![]);
        let lanes = body::translate_constant(self, id, &mut function)?;
        let unknown = || error!("constant %{id} cannot be computed");
        function.verify().map_err(|_| unknown())?;
        let mut results = FxHashMap::<ir::Value, Known>::default();
        let known = |results: &FxHashMap<_, Known>, value| match function.def(value) {
            Def::Constant(bits) => Some((bits, None)),
            Def::Undefined => Some((0, None)),
            Def::Global(global) => Some((0, Some(global))),
            _ => results.get(&value).copied(),
        };
        for inst in function.instructions() {
            let &[result] = &inst.results[..] else {
                return Err(unknown());
            };
            let operands: Option<Vec<_>> = inst
                .operands
                .iter()
                .map(|&value| known(&results, value))
                .collect();
            let value = match (inst.op, &operands.ok_or_else(unknown)?[..]) {
                (ir::Op::Bitcast, &[same]) => same,
                (ir::Op::Offset | ir::Op::Add, &[(bits, base), (more, None)]) => (
                    bits.wrapping_add(more) & function.type_of(result).mask(),
                    base,
                ),
                _ => {
                    let bits = |value| {
                        known(&results, value)
                            .filter(|found| found.1.is_none())
                            .map(|found| found.0)
                    };
                    let ty = function.type_of(result);
                    let folded = clinker_passes::fold(&function, inst.op, &inst.operands, ty, bits);
                    (folded.ok_or_else(unknown)? & ty.mask(), None)
                }
            };
            results.insert(result, value);
        }
        lanes
            .iter()
            .map(|&lane| known(&results, lane).ok_or_else(unknown))
            .collect()
    }
}
