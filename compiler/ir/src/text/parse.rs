//! Reads the text form. A value's definition must stand before its uses.

use std::str::FromStr;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::{
    Access, AtomicOp, Block, BuiltIn, Def, Edge, Flags, Function, Global, ImageAccess, ImageKind,
    Kernel, Linkage, Location, Module, Op, Parameter, ParameterKind, Qualifiers, Relocation,
    SlotData, Space, Terminator, Type, Unroll, Value,
};

#[derive(Debug, thiserror::Error)]
#[error("line {line}: expected {expected}, found `{found}`")]
pub struct ParseError {
    line: usize,
    expected: &'static str,
    found: String,
}

type Result<T> = std::result::Result<T, ParseError>;

impl FromStr for Module {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        let mut parser = Parser {
            tokens: tokens(text),
            position: 0,
            values: FxHashMap::default(),
        };
        let mut module = Module::default();
        while !parser.peek().is_empty() {
            if parser.accept("kernel") {
                module.kernels.push(parser.kernel()?);
            } else if parser.accept(&module.globals.next_key().to_string()) {
                module.globals.push(parser.global()?);
            } else if parser.accept(&module.functions.next_key().to_string()) {
                module.functions.push(parser.function()?);
            } else {
                return Err(parser.error("a kernel, or the next variable or function"));
            }
        }
        Ok(module)
    }
}

/// The words, quoted names and punctuation of a text, each with its line.
fn tokens(text: &str) -> Vec<(usize, &str)> {
    let is_punctuation = |character| "(){},:=;".contains(character);
    let mut tokens = Vec::new();
    for (line, mut rest) in (1..).zip(text.lines().map(str::trim)) {
        while !rest.is_empty() && !rest.starts_with(';') {
            let length = if let Some(name) = rest.strip_prefix('"') {
                name.find('"').map_or(rest.len(), |end| end + 2)
            } else {
                let end = rest.find(|next: char| next.is_whitespace() || is_punctuation(next));
                end.unwrap_or(rest.len()).max(1)
            };
            tokens.push((line, &rest[..length]));
            rest = rest[length..].trim_start();
        }
    }
    tokens
}

