//! The drivers that passes change a function with.

use clinker_ir::{
    Block, Builder, Def, Edge, Flow, Function, Inst, InstData, Terminator, Type, Value, Values,
};

/// Offers every instruction to `lower`, definitions before uses. It either declines, or builds
/// other code, with new blocks if it likes, and gives the values that replace the results.
pub fn rewrite(
    function: &mut Function,
    mut lower: impl FnMut(&mut Builder, Inst, &InstData) -> Option<Values>,
) {
    for block in Flow::new(function).order {
        rewrite_block(function, block, &mut lower);
    }
    function.resolve_aliases();
}

/// As [`rewrite`], for one block. It leaves aliases behind.
pub fn rewrite_block(
    function: &mut Function,
    block: Block,
    mut lower: impl FnMut(&mut Builder, Inst, &InstData) -> Option<Values>,
) {
    let insts = std::mem::take(&mut function.blocks[block].insts);
    let terminator = std::mem::take(&mut function.blocks[block].terminator);
    let mut builder = Builder::at(function, block);
    for inst in insts {
        builder.resolve_operands(inst);
        let data = builder.insts[inst].clone();
        builder.location = data.location;
        if let Some(results) = lower(&mut builder, inst, &data) {
            debug_assert_eq!(results.len(), data.results.len());
            std::iter::zip(data.results, results).for_each(|(old, new)| builder.replace(old, new));
        } else {
            let current = builder.block;
            builder.blocks[current].insts.push(inst);
        }
    }
    builder.terminate(terminator);
}

/// The replacement for an instruction with one result.
pub fn one(value: Value) -> Option<Values> {
    Some(Values::from_slice(&[value]))
}

/// The bits of a value that must be constant or undefined.
pub fn constant_bits(function: &Function, value: Value) -> u64 {
    match function.def(value) {
        Def::Constant(bits) => bits,
        Def::Undefined => 0,
        other => unreachable!("{other:?} was not lowered"),
    }
}

/// Builds code ahead of a block's first instruction. It must stay in the block.
pub fn prepend<T>(
    function: &mut Function,
    block: Block,
    build: impl FnOnce(&mut Builder) -> T,
) -> T {
    let rest = std::mem::take(&mut function.blocks[block].insts);
    let result = build(&mut Builder::at(function, block));
    function.blocks[block].insts.extend(rest);
    result
}

/// Leads every way out of a kernel to one new block, which returns.
pub fn join_exits(function: &mut Function) -> Block {
    let exit = function.add_block();
    for block in Flow::new(function).order {
        if function.blocks[block].terminator.edges().is_empty() {
            Builder::at(function, block).jump(exit, &[]);
        }
    }
    function.blocks[exit].terminator = Terminator::Return(Values::new());
    exit
}

/// Builds a copy of an instruction that runs only if a condition holds, and else gives zeros.
pub fn when(builder: &mut Builder, condition: Value, inst: &InstData) -> Values {
    let (run, after) = (builder.add_block(), builder.add_block());
    let (mut zeros, mut results) = (Values::new(), Values::new());
    for &result in &inst.results {
        let ty = builder.type_of(result);
        zeros.push(builder.constant(ty, 0));
        results.push(builder.add_parameter(after, ty));
    }
    let skip = Edge {
        target: after,
        arguments: zeros,
    };
    builder.terminate(Terminator::Branch(condition, [run.into(), skip]));
    builder.block = run;
    let given = builder.push_like(inst, &inst.operands);
    builder.jump(after, &given);
    builder.block = after;
    results
}

/// Builds a choice among `cases` of a selector, where the last stands for every other value too.
/// Gives the results that `arm` builds for the case that applies.
pub fn dispatch(
    builder: &mut Builder,
    selector: Value,
    cases: &[u64],
    mut arm: impl FnMut(&mut Builder, usize) -> Values,
) -> Values {
    let (start, join) = (builder.block, builder.add_block());
    let mut edges = Vec::new();
    let mut results = Values::new();
    for index in 0..cases.len() {
        builder.block = builder.add_block();
        edges.push(Edge::from(builder.block));
        let values = arm(builder, index);
        builder.jump(join, &values);
        for &value in &values[results.len()..] {
            let ty = builder.type_of(value);
            results.push(builder.add_parameter(join, ty));
        }
    }
    let cases = cases[..cases.len() - 1].to_vec();
    builder.blocks[start].terminator = Terminator::Switch {
        selector,
        cases,
        edges,
    };
    builder.block = join;
    results
}

/// Passes some block parameters as words instead.
///
/// `words` says how many a parameter takes, or zero to leave it. `join` builds the parameter from
/// them. The arguments follow in [`WordParameters::split_arguments`].
pub struct WordParameters {
    /// For each block that changed, the number of words of each former parameter.
    changed: rustc_hash::FxHashMap<Block, Vec<usize>>,
}

impl WordParameters {
    pub fn new(
        function: &mut Function,
        words: impl Fn(&Function, Value) -> usize,
        mut join: impl FnMut(&mut Builder, Value, &[Value]) -> Value,
    ) -> Self {
        let mut changed = rustc_hash::FxHashMap::default();
        for block in Flow::new(function).order {
            let parameters = function.blocks[block].parameters.iter();
            let counts: Vec<usize> = parameters.map(|&value| words(function, value)).collect();
            if counts.iter().all(|&count| count == 0) {
                continue;
            }
            let parameters = std::mem::take(&mut function.blocks[block].parameters);
            prepend(function, block, |builder| {
                for (old, &count) in parameters.into_iter().zip(&counts) {
                    if count == 0 {
                        builder.blocks[block].parameters.push(old);
                        continue;
                    }
                    let parts: Values = (0..count)
                        .map(|_| builder.add_parameter(block, Type::I32))
                        .collect();
                    let new = join(builder, old, &parts);
                    builder.replace(old, new);
                }
            });
            changed.insert(block, counts);
        }
        Self { changed }
    }

    /// Builds the words of each argument for a changed parameter.
    pub fn split_arguments(
        self,
        function: &mut Function,
        mut split: impl FnMut(&mut Builder, Value) -> Values,
    ) {
        function.resolve_aliases();
        for block in Flow::new(function).order {
            let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
            let mut builder = Builder::at(function, block);
            for edge in terminator.edges_mut() {
                let Some(counts) = self.changed.get(&edge.target) else {
                    continue;
                };
                for (argument, &count) in
                    std::mem::take(&mut edge.arguments).into_iter().zip(counts)
                {
                    if count == 0 {
                        edge.arguments.push(argument);
                    } else {
                        edge.arguments.extend(split(&mut builder, argument));
                    }
                }
            }
            builder.terminate(terminator);
        }
    }
}
