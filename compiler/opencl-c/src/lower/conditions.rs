//! Truth values, and the expressions that choose between two others.

use clinker_ir::{self as ir, Op, Value, Values};
use smallvec::smallvec;

use super::Lowerer;
use crate::ast::{Expression, Kind, Node};
use crate::constant::{self, is_comparison};
use crate::token::Punctuator;
use crate::types::Type;

/// The depth up to which an operand is evaluated even if C would skip it.
const DEEPEST_SPECULATION: u32 = 5;

/// Whether evaluating an expression has no effect, cannot fail, and costs less than a branch.
pub(super) fn is_cheap(node: Node) -> bool {
    node.depth <= DEEPEST_SPECULATION
        && node.ty.is_scalar()
        && match node.kind {
            Kind::Constant(_) => true,
            Kind::Variable(variable) => variable.linkage.is_none(),
            Kind::Swizzle(
                Expression {
                    kind: Kind::Variable(variable),
                    ..
                },
                _,
            ) => variable.linkage.is_none(),
            Kind::Convert(operand) | Kind::Reinterpret(operand) | Kind::Negate(operand) => {
                is_cheap(operand)
            }
            Kind::Binary {
                operator: Punctuator::Slash | Punctuator::Percent,
                ..
            } => false,
            Kind::Binary { left, right, .. } | Kind::Logical { left, right, .. } => {
                is_cheap(left) && is_cheap(right)
            }
            Kind::Conditional(condition, yes, no) => [condition, yes, no].into_iter().all(is_cheap),
            _ => false,
        }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// The `bool` that says whether a scalar is not zero.
    pub(super) fn condition(&mut self, node: Node<'a>) -> Value {
        match node.kind {
            Kind::Constant(bits) => self
                .builder
                .constant(ir::Type::Bool, constant::convert(node.ty, Type::BOOL, bits)),
            Kind::Binary {
                operator,
                left,
                right,
                ..
            } if is_comparison(operator) => {
                let (a, b) = self.operands(left, right);
                self.compare(operator, left.ty, a[0], b[0])
            }
            Kind::Logical {
                is_and,
                left,
                right,
            } if is_cheap(right) => {
                let operands = [self.condition(left), self.condition(right)];
                self.builder
                    .op(if is_and { Op::And } else { Op::Or }, &operands)
            }
            Kind::Logical {
                is_and,
                left,
                right,
            } => {
                let first = self.condition(left);
                let (second, after) = (self.builder.add_block(), self.builder.add_block());
                let decided = self.builder.constant(ir::Type::Bool, (!is_and).into());
                let mut edges = [
                    second.into(),
                    ir::Edge {
                        target: after,
                        arguments: smallvec![decided],
                    },
                ];
                edges.rotate_left((!is_and).into());
                self.builder.terminate(ir::Terminator::Branch(first, edges));
                self.builder.block = second;
                let holds = self.condition(right);
                self.builder.jump(after, &[holds]);
                self.builder.block = after;
                self.builder.add_parameter(after, ir::Type::Bool)
            }
            _ => {
                let value = self.value(node)[0];
                let op = if node.ty.has_float_lanes() {
                    Op::FNe
                } else {
                    Op::Ne
                };
                self.builder.with_constant(op, value, 0)
            }
        }
    }

    pub(super) fn truth_value(&mut self, node: Node<'a>, ty: Type<'a>) -> Value {
        let holds = self.condition(node);
        self.builder.resize(holds, ty.lane_type(), false)
    }

    pub(super) fn choose(
        &mut self,
        condition: Node<'a>,
        sides: [Node<'a>; 2],
        mut lower: impl FnMut(&mut Self, Node<'a>) -> Values,
    ) -> Values {
        let holds = self.condition(condition);
        let [yes, no, after] = [(); 3].map(|()| self.builder.add_block());
        self.builder.branch(holds, yes, no);
        let mut count = 0;
        for (block, side) in [yes, no].into_iter().zip(sides) {
            self.builder.block = block;
            let lanes = lower(self, side);
            count = lanes.len();
            self.builder.jump(after, &lanes);
        }
        self.builder.block = after;
        (0..count)
            .map(|_| self.builder.add_parameter(after, sides[0].ty.lane_type()))
            .collect()
    }

    pub(super) fn select(&mut self, condition: Node<'a>, yes: Node<'a>, no: Node<'a>) -> Values {
        let (masks, yes, no) = (self.value(condition), self.value(yes), self.value(no));
        let lanes = masks
            .iter()
            .zip(yes.iter().zip(&no))
            .map(|(&mask, (&yes, &no))| {
                let is_set = self.builder.with_constant(Op::SLt, mask, 0);
                self.builder.select(is_set, yes, no)
            });
        lanes.collect()
    }
}
