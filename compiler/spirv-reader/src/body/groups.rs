//! The instructions that a sub-group or work-group runs together, as calls to the library.

use clinker_ir::{self as ir, Op as Ir, Values};
use spirv::{GroupOperation, Op, Scope};

use super::{Body, Operation, Value};
use crate::binary::Operands;
use crate::library::Sign::{self, Signed, Unsigned};
use crate::{Result, error};

/// The reductions and scans: the uniform and non-uniform instruction, and their operation's name.
#[rustfmt::skip]
const COLLECTIVES: &[(Op, Op, &str, Sign)] = &[
    (Op::GroupIAdd, Op::GroupNonUniformIAdd, "add", Unsigned),
    (Op::GroupFAdd, Op::GroupNonUniformFAdd, "add", Signed),
    (Op::GroupIMulKHR, Op::GroupNonUniformIMul, "mul", Unsigned),
    (Op::GroupFMulKHR, Op::GroupNonUniformFMul, "mul", Signed),
    (Op::GroupSMin, Op::GroupNonUniformSMin, "min", Signed),
    (Op::GroupUMin, Op::GroupNonUniformUMin, "min", Unsigned),
    (Op::GroupFMin, Op::GroupNonUniformFMin, "min", Signed),
    (Op::GroupSMax, Op::GroupNonUniformSMax, "max", Signed),
    (Op::GroupUMax, Op::GroupNonUniformUMax, "max", Unsigned),
    (Op::GroupFMax, Op::GroupNonUniformFMax, "max", Signed),
    (Op::GroupBitwiseAndKHR, Op::GroupNonUniformBitwiseAnd, "and", Unsigned),
    (Op::GroupBitwiseOrKHR, Op::GroupNonUniformBitwiseOr, "or", Unsigned),
    (Op::GroupBitwiseXorKHR, Op::GroupNonUniformBitwiseXor, "xor", Unsigned),
    (Op::GroupLogicalAndKHR, Op::GroupNonUniformLogicalAnd, "logical_and", Signed),
    (Op::GroupLogicalOrKHR, Op::GroupNonUniformLogicalOr, "logical_or", Signed),
    (Op::GroupLogicalXorKHR, Op::GroupNonUniformLogicalXor, "logical_xor", Signed),
];

/// The functions that take an instruction's operands after its scope, without the scope's prefix.
const PLAIN: &[(Op, &str)] = &[
    (Op::GroupAll, "all"),
    (Op::GroupAny, "any"),
    (Op::GroupNonUniformElect, "elect"),
    (Op::GroupNonUniformAll, "non_uniform_all"),
    (Op::GroupNonUniformAny, "non_uniform_any"),
    (Op::GroupNonUniformAllEqual, "non_uniform_all_equal"),
    (Op::GroupNonUniformBallot, "ballot"),
    (Op::GroupNonUniformInverseBallot, "inverse_ballot"),
    (Op::GroupNonUniformBallotBitExtract, "ballot_bit_extract"),
    (Op::GroupNonUniformBallotFindLSB, "ballot_find_lsb"),
    (Op::GroupNonUniformBallotFindMSB, "ballot_find_msb"),
];

/// The functions that move each lane of a value, by the indices that follow it.
const MOVES: &[(Op, &str)] = &[
    (Op::GroupBroadcast, "broadcast"),
    (Op::GroupNonUniformBroadcast, "non_uniform_broadcast"),
    (Op::GroupNonUniformBroadcastFirst, "broadcast_first"),
    (Op::GroupNonUniformShuffle, "shuffle"),
    (Op::GroupNonUniformShuffleXor, "shuffle_xor"),
    (Op::GroupNonUniformShuffleUp, "shuffle_up"),
    (Op::GroupNonUniformShuffleDown, "shuffle_down"),
    (Op::GroupNonUniformRotateKHR, "rotate"),
];

impl Body<'_, '_> {
    /// Whether the execution scope that comes first among the operands is the sub-group.
    pub(super) fn is_sub_group(&mut self, operands: Operands) -> Result<bool> {
        match self.known(operands, 0)?.and_then(Scope::from_u32) {
            Some(Scope::Subgroup) => Ok(true),
            Some(Scope::Workgroup) => Ok(false),
            _ => Err(error!(
                "the execution scope must be the work-group or the sub-group"
            )),
        }
    }

    fn group_function(&mut self, operands: Operands, name: &str) -> Result<String> {
        Ok(format!(
            "{}_group_{name}",
            if self.is_sub_group(operands)? {
                "sub"
            } else {
                "work"
            }
        ))
    }

