//! Expressions as values: the forms that move data, and calls.

use clinker_ir::{self as ir, Op, Value, Values};
use smallvec::smallvec;

use super::conditions::is_cheap;
use super::memory::{Place, Target};
use super::{Home, Lowerer, cast};
use crate::ast::{Function, Kind, Node};
use crate::types::Type;

impl<'a> Lowerer<'_, '_, 'a> {
    /// Evaluates an expression of any type for its effects.
    pub(super) fn discard(&mut self, node: Node<'a>) {
        if node.ty.is_aggregate() {
            self.place(node);
        } else {
            self.value(node);
        }
    }

    /// The lanes of an expression that is not an aggregate; `void` has none.
    pub(super) fn value(&mut self, node: Node<'a>) -> Values {
        let (ty, lane) = (node.ty, node.ty.lane_type());
        match node.kind {
            Kind::Constant(bits) => smallvec![self.builder.constant(lane, bits)],
            Kind::Convert(operand) | Kind::Dereference(operand) if ty == Type::Void => {
                self.discard(operand);
                Values::new()
            }
            Kind::Variable(_) | Kind::Temporary(..) | Kind::Dereference(_) | Kind::Member(..) => {
                self.object_value(node)
            }
            Kind::Element(base, _) | Kind::Swizzle(base, _) if self.is_in_memory(base) => {
                let source = self.target(node);
                self.read(&source, ty)
            }
            Kind::Element(base, index) => smallvec![self.pick_lane(base, index)],
            Kind::Swizzle(base, picks) => {
                let (all, padding) = (self.value(base), self.builder.constant(lane, 0));
                picks
                    .iter()
                    .map(|&pick| all.get(usize::from(pick)).copied().unwrap_or(padding))
                    .collect()
            }
            Kind::AddressOf(object) => smallvec![self.place(object).pointer],
            Kind::Convert(operand) if ty == Type::BOOL => smallvec![self.truth_value(operand, ty)],
            Kind::Convert(operand) => {
                let (lanes, signs) = (
                    self.value(operand),
                    [operand.ty, ty].map(Type::has_signed_lanes),
                );
                lanes
                    .iter()
                    .map(|&value| cast(&mut self.builder, value, lane, signs))
                    .collect()
            }
            Kind::Reinterpret(operand) => self.reinterpret(operand, ty),
            Kind::Splat(operand) => smallvec![self.value(operand)[0]; ty.lanes().into()],
            Kind::Vector(parts) => parts.iter().flat_map(|part| self.value(part)).collect(),
            Kind::Negate(operand) => self.negate(operand),
            Kind::Binary {
                operator,
                left,
                right,
                may_contract,
            } => self.binary(operator, left, right, may_contract),
            Kind::Logical { .. } => smallvec![self.truth_value(node, ty)],
            Kind::Offset(pointer, index) => {
                let stride = ty.pointee().and_then(|pointee| pointee.ty.stride());
                let stride = stride.expect("the parser has checked the pointee");
                let (pointer, index) = self.operands(pointer, index);
                smallvec![self.advance(pointer[0], index[0], stride)]
            }
            Kind::Conditional(condition, yes, no) if condition.ty.is_vector() => {
                self.select(condition, yes, no)
            }
            Kind::Conditional(condition, yes, no) if is_cheap(yes) && is_cheap(no) => {
                let (holds, yes, no) = (self.condition(condition), self.value(yes), self.value(no));
                yes.iter()
                    .zip(&no)
                    .map(|(&yes, &no)| self.builder.select(holds, yes, no))
                    .collect()
            }
            Kind::Conditional(condition, yes, no) => self.choose(condition, [yes, no], Self::value),
            Kind::Assign {
                target,
                value,
                yields_old,
            } => self.assign(target, value, yields_old),
            Kind::Current => {
                let (target, _) = self
                    .targets
                    .pop()
                    .expect("`Current` is inside an assignment");
                let lanes = self.read(&target, ty);
                self.targets.push((target, lanes.clone()));
                lanes
            }
            Kind::Comma(first, second) => {
                self.discard(first);
                self.value(second)
            }
            Kind::Call(function, arguments) => self.call(function, arguments, None),
            Kind::Intrinsic(op, arguments) => self.intrinsic(op, arguments),
            Kind::Block(statements, value) => {
                self.statements(statements);
                value.map(|value| self.value(value)).unwrap_or_default()
            }
        }
    }

