//! The checked program, as the parser hands it to lowering.
//!
//! Every conversion is explicit, the operands of an operator have one type, and `break`,
//! `continue` and `case` have become labels. All nodes live in the build's arena.

use std::cell::Cell;

use clinker_ir::{Linkage, Op, Unroll};

use crate::source::Span;
use crate::token::Punctuator;
use crate::types::{Qualified, Signature, Type};

pub(crate) type Node<'a> = &'a Expression<'a>;

pub(crate) struct Expression<'a> {
    pub kind: Kind<'a>,
    pub ty: Type<'a>,
    pub span: Span,
    /// The longest path to a leaf, which bounds the recursion of whatever walks the tree.
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// The bits of a scalar, sampler, event or pointer, with zeros above its width.
    Constant(u64),
    Variable(&'a Variable<'a>),
    /// A compound literal in a function.
    Temporary(&'a Variable<'a>, &'a Initializer<'a>),
    Dereference(Node<'a>),
    Member(Node<'a>, &'a crate::types::Field<'a>),
    /// An element of an array or a lane of a vector, by a `long` index.
    Element(Node<'a>, Node<'a>),
    Swizzle(Node<'a>, &'a [u8]),
    AddressOf(Node<'a>),
    /// Converts each lane of a value that has as many, or discards it for `void`.
    Convert(Node<'a>),
    /// Keeps the bytes of a value of the same size.
    Reinterpret(Node<'a>),
    Splat(Node<'a>),
    /// The lanes of the parts, in order.
    Vector(&'a [Node<'a>]),
    Negate(Node<'a>),
    /// An arithmetic, bitwise or comparison operator.
    Binary {
        operator: Punctuator,
        left: Node<'a>,
        right: Node<'a>,
        may_contract: bool,
    },
    /// `&&` or `||` on scalars.
    Logical {
        is_and: bool,
        left: Node<'a>,
        right: Node<'a>,
    },
    /// A pointer moved by a `long` number of its pointees.
    Offset(Node<'a>, Node<'a>),
    /// With a vector as its condition, it evaluates both sides and picks by each lane's sign.
    Conditional(Node<'a>, Node<'a>, Node<'a>),
    Assign {
        target: Node<'a>,
        value: Node<'a>,
        yields_old: bool,
    },
    /// In the value of an `Assign`, what its target holds.
    Current,
    Comma(Node<'a>, Node<'a>),
    Call(&'a Function<'a>, &'a [Node<'a>]),
    Intrinsic(Op, &'a [Node<'a>]),
    /// A statement expression, and what gives its value.
    Block(&'a [Statement<'a>], Option<Node<'a>>),
}

impl<'a> Expression<'a> {
    pub fn as_constant(&self) -> Option<u64> {
        match self.kind {
            Kind::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The type of the object that it designates, if it is an lvalue.
    pub fn object(&self) -> Option<Qualified<'a>> {
        let whole = match self.kind {
            Kind::Variable(variable) | Kind::Temporary(variable, _) => variable.ty.get(),
            Kind::Dereference(pointer) => *pointer.ty.pointee()?,
            Kind::Member(base, field) => {
                let mut whole = base.object()?;
                whole.qualifiers.is_const |= field.ty.qualifiers.is_const;
                whole.qualifiers.is_volatile |= field.ty.qualifiers.is_volatile;
                Qualified {
                    align: field.ty.align,
                    ..whole
                }
            }
            Kind::Element(
                Self {
                    kind: Kind::Swizzle(..),
                    ..
                },
                _,
            ) => return None,
            Kind::Element(base, _) | Kind::Swizzle(base, _) => {
                let whole = base.object()?;
                Qualified {
                    align: whole.align.filter(|&align| align < self.ty.align()),
                    ..whole
                }
            }
            _ => return None,
        };
        Some(Qualified {
            ty: self.ty,
            ..whole
        })
    }

    /// The variable that it is, or is a part of.
    pub fn root_variable(&self) -> Option<&'a Variable<'a>> {
        match self.kind {
            Kind::Variable(variable) | Kind::Temporary(variable, _) => Some(variable),
            Kind::Member(base, _) | Kind::Element(base, _) | Kind::Swizzle(base, _) => {
                base.root_variable()
            }
            _ => None,
        }
    }
}

/// An object with a name, a parameter, or a string or compound literal.
pub(crate) struct Variable<'a> {
    pub id: u32,
    pub name: &'a str,
    /// It always has an address space. An initialiser may complete it.
    pub ty: Cell<Qualified<'a>>,
    pub span: Span,
    /// `None` if it is in private memory.
    pub linkage: Option<Linkage>,
    /// Its initial value, if it is defined with one that is known at compile time.
    pub data: Cell<Option<&'a Data<'a>>>,
    pub has_initializer: Cell<bool>,
    /// It is assigned to or has its address taken.
    pub may_change: Cell<bool>,
}

/// The first bytes of an object whose rest is zero, and the pointers among them.
#[derive(Default)]
pub(crate) struct Data<'a> {
    pub bytes: &'a [u8],
    pub pointers: &'a [(u64, Address<'a>)],
}

#[derive(Clone, Copy)]
pub(crate) struct Address<'a> {
    pub variable: &'a Variable<'a>,
    pub offset: i64,
}

