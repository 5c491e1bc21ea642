//! Folds constants, applies algebraic rules and merges equal computations, in one walk of the
//! dominator tree. It also folds branches on constants, and parameters with one possible value.

mod addresses;
mod bits;
mod comparisons;
pub mod fold;
mod integers;
mod low_word;

use clinker_ir::{
    Block, Def, Dominators, Flags, Flow, Function, Global, GlobalId, Inst, Location, Op,
    Terminator, Type, Value, Values,
};
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

/// The variables of a module, whose constant data can be folded.
pub type Globals = PrimaryMap<GlobalId, Global>;

/// Returns whether a branch or a parameter was folded, after which another run may find more.
pub fn simplify(function: &mut Function, globals: &Globals) -> bool {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    let mut pass = Simplifier {
        known: FxHashMap::with_capacity_and_hasher(
            function.instructions().count(),
            Default::default(),
        ),
        high_words_used: low_word::high_words_used(function),
        function,
        globals,
        dominators: &dominators,
        block: Function::ENTRY,
        location: Location::default(),
        loaded: FxHashMap::default(),
        possible_bits: SecondaryMap::new(),
        changed: false,
    };
    let mut visited = EntitySet::new();
    let mut dead = EntitySet::new();
    for block in dominators.preorder(&flow) {
        pass.block = block;
        if block == Function::ENTRY || pass.visit_parameters(&flow, &visited, &dead) {
            for inst in std::mem::take(&mut pass.function.blocks[block].insts) {
                pass.visit(inst);
            }
            pass.visit_terminator();
        } else {
            dead.insert(block);
        }
        visited.insert(block);
    }
    let changed = pass.changed;
    function.resolve_aliases();
    changed
}

/// A pure computation with one result.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    operands: Values,
    ty: Type,
    flags: Flags,
}

struct Simplifier<'a> {
    function: &'a mut Function,
    globals: &'a Globals,
    dominators: &'a Dominators,
    block: Block,
    location: Location,
    /// The latest value of each expression, and its block.
    known: FxHashMap<Expression, (Value, Block)>,
    /// The latest constant load for each list of operands, type and number of lanes, and its block.
    loaded: FxHashMap<(Values, Type, usize), (Inst, Block)>,
    possible_bits: SecondaryMap<Value, Option<u64>>,
    high_words_used: EntitySet<Value>,
    changed: bool,
}