    fn object_value(&mut self, node: Node<'a>) -> Values {
        if let Kind::Temporary(variable, initializer) = node.kind {
            self.initialize(variable, initializer);
        }
        let place = match node.kind {
            Kind::Variable(variable) | Kind::Temporary(variable, _) => {
                if let Some(Home::Lanes(lanes)) = self.variables.get(&variable.id) {
                    return lanes.clone();
                }
                self.variable_place(variable)
            }
            _ => self.place(node),
        };
        self.read(&Target::Whole(place), node.ty)
    }

    /// Where an aggregate that is not an lvalue is.
    pub(super) fn aggregate(&mut self, node: Node<'a>) -> Place {
        match node.kind {
            Kind::Convert(operand) => self.place(operand),
            Kind::Comma(first, second) => {
                self.discard(first);
                self.place(second)
            }
            Kind::Assign { target, value, .. } => {
                let from = self.place(value);
                let to = self.place(target);
                self.copy(to, from, node.ty);
                to
            }
            Kind::Block(statements, Some(value)) => {
                self.statements(statements);
                self.place(value)
            }
            Kind::Conditional(condition, yes, no) => {
                let result = self.temporary(node.ty);
                self.choose(condition, [yes, no], |this, side| {
                    this.store_value(result, side);
                    Values::new()
                });
                result
            }
            Kind::Call(function, arguments) => {
                let result = self.temporary(node.ty);
                self.call(function, arguments, Some(result.pointer));
                result
            }
            // A vector that is not in memory, such as a swizzle, whose lanes are indexed.
            _ => {
                let result = self.temporary(node.ty);
                self.store_value(result, node);
                result
            }
        }
    }

    fn pick_lane(&mut self, vector: Node<'a>, index: Node<'a>) -> Value {
        let (lanes, index) = (self.value(vector), self.value(index)[0]);
        let index = self.builder.resize(index, ir::Type::I32, false);
        (0..)
            .zip(&lanes)
            .skip(1)
            .fold(lanes[0], |chosen, (position, &lane)| {
                let is_here = self.builder.with_constant(Op::Eq, index, position);
                self.builder.select(is_here, lane, chosen)
            })
    }

    fn reinterpret(&mut self, operand: Node<'a>, ty: Type<'a>) -> Values {
        let mut lanes = self.value(operand);
        if lanes.len() == 3 {
            lanes.push(self.builder.constant(operand.ty.lane_type(), 0));
        }
        let mut lanes = self.builder.reinterpret(&lanes, ty.lane_type());
        lanes.truncate(ty.lanes().into());
        lanes
    }

    fn assign(&mut self, target: Node<'a>, value: Node<'a>, yields_old: bool) -> Values {
        let destination = self.target(target);
        self.targets.push((destination, Values::new()));
        let lanes = self.value(value);
        let (destination, old) = self.targets.pop().expect("pushed above");
        self.write(&destination, &lanes);
        if yields_old { old } else { lanes }
    }

    fn call(
        &mut self,
        function: &'a Function<'a>,
        arguments: &[Node<'a>],
        result: Option<Value>,
    ) -> Values {
        let mut operands: Values = result.into_iter().collect();
        for &argument in arguments {
            if argument.ty.is_aggregate() {
                let copy = self.temporary(argument.ty);
                self.store_value(copy, argument);
                operands.push(copy.pointer);
            } else {
                operands.extend(self.value(argument));
            }
        }
        self.call_with_lanes(function, &operands)
    }

    pub(super) fn call_with_lanes(
        &mut self,
        function: &'a Function<'a>,
        operands: &[Value],
    ) -> Values {
        let callee = self.unit.function(function);
        let results = self.unit.module.functions[callee].results.iter().copied();
        self.builder.push(Op::Call(callee), operands, results)
    }

    fn intrinsic(&mut self, op: Op, arguments: &[Node<'a>]) -> Values {
        let mut operands: Values = arguments
            .iter()
            .flat_map(|argument| self.value(argument))
            .collect();
        if op == Op::Select {
            operands[0] = self.builder.with_constant(Op::Ne, operands[0], 0);
        }
        let results = self.builder.apply(op, &operands);
        if op.is_comparison() {
            return smallvec![self.builder.resize(results[0], ir::Type::I32, false)];
        }
        results
    }
}