/// What to write at which offsets, in order.
pub(crate) struct Initializer<'a> {
    pub parts: &'a [(u64, Part<'a>)],
}

#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Value(Node<'a>),
    Bytes(&'a [u8]),
    Zero(Type<'a>),
}

/// A place to jump to, numbered within its function.
#[derive(Clone, Copy)]
pub(crate) struct Label(pub u32);

#[derive(Clone, Copy)]
pub(crate) enum Statement<'a> {
    Expression(Node<'a>),
    Initialize(&'a Variable<'a>, &'a Initializer<'a>),
    /// The arms of an `if`-`else if` chain, and its last `else`.
    If(&'a [(Node<'a>, &'a [Statement<'a>])], &'a [Statement<'a>]),
    Loop(&'a Loop<'a>),
    Switch(&'a Switch<'a>),
    Label(Label),
    Goto(Label),
    Return(Option<Node<'a>>),
}

pub(crate) struct Loop<'a> {
    pub test_before: Option<Node<'a>>,
    pub body: &'a [Statement<'a>],
    /// Where `continue` goes.
    pub next: Label,
    pub step: Option<Node<'a>>,
    pub test_after: Option<Node<'a>>,
    pub exit: Label,
    pub unroll: Option<Unroll>,
    pub span: Span,
}

/// A jump by cases. The body follows it as ordinary statements.
pub(crate) struct Switch<'a> {
    pub selector: Node<'a>,
    pub cases: &'a [Case],
    pub default: Label,
}

#[derive(Clone, Copy)]
pub(crate) struct Case {
    pub first: i128,
    pub last: i128,
    pub label: Label,
    pub span: Span,
}

pub(crate) struct Function<'a> {
    pub id: u32,
    pub name: &'a str,
    pub signature: &'a Signature<'a>,
    pub span: Span,
    pub origin: Origin<'a>,
    pub linkage: Cell<Linkage>,
    pub is_overloadable: bool,
    pub kernel: Cell<Option<KernelAttributes<'a>>>,
    pub body: Cell<Option<&'a Body<'a>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Origin<'a> {
    Program,
    /// An index into the parser's list of the library's overloads.
    Overload(usize),
    /// Library text that defines it.
    Text(&'a str),
}

#[derive(Clone, Copy, Default)]
pub(crate) struct KernelAttributes<'a> {
    pub required_size: Option<[u32; 3]>,
    pub size_hint: Option<[u32; 3]>,
    pub type_hint: Option<Type<'a>>,
    pub sub_group_size: Option<u32>,
}

pub(crate) struct Body<'a> {
    pub parameters: &'a [Parameter<'a>],
    pub statements: &'a [Statement<'a>],
    pub labels: u32,
    /// A `goto` or `switch` may skip a variable's initialiser.
    pub has_jumps: bool,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub(crate) struct Parameter<'a> {
    pub variable: &'a Variable<'a>,
    /// The `typedef` or enumeration that its specifiers name, and that one's type.
    pub alias: Option<(&'a str, Type<'a>)>,
}
