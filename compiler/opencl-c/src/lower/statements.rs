//! Statements as blocks. After a jump, code goes on in a block that nothing leads to.

use clinker_ir::{Block, Edge, Op, Terminator, Values};

use super::Lowerer;
use crate::ast::{Label, Loop, Node, Statement, Switch};

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn statements(&mut self, statements: &[Statement<'a>]) {
        for &statement in statements {
            match statement {
                Statement::Expression(value) => self.full_expression(value),
                Statement::Initialize(variable, initializer) => {
                    self.locate(variable.span);
                    self.initialize(variable, initializer);
                }
                Statement::If(arms, otherwise) => self.if_chain(arms, otherwise),
                Statement::Loop(whole) => self.any_loop(whole),
                Statement::Switch(switch) => self.switch(switch),
                Statement::Label(label) => {
                    let block = self.label(label);
                    self.go_on_in(block);
                }
                Statement::Goto(label) => {
                    let target = self.label(label);
                    self.leave(Terminator::Jump(target.into()));
                }
                Statement::Return(value) => self.return_from_function(value),
            }
        }
    }

    fn full_expression(&mut self, value: Node<'a>) {
        self.locate(value.span);
        self.discard(value);
    }

    fn label(&mut self, label: Label) -> Block {
        *self.labels[label.0 as usize].get_or_insert_with(|| self.builder.add_block())
    }

    fn go_on_in(&mut self, block: Block) {
        self.builder.jump(block, &[]);
        self.builder.block = block;
    }

    fn leave(&mut self, terminator: Terminator) {
        self.builder.terminate(terminator);
        self.builder.block = self.builder.add_block();
    }

    fn branch(&mut self, condition: Node<'a>, yes: Block, no: Block) {
        self.locate(condition.span);
        let holds = self.condition(condition);
        match self.builder.as_constant(holds) {
            Some(known) => self.builder.jump(if known != 0 { yes } else { no }, &[]),
            None => self.builder.branch(holds, yes, no),
        }
    }

    fn return_from_function(&mut self, value: Option<Node<'a>>) {
        value.inspect(|value| self.locate(value.span));
        let lanes = match (value, self.result) {
            (Some(value), Some(result)) => {
                self.store_value(result, value);
                Values::new()
            }
            (Some(value), None) => self.value(value),
            (None, _) => Values::new(),
        };
        self.leave(Terminator::Return(lanes));
    }

    fn if_chain(&mut self, arms: &[(Node<'a>, &[Statement<'a>])], otherwise: &[Statement<'a>]) {
        let after = self.builder.add_block();
        for (index, &(condition, body)) in arms.iter().enumerate() {
            let is_last = index + 1 == arms.len() && otherwise.is_empty();
            let yes = self.builder.add_block();
            let no = if is_last {
                after
            } else {
                self.builder.add_block()
            };
            self.branch(condition, yes, no);
            self.builder.block = yes;
            self.statements(body);
            self.builder.jump(after, &[]);
            self.builder.block = no;
        }
        if !otherwise.is_empty() {
            self.statements(otherwise);
            self.go_on_in(after);
        }
    }

    fn any_loop(&mut self, whole: &Loop<'a>) {
        self.locate(whole.span);
        let header = self.builder.add_block();
        let (next, exit) = (self.label(whole.next), self.label(whole.exit));
        self.builder.blocks[header].unroll = whole.unroll;
        self.go_on_in(header);
        if let Some(test) = whole.test_before {
            let body = self.builder.add_block();
            self.branch(test, body, exit);
            self.builder.block = body;
        }
        self.statements(whole.body);
        self.go_on_in(next);
        whole.step.inspect(|step| self.full_expression(step));
        match whole.test_after {
            Some(test) => self.branch(test, header, exit),
            None => self.builder.jump(header, &[]),
        }
        self.builder.block = exit;
    }

    fn switch(&mut self, switch: &Switch<'a>) {
        self.locate(switch.selector.span);
        let selector = self.value(switch.selector)[0];
        let mask = self.builder.type_of(selector).mask();
        let (mut cases, mut edges) = (Vec::new(), Vec::<Edge>::new());
        for case in switch.cases {
            let target = self.label(case.label);
            if case.first == case.last {
                cases.push(case.first as u64 & mask);
                edges.push(target.into());
                continue;
            }
            let position = self
                .builder
                .with_constant(Op::Sub, selector, case.first as u64);
            let is_inside =
                self.builder
                    .with_constant(Op::ULe, position, (case.last - case.first) as u64);
            let others = self.builder.add_block();
            self.builder.branch(is_inside, target, others);
            self.builder.block = others;
        }
        edges.push(self.label(switch.default).into());
        self.leave(Terminator::Switch {
            selector,
            cases,
            edges,
        });
    }
}
