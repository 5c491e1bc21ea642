//! Blocks, their parameters and their branches.

use clinker_ir::{Block, Flow, Function, Terminator, Type, Unroll};
use clinker_passes::Construct;
use cranelift_entity::PrimaryMap;
use rspirv::spirv::{LoopControl, Op, Word};

use crate::Writer;

type Labels = PrimaryMap<Block, Word>;

impl Writer<'_> {
    pub(crate) fn blocks(&mut self) {
        let function = self.function;
        let flow = Flow::new(function);
        let labels: Labels = function
            .blocks
            .keys()
            .map(|_| self.module.new_id())
            .collect();
        self.module
            .code
            .push(Op::Branch, &[&[labels[Function::ENTRY]]]);
        let mut unreachable = Vec::new();
        for &block in &flow.order {
            self.module.code.push(Op::Label, &[&[labels[block]]]);
            self.phis(block, &flow, &labels);
            for &inst in &function.blocks[block].insts {
                self.instruction(&function.insts[inst]);
            }
            if let Some(
                construct @ (Construct::Selection { merge } | Construct::Loop { merge, .. }),
            ) = self.lowered.constructs[block]
            {
                unreachable.extend((!flow.reaches(merge)).then_some(merge));
                self.merge(block, construct, &labels);
            }
            self.terminator(&function.blocks[block].terminator, &labels);
        }
        for block in unreachable {
            self.module.code.push(Op::Label, &[&[labels[block]]]);
            self.module.code.push(Op::Unreachable, &[]);
        }
    }

    fn phis(&mut self, block: Block, flow: &Flow, labels: &Labels) {
        let blocks = &self.function.blocks;
        for (index, &parameter) in blocks[block].parameters.iter().enumerate() {
            let mut operands = Vec::new();
            for &source in flow.predecessors(block) {
                let edges = blocks[source].terminator.edges().iter();
                for edge in edges.filter(|edge| edge.target == block) {
                    operands.extend([self.id(edge.arguments[index]), labels[source]]);
                }
            }
            self.define(parameter, Op::Phi, &operands);
        }
    }

    fn merge(&mut self, header: Block, construct: Construct, labels: &Labels) {
        match construct {
            Construct::Selection { merge } => self
                .module
                .code
                .push(Op::SelectionMerge, &[&[labels[merge], 0]]),
            Construct::Loop {
                merge,
                continue_target,
            } => {
                let (control, count) = match self.function.blocks[header].unroll {
                    // The passes have unrolled what is worth a software device's time.
                    _ if self.target.software => (LoopControl::DONT_UNROLL, None),
                    None => (LoopControl::NONE, None),
                    Some(Unroll::By(1)) => (LoopControl::DONT_UNROLL, None),
                    Some(Unroll::By(count)) if self.module.minor_version >= 4 => (
                        LoopControl::UNROLL | LoopControl::PARTIAL_COUNT,
                        Some(count),
                    ),
                    Some(_) => (LoopControl::UNROLL, None),
                };
                let operands = [labels[merge], labels[continue_target], control.bits()];
                self.module
                    .code
                    .push(Op::LoopMerge, &[&operands, count.as_slice()]);
            }
        }
    }

    fn terminator(&mut self, terminator: &Terminator, labels: &Labels) {
        match terminator {
            Terminator::Unreachable | Terminator::Return(_) => {
                self.module.code.push(Op::Return, &[])
            }
            Terminator::Jump(edge) => self.module.code.push(Op::Branch, &[&[labels[edge.target]]]),
            Terminator::Branch(condition, [yes, no]) => {
                let operands = [self.id(*condition), labels[yes.target], labels[no.target]];
                self.module.code.push(Op::BranchConditional, &[&operands]);
            }
            Terminator::Switch {
                selector,
                cases,
                edges,
            } => {
                let mut operands = vec![self.id(*selector), labels[edges[cases.len()].target]];
                for (&case, edge) in cases.iter().zip(edges) {
                    operands.push(case as Word);
                    if self.function.type_of(*selector) == Type::I64 {
                        operands.push((case >> 32) as Word);
                    }
                    operands.push(labels[edge.target]);
                }
                self.module.code.push(Op::Switch, &[&operands]);
            }
        }
    }
}