    pub(super) fn group_operation(
        &mut self,
        Operation { op, operands, .. }: Operation,
    ) -> Result<Option<Values>> {
        if let Some(&(uniform, _, name, sign)) =
            COLLECTIVES.iter().find(|row| row.0 == op || row.1 == op)
        {
            return self
                .collective(op == uniform, name, sign, operands)
                .map(Some);
        }
        if let Some((_, name)) = PLAIN.iter().find(|row| row.0 == op) {
            let (name, arguments) = (
                self.group_function(operands, name)?,
                self.all_operands(operands.from(1))?,
            );
            return self.call_library(&name, &arguments, Signed).map(Some);
        }
        if let Some((_, name)) = MOVES.iter().find(|row| row.0 == op) {
            let is_clustered = op == Op::GroupNonUniformRotateKHR && operands.0.len() > 3;
            let name = self.group_function(
                operands,
                if is_clustered {
                    "clustered_rotate"
                } else {
                    name
                },
            )?;
            let index_type = if self.is_sub_group(operands)? {
                ir::Type::I32
            } else {
                ir::Type::I64
            };
            let indices = self.indices(operands.from(2), index_type)?;
            let value = self.operand(operands, 1)?;
            return self.each_lane(&name, &value, &indices, Unsigned).map(Some);
        }
        Ok(Some(match op {
            Op::GroupNonUniformBallotBitCount => {
                let names = ["bit_count", "inclusive_scan", "exclusive_scan"];
                let name = names.get(operands.get(1)? as usize).unwrap_or(&"");
                let mask = self.operand(operands, 2)?;
                self.call_library(&format!("sub_group_ballot_{name}"), &[mask], Unsigned)?
            }
            Op::GroupAsyncCopy => {
                let [to, from, _, _, event] = self.operands(operands.from(1))?;
                let counts = self.indices(Operands(&operands.0[3..5]), ir::Type::I64)?;
                let arguments = [
                    to,
                    from,
                    self.number(&counts[..1])?,
                    self.number(&counts[1..])?,
                    event,
                ];
                self.call_library("async_work_group_strided_copy", &arguments, Unsigned)?
            }
            Op::SubgroupShuffleINTEL | Op::SubgroupShuffleXorINTEL => {
                let name = if op == Op::SubgroupShuffleINTEL {
                    "sub_group_shuffle"
                } else {
                    "sub_group_shuffle_xor"
                };
                let (value, index) = (self.operand(operands, 0)?, self.scalar(operands, 1)?);
                self.each_lane(name, &value, &[index], Unsigned)?
            }
            Op::SubgroupShuffleUpINTEL | Op::SubgroupShuffleDownINTEL => {
                self.shuffle_pair(op, operands)?
            }
            _ => return Ok(None),
        }))
    }

    /// All lanes of the operands, as integers of one type.
    fn indices(&mut self, operands: Operands, ty: ir::Type) -> Result<Values> {
        let lanes = self
            .all_operands(operands)?
            .into_iter()
            .flat_map(|value| value.lanes);
        Ok(lanes
            .map(|lane| self.builder.resize(lane, ty, false))
            .collect())
    }

    /// Calls a function on each lane of a value. The library may have it only for 32 bits and up.
    fn each_lane(
        &mut self,
        name: &str,
        value: &Value,
        rest: &[ir::Value],
        sign: Sign,
    ) -> Result<Values> {
        let call = |&lane: &ir::Value| {
            let ty = self.builder.type_of(lane);
            let is_narrow = ty.is_integer() && ty.bits() < 32 && name.starts_with("work");
            let argument = match ty {
                ir::Type::Ptr => self.builder.bitcast(lane, ir::Type::I64),
                _ if is_narrow => self.builder.resize(lane, ir::Type::I32, sign == Signed),
                _ => lane,
            };
            let result = self.call_on_scalars(name, &[&[argument], rest].concat(), sign)?;
            Ok(if ty == ir::Type::Bool {
                result
            } else {
                clinker_opencl_c::cast(&mut self.builder, result, ty, [false; 2])
            })
        };
        value.lanes.iter().map(call).collect()
    }

    fn collective(
        &mut self,
        is_uniform: bool,
        name: &str,
        sign: Sign,
        operands: Operands,
    ) -> Result<Values> {
        let is_basic = is_uniform && ["add", "min", "max"].contains(&name);
        let variety = if is_basic || !self.is_sub_group(operands)? {
            ""
        } else {
            "non_uniform_"
        };
        let name = match GroupOperation::from_u32(operands.get(1)?) {
            Some(GroupOperation::Reduce) => format!("{variety}reduce_{name}"),
            Some(GroupOperation::InclusiveScan) => format!("{variety}scan_inclusive_{name}"),
            Some(GroupOperation::ExclusiveScan) => format!("{variety}scan_exclusive_{name}"),
            Some(GroupOperation::ClusteredReduce) => format!("clustered_reduce_{name}"),
            _ => return Err(error!("the group operation is not supported")),
        };
        let (name, value) = (
            self.group_function(operands, &name)?,
            self.operand(operands, 2)?,
        );
        let cluster = self.indices(operands.from(3), ir::Type::I32)?;
        self.each_lane(&name, &value, &cluster, sign)
    }

    /// Intel's shuffles, which read from two values that are laid end to end.
    fn shuffle_pair(&mut self, op: Op, operands: Operands) -> Result<Values> {
        let ([low, high], distance) = (self.operands(operands)?, self.scalar(operands, 2)?);
        let size = u64::from(self.unit.target.sub_group_size);
        let own = self.call_library("get_sub_group_local_id", &[], Unsigned)?[0];
        let position = match op {
            Op::SubgroupShuffleDownINTEL => self.builder.op(Ir::Add, &[own, distance]),
            _ => {
                let start = self.builder.with_constant(Ir::Add, own, size);
                self.builder.op(Ir::Sub, &[start, distance])
            }
        };
        let is_low = self.builder.with_constant(Ir::ULt, position, size);
        let index = self.builder.with_constant(Ir::URem, position, size);
        let low = self.each_lane("sub_group_shuffle", &low, &[index], Unsigned)?;
        let high = self.each_lane("sub_group_shuffle", &high, &[index], Unsigned)?;
        Ok(low
            .iter()
            .zip(high)
            .map(|(&low, high)| self.builder.select(is_low, low, high))
            .collect())
    }
}