struct Parser<'a> {
    tokens: Vec<(usize, &'a str)>,
    position: usize,
    values: FxHashMap<&'a str, Value>,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens.get(self.position).map_or("", |token| token.1)
    }

    fn error(&self, expected: &'static str) -> ParseError {
        let line = self
            .tokens
            .get(self.position)
            .or(self.tokens.last())
            .map_or(1, |token| token.0);
        ParseError {
            line,
            expected,
            found: self.peek().to_owned(),
        }
    }

    /// Takes the next token if `read` makes something of it.
    fn optional<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| self.position += 1)
    }

    fn take<T>(
        &mut self,
        what: &'static str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T> {
        self.optional(read).ok_or_else(|| self.error(what))
    }

    fn accept(&mut self, word: &str) -> bool {
        self.optional(|token| (token == word).then_some(()))
            .is_some()
    }

    fn expect(&mut self, word: &'static str) -> Result<()> {
        self.take(word, |token| (token == word).then_some(()))
    }

    fn number<T: TryFrom<i128>>(&mut self) -> Result<T> {
        self.take("a number", |token| match token.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16).ok()?.try_into().ok(),
            None => token.parse::<i128>().ok()?.try_into().ok(),
        })
    }

    fn name(&mut self) -> Result<String> {
        self.take("a name", |token| {
            Some(token.strip_prefix('"')?.strip_suffix('"')?.to_owned())
        })
    }

    fn entity<T: EntityRef>(&mut self, prefix: &'static str) -> Result<T> {
        self.take(prefix, |token| {
            Some(T::new(
                token.strip_prefix(prefix)?.parse::<u16>().ok()?.into(),
            ))
        })
    }

    fn ty(&mut self) -> Result<Type> {
        self.take("a type", Type::from_name)
    }

    fn space(&mut self) -> Result<Space> {
        self.take("an address space", Space::from_name)
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.expect("(")?;
        let mut items = Vec::new();
        while !self.accept(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn size_and_alignment(&mut self) -> Result<(u64, u32)> {
        self.expect("size")?;
        let size = self.number()?;
        self.expect("align")?;
        Ok((size, self.number()?))
    }

    fn global(&mut self) -> Result<Global> {
        self.expect("=")?;
        let linkage = self.take("a linkage", Linkage::from_name)?;
        let (space, name) = (self.space()?, self.name()?);
        let (size, align) = self.size_and_alignment()?;
        let hexadecimal = |token: &str| {
            let digits = token.trim_matches('"');
            let starts = (0..digits.len()).step_by(2);
            starts
                .map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok())
                .collect()
        };
        let bytes = self
            .accept("bytes")
            .then(|| self.take("bytes", hexadecimal))
            .transpose()?;
        let mut relocations = Vec::new();
        while self.accept("pointer") {
            let (offset, target) = (self.number()?, self.entity("global")?);
            relocations.push(Relocation {
                offset,
                target,
                addend: self.number()?,
            });
        }
        let location = Location::default();
        Ok(Global {
            name,
            linkage,
            space,
            size,
            align,
            bytes,
            relocations,
            location,
        })
    }

    fn kernel(&mut self) -> Result<Kernel> {
        Ok(Kernel::new(
            self.name()?,
            self.entity("function")?,
            self.list(Self::parameter)?,
        ))
    }

    fn parameter(&mut self) -> Result<Parameter> {
        let name = self.name()?;
        let kind = if self.accept("value") {
            ParameterKind::Value {
                size: self.number()?,
            }
        } else if self.accept("buffer") {
            ParameterKind::Buffer(self.space()?)
        } else if self.accept("local") {
            ParameterKind::Local {
                align: self.number()?,
            }
        } else if self.accept("image") {
            let kind = self.take("an image type", ImageKind::from_name)?;
            ParameterKind::Image(
                kind,
                self.take("an access qualifier", ImageAccess::from_name)?,
            )
        } else {
            self.expect("sampler")?;
            ParameterKind::Sampler
        };
        let qualifiers = Qualifiers {
            is_restrict: self.accept("restrict"),
            ..Default::default()
        };
        Ok(Parameter {
            name,
            type_name: String::new(),
            kind,
            qualifiers,
        })
    }

    fn function(&mut self) -> Result<Function> {
        self.expect("=")?;
        let linkage = self.take("a linkage", Linkage::from_name)?;
        let (name, parameters) = (self.name()?, self.list(Self::ty)?);
        self.expect("->")?;
        let mut function = Function::new(name, linkage, parameters, self.list(Self::ty)?);
        if self.accept("{") {
            self.values.clear();
            while self.accept(&function.slots.next_key().to_string()) {
                let (size, align) = self.size_and_alignment()?;
                function.slots.push(SlotData { size, align });
            }
            while !self.accept("}") {
                self.block(&mut function)?;
            }
        }
        Ok(function)
    }

    fn label(&mut self, function: &mut Function) -> Result<Block> {
        let block = self.entity("block")?;
        while !function.blocks.is_valid(block) {
            function.add_block();
        }
        Ok(block)
    }

    fn definition(&mut self) -> Result<(&'a str, Type)> {
        let name = self.take("a value", |token| token.starts_with('v').then_some(token))?;
        self.expect(":")?;
        Ok((name, self.ty()?))
    }

    fn block(&mut self, function: &mut Function) -> Result<()> {
        let block = self.label(function)?;
        for (name, ty) in self.list(Self::definition)? {
            self.values.insert(name, function.add_parameter(block, ty));
        }
        if self.accept("unroll") {
            let factor = self.number()?;
            function.blocks[block].unroll = Some(if factor == 0 {
                Unroll::Full
            } else {
                Unroll::By(factor)
            });
        }
        self.expect(":")?;
        loop {
            if let Some(terminator) = self.terminator(function)? {
                function.blocks[block].terminator = terminator;
                return Ok(());
            }
            self.inst(function, block)?;
        }
    }

    fn inst(&mut self, function: &mut Function, block: Block) -> Result<()> {
        let mut results = Vec::new();
        while self.peek().starts_with('v') {
            results.push(self.definition()?);
            if !self.accept(",") {
                self.expect("=")?;
            }
        }
        let (op, operands) = (self.op()?, self.operands(function)?);
        let inst = function.add_inst(op, &operands, results.iter().map(|result| result.1));
        if self.accept("no_signed_wrap") {
            function.insts[inst].flags = Flags::NoSignedWrap;
        } else if self.accept("no_unsigned_wrap") {
            function.insts[inst].flags = Flags::NoUnsignedWrap;
        } else if self.accept("relaxed") {
            function.insts[inst].flags = Flags::Relaxed;
        }
        let names = results.iter().map(|result| result.0);
        self.values
            .extend(names.zip(function.insts[inst].results.iter().copied()));
        function.blocks[block].insts.push(inst);
        Ok(())
    }

    fn access(&mut self) -> Result<Access> {
        Ok(Access {
            space: self.space()?,
            align: self.number()?,
            volatile: self.accept("volatile"),
        })
    }

    fn op(&mut self) -> Result<Op> {
        Ok(if self.accept("load") {
            Op::Load(self.access()?)
        } else if self.accept("store") {
            Op::Store(self.access()?)
        } else if self.accept("call") {
            Op::Call(self.entity("function")?)
        } else if self.accept("argument") {
            Op::Argument {
                index: self.number()?,
                offset: self.number()?,
            }
        } else if self.accept("argument_address") {
            Op::ArgumentAddress(self.number()?)
        } else if self.accept("input") {
            Op::Input(self.take("an input", BuiltIn::from_name)?, self.number()?)
        } else if self.accept("push_constant") {
            Op::PushConstant(self.number()?)
        } else if self.accept("load_narrow") {
            Op::LoadNarrow(self.access()?, self.ty()?)
        } else if self.accept("store_narrow") {
            Op::StoreNarrow(self.access()?, self.ty()?)
        } else if let Some(atomic) = self.optional(AtomicOp::from_name) {
            Op::Atomic(atomic, self.space()?)
        } else {
            self.take("an operation", |name| Op::intrinsic(name, Space::Generic))?
        })
    }

    fn operand(&mut self, function: &mut Function) -> Result<Value> {
        if let Some(ty) = self.optional(Type::from_name) {
            if self.accept("undefined") {
                return Ok(function.undefined(ty));
            }
            Ok(function.constant(ty, self.number::<i128>()? as u64))
        } else if self.peek().starts_with("slot") {
            Ok(function.intern(Type::Ptr, Def::Slot(self.entity("slot")?)))
        } else if self.peek().starts_with("global") {
            Ok(function.global_address(self.entity("global")?))
        } else {
            let value = self.values.get(self.peek()).copied();
            self.take("a value that is defined above", |_| value)
        }
    }

    fn operands(&mut self, function: &mut Function) -> Result<Vec<Value>> {
        self.list(|parser| parser.operand(function))
    }

    fn edge(&mut self, function: &mut Function) -> Result<Edge> {
        Ok(Edge {
            target: self.label(function)?,
            arguments: self.operands(function)?.into(),
        })
    }

    fn terminator(&mut self, function: &mut Function) -> Result<Option<Terminator>> {
        Ok(Some(if self.accept("unreachable") {
            Terminator::Unreachable
        } else if self.accept("return") {
            Terminator::Return(self.operands(function)?.into())
        } else if self.accept("jump") {
            Terminator::Jump(self.edge(function)?)
        } else if self.accept("branch") {
            let condition = self.operand(function)?;
            let edges = self.list(|parser| parser.edge(function))?;
            Terminator::Branch(
                condition,
                edges.try_into().map_err(|_| self.error("two edges"))?,
            )
        } else if self.accept("switch") {
            let (selector, cases) = (self.operand(function)?, self.list(Self::number)?);
            Terminator::Switch {
                selector,
                cases,
                edges: self.list(|parser| parser.edge(function))?,
            }
        } else {
            return Ok(None);
        }))
    }
}
