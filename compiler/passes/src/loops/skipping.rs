//! Finds out whether the sub-groups of a work-group may pass a barrier by a different number of times.
//!
//! They may in a loop that skips its barriers and whose trips differ between them. Any other loop
//! with a barrier makes the same trips for all, or the program is wrong.

use clinker_ir::{Block, BuiltIn, Def, Function, Op, Space, Value};
use cranelift_entity::EntitySet;

use super::Loops;

/// The most values that are searched before a loop is taken to diverge.
const MOST_VALUES: usize = 256;

/// Every access must name the one space that it touches.
pub fn skips_barriers_unevenly(function: &Function) -> bool {
    let mut barriers = EntitySet::new();
    for (block, data) in &function.blocks {
        let mut insts = data.insts.iter();
        barriers.extend(
            insts
                .any(|&it| function.insts[it].op == Op::Barrier)
                .then_some(block),
        );
    }
    let Some(loops) = (!barriers.is_empty())
        .then(|| Loops::new(function))
        .flatten()
    else {
        return false;
    };
    let survey = Survey {
        function,
        loops: &loops,
        barriers: &barriers,
    };
    let mut headers = loops
        .flow
        .order
        .iter()
        .filter(|&&it| loops.flow.is_loop_header(it));
    headers.any(|&header| survey.has_several_entries(header) || survey.is_uneven(header))
}

struct Survey<'a> {
    function: &'a Function,
    loops: &'a Loops,
    barriers: &'a EntitySet<Block>,
}

impl Survey<'_> {
    /// Whether a barrier may be on a loop that is entered elsewhere too, of which little is known.
    fn has_several_entries(&self, header: Block) -> bool {
        let Loops {
            flow, dominators, ..
        } = self.loops;
        flow.predecessors(header).iter().any(|&source| {
            let ranks = flow.rank(header)..=flow.rank(source);
            !dominators.dominates(header, source)
                && !ranks.is_empty()
                && self
                    .barriers
                    .iter()
                    .any(|it| ranks.contains(&flow.rank(it)))
        })
    }

    fn is_uneven(&self, header: Block) -> bool {
        let blocks = self.loops.blocks[header].iter();
        let mut barriers = blocks.filter(|&&it| self.barriers.contains(it)).peekable();
        barriers.peek().is_some()
            && !barriers.any(|&block| self.loops.always_passes(header, block))
            && !self.are_uniform(
                self.guards(header)
                    .chain(self.exit_conditions(header))
                    .collect(),
            )
    }

    /// The conditions that lead to a block from the last barrier before it.
    fn guards(&self, block: Block) -> impl Iterator<Item = Value> {
        let Loops {
            flow,
            dominators,
            nest,
            ..
        } = self.loops;
        let above = std::iter::successors(Some(block), |&block| dominators.parent(block));
        let arms = above.take_while(|&arm| !self.barriers.contains(arm));
        let forks = arms.filter_map(move |arm| {
            let sources = flow.predecessors(arm).iter().copied();
            let mut entries = sources.filter(|&source| flow.rank(source) < flow.rank(arm));
            let fork = entries.next().filter(|_| entries.next().is_none())?;
            // All that entered a loop leave it, whatever its condition is.
            (nest.around(fork).all(|header| nest.contains(header, arm))).then_some(fork)
        });
        forks.flat_map(|fork| {
            self.function.blocks[fork]
                .terminator
                .operands()
                .iter()
                .copied()
        })
    }

    fn exit_conditions(&self, header: Block) -> impl Iterator<Item = Value> {
        self.loops.blocks[header].iter().flat_map(move |&block| {
            let terminator = &self.function.blocks[block].terminator;
            let mut edges = terminator.edges().iter();
            let leaves = edges.any(|edge| !self.loops.nest.contains(header, edge.target));
            let conditions = || {
                terminator
                    .operands()
                    .iter()
                    .copied()
                    .chain(self.guards(block))
            };
            leaves.then(conditions).into_iter().flatten()
        })
    }

    /// Whether a whole work-group is known to agree on some values.
    fn are_uniform(&self, mut work: Vec<Value>) -> bool {
        let (function, mut seen) = (self.function, EntitySet::new());
        for _ in 0..MOST_VALUES {
            let Some(value) = std::iter::from_fn(|| work.pop()).find(|&it| seen.insert(it)) else {
                return true;
            };
            match function.def(value) {
                Def::Result(inst) if is_uniform_operation(function.insts[inst].op) => {
                    work.extend(&function.insts[inst].operands);
                }
                Def::Parameter(header) if self.has_one_way_in_and_round(header) => {
                    let parameters = function.blocks[header].parameters.iter();
                    let index = parameters.take_while(|&&it| it != value).count();
                    for &source in self.loops.flow.predecessors(header) {
                        let edges = function.blocks[source].terminator.edges().iter();
                        let edges = edges.filter(|edge| edge.target == header);
                        work.extend(edges.map(|edge| edge.arguments[index]));
                    }
                    work.extend(self.exit_conditions(header));
                }
                Def::Result(_) | Def::Parameter(_) => return false,
                _ => {}
            }
        }
        false
    }

    fn has_one_way_in_and_round(&self, header: Block) -> bool {
        !self.loops.blocks[header].is_empty() && self.loops.flow.predecessors(header).len() == 2
    }
}

/// Whether work-items that agree on the operands agree on the results.
fn is_uniform_operation(op: Op) -> bool {
    match op {
        Op::Input(input, _) => input == BuiltIn::WorkgroupId,
        Op::Load(access) => !access.volatile && access.space != Space::Private,
        op => op.is_pure(),
    }
}