impl Simplifier<'_> {
    /// Returns whether the block can still be reached.
    fn visit_parameters(
        &mut self,
        flow: &Flow,
        visited: &EntitySet<Block>,
        dead: &EntitySet<Block>,
    ) -> bool {
        let block = self.block;
        let mut incoming = Vec::new();
        let (mut entered, mut may_be_entered) = (false, false);
        for sources in flow
            .predecessors(block)
            .chunk_by(|left, right| left == right)
        {
            let source = sources[0];
            let edges = self.function.blocks[source].terminator.edges().iter();
            for edge in edges.filter(|edge| edge.target == block && !dead.contains(source)) {
                entered |= visited.contains(source);
                may_be_entered |= !self.dominators.dominates(block, source);
                incoming.push(edge.arguments.clone());
            }
        }
        if !entered {
            // Only from later in an irreducible loop, whose values may depend on the parameters.
            return may_be_entered;
        }
        for (index, parameter) in self.function.blocks[block]
            .parameters
            .clone()
            .into_iter()
            .enumerate()
        {
            let mut values: Values = incoming
                .iter()
                .map(|edge| self.function.resolve(edge[index]))
                .collect();
            values.retain(|value| *value != parameter);
            // An undefined value may stand for any other that is available everywhere.
            if let Some(&constant) = values.iter().find(|&&value| self.constant(value).is_some()) {
                values.retain(|value| self.function.def(*value) != Def::Undefined);
                values.push(constant);
            }
            if values.iter().all(|&value| value == values[0]) && !values.is_empty() {
                self.function.replace(parameter, values[0]);
                self.changed = true;
            } else {
                let bits = values
                    .iter()
                    .fold(0, |bits, &value| bits | self.possible(value));
                self.possible_bits[parameter] = Some(bits);
            }
        }
        true
    }

    fn visit(&mut self, inst: Inst) {
        self.function.resolve_operands(inst);
        let data = &self.function.insts[inst];
        self.location = data.location;
        if data.op.is_pure() {
            let result = data.results[0];
            let ty = self.function.type_of(result);
            let expression = Expression {
                op: data.op,
                operands: data.operands.clone(),
                ty,
                flags: data.flags,
            };
            let value = self.evaluate(expression, Some(inst));
            if value != result {
                self.function.replace(result, value);
            }
        } else if !self.fold_load(inst) && !self.reuse_load(inst) {
            self.function.blocks[self.block].insts.push(inst);
        }
    }

    fn visit_terminator(&mut self) {
        self.function.resolve_terminator(self.block);
        let mut terminator = std::mem::take(&mut self.function.blocks[self.block].terminator);
        if let Terminator::Branch(condition, edges) = &mut terminator
            && let Some(opposite) = self.negated(*condition)
        {
            *condition = opposite;
            edges.swap(0, 1);
        }
        let taken = match &terminator {
            Terminator::Branch(condition, _) => {
                self.constant(*condition).map(|bits| usize::from(bits == 0))
            }
            Terminator::Switch { cases, .. } if cases.is_empty() => Some(0),
            Terminator::Switch {
                selector, cases, ..
            } => self.constant(*selector).map(|bits| {
                cases
                    .iter()
                    .position(|&case| case == bits)
                    .unwrap_or(cases.len())
            }),
            _ => None,
        };
        if let Some(taken) = taken {
            terminator = Terminator::Jump(terminator.edges()[taken].clone());
            self.changed = true;
        }
        self.function.blocks[self.block].terminator = terminator;
    }

    /// The simplest value for an expression. If that is the expression itself, `inst` computes it.
    fn evaluate(&mut self, mut expression: Expression, inst: Option<Inst>) -> Value {
        let Expression { op, ty, flags, .. } = expression;
        for operand in &mut expression.operands {
            if op != Op::Select && self.function.def(*operand) == Def::Undefined {
                *operand = self.function.constant(self.function.type_of(*operand), 0);
            }
        }
        if op.is_commutative() {
            expression
                .operands
                .sort_by_key(|&operand| (self.constant(operand).is_some(), operand));
        }
        if let Some(value) = self.apply_rules(&expression) {
            return value;
        }
        let bits = self.possible_result(&expression);
        if bits == 0 {
            return self.function.constant(ty, 0);
        }
        // A pointer for one access stays beside it, since SPIR-V cannot pass it between blocks.
        let is_shared = ty != Type::Ptr || !matches!(op, Op::Element | Op::Bitcast | Op::Join);
        if is_shared
            && let Some(&(value, home)) = self.known.get(&expression)
            && self.dominators.dominates(home, self.block)
        {
            return value;
        }
        let inst = inst.unwrap_or_else(|| self.function.add_inst(op, &[], [ty]));
        let data = &mut self.function.insts[inst];
        (data.flags, data.location) = (flags, self.location);
        data.operands.clone_from(&expression.operands);
        let result = data.results[0];
        self.function.blocks[self.block].insts.push(inst);
        self.possible_bits[result] = Some(bits);
        self.known.insert(expression, (result, self.block));
        result
    }

    fn apply_rules(&mut self, expression: &Expression) -> Option<Value> {
        let &Expression { op, ty, flags, .. } = expression;
        if let Some(bits) = fold::fold(self.function, op, &expression.operands, ty, |value| {
            self.constant(value)
        }) {
            return Some(self.function.constant(ty, bits));
        }
        match *expression.operands {
            [condition, yes, no] if op == Op::Select => self.select(condition, yes, no),
            [pointer, bytes] if op == Op::Offset => self.offset(pointer, bytes),
            [left, right] if op.is_comparison() => self.comparison(op, left, right),
            [left, right] => self.binary(op, left, right, flags),
            [pointer] if op == Op::SpaceOf => self.space_of(pointer),
            [value] => self.conversion(op, value, ty),
            _ => None,
        }
    }

    /// The simplest value for a conversion.
    fn convert(&mut self, op: Op, value: Value, ty: Type) -> Value {
        let operands = Values::from_slice(&[value]);
        self.evaluate(
            Expression {
                op,
                operands,
                ty,
                flags: Flags::None,
            },
            None,
        )
    }

    /// The simplest value for any other operation.
    fn make(&mut self, op: Op, operands: &[Value]) -> Value {
        self.make_flagged(op, operands, Flags::None)
    }

    fn make_flagged(&mut self, op: Op, operands: &[Value], flags: Flags) -> Value {
        let results = op.results(|index| self.function.type_of(operands[index]));
        let (ty, _) = results.expect("it is no conversion");
        self.evaluate(
            Expression {
                op,
                operands: Values::from_slice(operands),
                ty,
                flags,
            },
            None,
        )
    }

    fn with_constant(&mut self, op: Op, value: Value, bits: u64) -> Value {
        let constant = self.function.constant(self.function.type_of(value), bits);
        self.make(op, &[value, constant])
    }

    fn constant(&self, value: Value) -> Option<u64> {
        self.function.as_constant(value)
    }

    /// The operands of a value that is `op` with a constant on the right.
    fn split_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let [left, right] = self.function.operands_of(value, op)?;
        Some((left, self.constant(right)?))
    }

    /// The operand of a value that is a conversion.
    fn converted(&self, value: Value, op: Op) -> Option<Value> {
        self.function
            .operands_of(value, op)
            .map(|[operand]| operand)
    }
}
