//! Natural loops, and the passes that copy them or move code out of them.

mod accumulators;
mod copy;
mod frequency;
mod hoist;
mod invariants;
mod partial;
mod peel;
mod skipping;
mod unroll;
mod windows;

use clinker_ir::{Block, Def, Dominators, Edge, Flow, Function, Inst, Value, Values};
use cranelift_entity::SecondaryMap;

pub use accumulators::keep_accumulators;
pub use frequency::estimate_work;
pub use hoist::hoist_invariants;
pub use partial::unroll_partly;
pub use peel::peel_first_trips;
pub use skipping::skips_barriers_unevenly;
pub use unroll::unroll;
pub use windows::count_windows;

/// Which loops each block is in. A loop goes by its header.
#[derive(Default)]
pub struct Nest {
    /// A header is in its own loop.
    innermost: SecondaryMap<Block, Option<Block>>,
    /// The loop around a block, not counting one that it is the header of.
    pub enclosing: SecondaryMap<Block, Option<Block>>,
}

impl Nest {
    pub fn new(flow: &Flow, dominators: &Dominators) -> Self {
        let mut nest = Self::default();
        for &header in flow.order.iter().rev() {
            let mut work = flow.predecessors(header).to_vec();
            work.retain(|&source| dominators.dominates(header, source));
            if !work.is_empty() {
                nest.innermost[header] = Some(header);
            }
            // Back from the latches to the header, over inner loops, which are known already.
            while let Some(mut block) = work.pop() {
                while let Some(outer) = nest.enclosing[block] {
                    block = outer;
                }
                if block != header {
                    nest.enclosing[block] = Some(header);
                    nest.innermost[block].get_or_insert(header);
                    work.extend(flow.predecessors(block));
                }
            }
        }
        nest
    }

    /// The loops that a block is in, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(self.innermost[block], |&header| self.enclosing[header])
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.around(block).any(|around| around == header)
    }
}

/// What the passes on loops know of a function.
struct Loops {
    flow: Flow,
    dominators: Dominators,
    nest: Nest,
    /// The blocks of each loop, in reverse postorder.
    blocks: SecondaryMap<Block, Vec<Block>>,
    homes: SecondaryMap<Inst, Option<Block>>,
}

impl Loops {
    /// Gives `None` if the function has no loop.
    fn new(function: &Function) -> Option<Self> {
        let flow = Flow::new(function);
        flow.order
            .iter()
            .find(|&&block| flow.is_loop_header(block))?;
        let dominators = Dominators::new(&flow);
        let nest = Nest::new(&flow, &dominators);
        let (mut blocks, mut homes) = (
            SecondaryMap::<Block, Vec<Block>>::new(),
            SecondaryMap::new(),
        );
        for &block in &flow.order {
            nest.around(block)
                .for_each(|header| blocks[header].push(block));
            function.blocks[block]
                .insts
                .iter()
                .for_each(|&inst| homes[inst] = Some(block));
        }
        Some(Self {
            flow,
            dominators,
            nest,
            blocks,
            homes,
        })
    }

    /// The block that defines a value, if one does.
    fn home(&self, function: &Function, value: Value) -> Option<Block> {
        match function.def(value) {
            Def::Parameter(block) => Some(block),
            Def::Result(inst) => self.homes[inst],
            _ => None,
        }
    }

    fn defines(&self, header: Block, function: &Function, value: Value) -> bool {
        self.home(function, value)
            .is_some_and(|home| self.nest.contains(header, home))
    }

    fn is_innermost(&self, header: Block) -> bool {
        let mut blocks = self.blocks[header].iter();
        blocks.all(|&block| self.nest.around(block).next() == Some(header))
    }

    /// Whether every trip that goes round again passes through a block.
    fn always_passes(&self, header: Block, block: Block) -> bool {
        let mut latches = self
            .flow
            .predecessors(header)
            .iter()
            .filter(|&&source| self.nest.contains(header, source));
        latches.all(|&latch| self.dominators.dominates(block, latch))
    }

    fn back_edges<'a>(
        &'a self,
        function: &'a Function,
        header: Block,
    ) -> impl Iterator<Item = &'a Edge> {
        let edges = self.blocks[header]
            .iter()
            .flat_map(|&block| function.blocks[block].terminator.edges());
        edges.filter(move |edge| edge.target == header)
    }

    /// Leads the edges that enter a loop elsewhere.
    fn redirect_entries(&self, function: &mut Function, header: Block, target: Block) {
        for &source in self
            .flow
            .predecessors(header)
            .iter()
            .filter(|&&source| !self.nest.contains(header, source))
        {
            let edges = function.blocks[source].terminator.edges_mut().iter_mut();
            edges
                .filter(|edge| edge.target == header)
                .for_each(|edge| edge.target = target);
        }
    }
}

/// Makes an empty block with parameters like another's, and gives those too.
fn block_like(function: &mut Function, model: Block) -> (Block, Values) {
    let block = function.add_block();
    let models = function.blocks[model].parameters.clone();
    let parameters = models
        .into_iter()
        .map(|value| function.add_parameter(block, function.type_of(value)));
    (block, parameters.collect())
}
