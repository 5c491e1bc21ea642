//! Tokens, shared by the preprocessor and the parser, with the tables of their spellings.

use crate::source::Span;
use crate::symbol::{Symbol, Symbols};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    /// White space comes before it.
    pub spaced: bool,
    /// It names a macro that was being expanded when it was met, so it is never replaced.
    pub inert: bool,
    /// The spelling, for every kind but punctuators and markers.
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator(Punctuator),
    /// A character that starts no token, or a quote that its line does not close.
    Stray,
    /// Opens a pragma that the parser obeys; `PragmaEnd` closes it.
    PragmaStart,
    PragmaEnd,
    /// Marks where the replacement of the macro named by the symbol ends.
    MacroEnd,
    LineEnd,
    End,
}

impl Token {
    pub fn new(kind: TokenKind, symbol: Symbol, span: Span) -> Self {
        Self {
            kind,
            spaced: false,
            inert: false,
            symbol,
            span,
        }
    }

    pub fn marker(kind: TokenKind, span: Span) -> Self {
        Self::new(kind, Symbol::EMPTY, span)
    }

    pub fn is(self, punctuator: Punctuator) -> bool {
        self.kind == TokenKind::Punctuator(punctuator)
    }

    pub fn is_identifier(self) -> bool {
        self.kind == TokenKind::Identifier
    }

    pub fn spelling(self, symbols: &Symbols) -> &str {
        match self.kind {
            TokenKind::Punctuator(punctuator) => punctuator.spelling(),
            _ => symbols.text(self.symbol),
        }
    }
}

/// The tokens' spellings, with one space wherever the source had any.
pub(crate) fn spell(tokens: &[Token], symbols: &Symbols) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.spelling(symbols));
    }
    text
}

macro_rules! punctuators {
    ($($name:ident = $spelling:literal $(| $digraph:literal)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Punctuator {
            $($name,)*
        }

        impl Punctuator {
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Self::$name => $spelling,)*
                }
            }

            /// The punctuator spelt by exactly these bytes.
            #[inline(always)]
            pub fn from_spelling(bytes: &[u8]) -> Option<Self> {
                $(
                    if bytes == $spelling.as_bytes() $(|| bytes == $digraph.as_bytes())? {
                        return Some(Self::$name);
                    }
                )*
                None
            }
        }
    };
}

punctuators! {
    OpenParen = "(", CloseParen = ")", Comma = ",", Semicolon = ";",
    OpenBracket = "[" | "<:", CloseBracket = "]" | ":>",
    OpenBrace = "{" | "<%", CloseBrace = "}" | "%>",
    Assign = "=", Dot = ".", Arrow = "->", Ellipsis = "...", Question = "?", Colon = ":",
    Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%",
    Ampersand = "&", Bar = "|", Caret = "^", Tilde = "~", Bang = "!",
    ShiftLeft = "<<", ShiftRight = ">>", Increment = "++", Decrement = "--",
    Less = "<", Greater = ">", LessEqual = "<=", GreaterEqual = ">=",
    Equal = "==", NotEqual = "!=", LogicalAnd = "&&", LogicalOr = "||",
    PlusAssign = "+=", MinusAssign = "-=", StarAssign = "*=", SlashAssign = "/=",
    PercentAssign = "%=", AmpersandAssign = "&=", BarAssign = "|=", CaretAssign = "^=",
    ShiftLeftAssign = "<<=", ShiftRightAssign = ">>=",
    Hash = "#" | "%:", HashHash = "##" | "%:%:",
}

impl Punctuator {
    /// How tightly it binds as a binary operator, from 1 for `||` up.
    pub fn precedence(self) -> Option<u8> {
        use Punctuator::*;
        Some(match self {
            LogicalOr => 1,
            LogicalAnd => 2,
            Bar => 3,
            Caret => 4,
            Ampersand => 5,
            Equal | NotEqual => 6,
            Less | Greater | LessEqual | GreaterEqual => 7,
            ShiftLeft | ShiftRight => 8,
            Plus | Minus => 9,
            Star | Slash | Percent => 10,
            _ => return None,
        })
    }
}

macro_rules! keywords {
    ($($name:ident = $($spelling:literal)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Keyword {
            $($name,)*
        }

        pub(crate) const KEYWORDS: &[(&str, Keyword)] = &[$($(($spelling, Keyword::$name),)+)*];
    };
}

keywords! {
    Void = "void", Bool = "bool" | "_Bool", Char = "char", Short = "short", Int = "int",
    Long = "long", Half = "half", Float = "float", Double = "double",
    Signed = "signed" | "__signed" | "__signed__", Unsigned = "unsigned",
    Struct = "struct", Union = "union", Enum = "enum",
    Typeof = "typeof" | "__typeof" | "__typeof__",
    Const = "const" | "__const" | "__const__",
    Volatile = "volatile" | "__volatile" | "__volatile__",
    Restrict = "restrict" | "__restrict" | "__restrict__",
    Global = "global" | "__global", Local = "local" | "__local",
    Constant = "constant" | "__constant", Private = "private" | "__private",
    Generic = "generic" | "__generic",
    ReadOnly = "read_only" | "__read_only", WriteOnly = "write_only" | "__write_only",
    ReadWrite = "read_write" | "__read_write",
    Typedef = "typedef", Extern = "extern", Static = "static", Auto = "auto",
    Register = "register", Inline = "inline" | "__inline" | "__inline__",
    Kernel = "kernel" | "__kernel", Noreturn = "_Noreturn",
    Attribute = "__attribute__" | "__attribute", Alignas = "_Alignas",
    Extension = "__extension__", StaticAssert = "_Static_assert", Asm = "__asm" | "__asm__",
    If = "if", Else = "else", Switch = "switch", Case = "case", Default = "default",
    While = "while", Do = "do", For = "for", Goto = "goto", Continue = "continue",
    Break = "break", Return = "return",
    Sizeof = "sizeof", Alignof = "_Alignof" | "__alignof" | "__alignof__", VecStep = "vec_step",
    Selection = "_Generic", True = "true", False = "false",
}
