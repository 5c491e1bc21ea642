//! Writes the text form. Values and blocks are numbered in the order that they appear.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;

use crate::{
    Access, Block, Def, Edge, Flags, Flow, Function, Global, InstData, Kernel, Module, Op,
    ParameterKind, Terminator, Unroll, Value,
};

impl Display for Module {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for (id, global) in &self.globals {
            writeln!(out, "{id} = {global}")?;
        }
        for (id, function) in &self.functions {
            writeln!(out, "{id} = {function}")?;
        }
        self.kernels
            .iter()
            .try_for_each(|kernel| writeln!(out, "{kernel}"))
    }
}

/// A name between quotes, without the characters that would end it.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace(['"', '\n'], "'"))
}

/// Items between parentheses.
fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("({})", items.join(", "))
}

impl Display for Global {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self {
            linkage,
            space,
            size,
            align,
            ..
        } = self;
        write!(
            out,
            "{linkage} {space} {} size {size} align {align}",
            quoted(&self.name)
        )?;
        if let Some(bytes) = &self.bytes {
            let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            write!(out, " bytes \"{digits}\"")?;
        }
        self.relocations.iter().try_for_each(|pointer| {
            write!(
                out,
                " pointer {} {} {}",
                pointer.offset, pointer.target, pointer.addend
            )
        })
    }
}

impl Display for Kernel {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let parameters = self.parameters.iter().map(|parameter| {
            let kind = match parameter.kind {
                ParameterKind::Value { size } => format!("value {size}"),
                ParameterKind::Buffer(space) => format!("buffer {space}"),
                ParameterKind::Local { align } => format!("local {align}"),
                ParameterKind::Image(kind, access) => format!("image {kind} {access}"),
                ParameterKind::Sampler => "sampler".to_owned(),
            };
            let restrict = if parameter.qualifiers.is_restrict {
                " restrict"
            } else {
                ""
            };
            format!("{} {kind}{restrict}", quoted(&parameter.name))
        });
        write!(
            out,
            "kernel {} {} {}",
            quoted(&self.name),
            self.entry,
            list(parameters)
        )
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let volatile = if self.volatile { " volatile" } else { "" };
        write!(out, "{} {}{volatile}", self.space, self.align)
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match *self {
            Op::Load(access) => write!(out, "load {access}"),
            Op::Store(access) => write!(out, "store {access}"),
            Op::LoadNarrow(access, ty) => write!(out, "load_narrow {access} {ty}"),
            Op::StoreNarrow(access, ty) => write!(out, "store_narrow {access} {ty}"),
            Op::Atomic(atomic, space) => write!(out, "{atomic} {space}"),
            Op::Query(query) => write!(out, "{query}"),
            Op::Call(callee) => write!(out, "call {callee}"),
            Op::Argument { index, offset } => write!(out, "argument {index} {offset}"),
            Op::ArgumentAddress(index) => write!(out, "argument_address {index}"),
            Op::Input(input, component) => write!(out, "input {input} {component}"),
            Op::PushConstant(offset) => write!(out, "push_constant {offset}"),
            plain => out.write_str(plain.plain_name().expect("it has no fields")),
        }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (parameters, results) = (list(&self.parameters), list(&self.results));
        write!(
            out,
            "{} {}{parameters} -> {results}",
            self.linkage,
            quoted(&self.name)
        )?;
        if self.is_declaration() {
            return Ok(());
        }
        writeln!(out, " {{")?;
        for (slot, data) in &self.slots {
            writeln!(out, "    {slot} size {} align {}", data.size, data.align)?;
        }
        let order = Flow::new(self).order;
        let names = Names::new(self, &order);
        for block in order {
            let data = &self.blocks[block];
            let parameters = list(data.parameters.iter().map(|&value| names.typed(value)));
            write!(out, "block{}{parameters}", names.blocks[block])?;
            match data.unroll {
                Some(Unroll::Full) => writeln!(out, " unroll 0:")?,
                Some(Unroll::By(factor)) => writeln!(out, " unroll {factor}:")?,
                None => writeln!(out, ":")?,
            }
            for &inst in &data.insts {
                writeln!(out, "    {}", names.inst(&self.insts[inst]))?;
            }
            writeln!(out, "    {}", names.terminator(&data.terminator))?;
        }
        write!(out, "}}")
    }
}

struct Names<'a> {
    function: &'a Function,
    values: SecondaryMap<Value, Option<usize>>,
    blocks: SecondaryMap<Block, usize>,
}

impl<'a> Names<'a> {
    fn new(function: &'a Function, order: &[Block]) -> Self {
        let mut names = Self {
            function,
            values: SecondaryMap::new(),
            blocks: SecondaryMap::new(),
        };
        let mut numbers = 0..;
        for (number, &block) in order.iter().enumerate() {
            names.blocks[block] = number;
            let data = &function.blocks[block];
            let results = data
                .insts
                .iter()
                .flat_map(|&inst| &function.insts[inst].results);
            for &value in data.parameters.iter().chain(results) {
                names.values[value] = numbers.next();
            }
        }
        names
    }

    fn value(&self, value: Value) -> String {
        let ty = self.function.type_of(value);
        match (self.function.def(value), self.values[value]) {
            (Def::Constant(bits), _)
                if ty.is_integer() && ty.signed(bits).unsigned_abs() < 4096 =>
            {
                format!("{ty} {}", ty.signed(bits))
            }
            (Def::Constant(bits @ 0..=9), _) => format!("{ty} {bits}"),
            (Def::Constant(bits), _) => format!("{ty} {bits:#x}"),
            (Def::Undefined, _) => format!("{ty} undefined"),
            (Def::Slot(slot), _) => slot.to_string(),
            (Def::Global(global), _) => global.to_string(),
            (Def::Alias(original), _) => self.value(original),
            (_, Some(number)) => format!("v{number}"),
            (_, None) => format!("lost_{value}"),
        }
    }

    fn typed(&self, value: Value) -> String {
        format!("{}: {}", self.value(value), self.function.type_of(value))
    }

    fn operands(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.value(value)))
    }

    fn inst(&self, inst: &InstData) -> String {
        let results: Vec<String> = inst
            .results
            .iter()
            .map(|&value| self.typed(value))
            .collect();
        let equals = if results.is_empty() { "" } else { " = " };
        let flags = match inst.flags {
            Flags::None => "",
            Flags::NoSignedWrap => " no_signed_wrap",
            Flags::NoUnsignedWrap => " no_unsigned_wrap",
            Flags::Relaxed => " relaxed",
        };
        let operands = self.operands(&inst.operands);
        format!(
            "{}{equals}{} {operands}{flags}",
            results.join(", "),
            inst.op
        )
    }

    fn edge(&self, edge: &Edge) -> String {
        format!(
            "block{}{}",
            self.blocks[edge.target],
            self.operands(&edge.arguments)
        )
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let edges = list(terminator.edges().iter().map(|edge| self.edge(edge)));
        match terminator {
            Terminator::Unreachable => "unreachable".to_owned(),
            Terminator::Jump(edge) => format!("jump {}", self.edge(edge)),
            Terminator::Branch(condition, _) => {
                format!("branch {} {edges}", self.value(*condition))
            }
            Terminator::Switch {
                selector, cases, ..
            } => {
                format!("switch {} {} {edges}", self.value(*selector), list(cases))
            }
            Terminator::Return(values) => format!("return {}", self.operands(values)),
        }
    }
}
