//! The types that built-in functions take and return.
//!
//! `size_t` is `ulong`, `memory_order` and `memory_scope` are `int`, `cl_mem_fence_flags` is
//! `uint`, and `atomic_flag` is `atomic_int`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageKind {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image2dDepth,
    Image2dArrayDepth,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointee {
    Void,
    Value { scalar: Scalar, lanes: u8 },
    Atomic(Scalar),
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// A scalar, if `lanes` is 1, or a vector.
    Value {
        scalar: Scalar,
        lanes: u8,
    },
    Atomic(Scalar),
    Event,
    Sampler,
    Image {
        kind: ImageKind,
        access: Access,
    },
    Pointer {
        pointee: Pointee,
        space: Space,
        is_const: bool,
        is_volatile: bool,
    },
}

/// Each scalar, in order of declaration, with its name, its width and the prefix of its limits.
const SCALARS: [(Scalar, &str, u32, &str); 12] = [
    (Scalar::Bool, "bool", 1, "BOOL"),
    (Scalar::Char, "char", 8, "CHAR"),
    (Scalar::UChar, "uchar", 8, "UCHAR"),
    (Scalar::Short, "short", 16, "SHRT"),
    (Scalar::UShort, "ushort", 16, "USHRT"),
    (Scalar::Int, "int", 32, "INT"),
    (Scalar::UInt, "uint", 32, "UINT"),
    (Scalar::Long, "long", 64, "LONG"),
    (Scalar::ULong, "ulong", 64, "ULONG"),
    (Scalar::Half, "half", 16, "HALF"),
    (Scalar::Float, "float", 32, "FLT"),
    (Scalar::Double, "double", 64, "DBL"),
];

const SPACES: [(Space, &str); 5] = [
    (Space::Private, "private"),
    (Space::Global, "global"),
    (Space::Constant, "constant"),
    (Space::Local, "local"),
    (Space::Generic, "generic"),
];

const ACCESSES: [(Access, &str); 3] = [
    (Access::ReadOnly, "read_only"),
    (Access::WriteOnly, "write_only"),
    (Access::ReadWrite, "read_write"),
];

const IMAGE_KINDS: [(ImageKind, &str); 8] = [
    (ImageKind::Image1d, "image1d_t"),
    (ImageKind::Image1dArray, "image1d_array_t"),
    (ImageKind::Image1dBuffer, "image1d_buffer_t"),
    (ImageKind::Image2d, "image2d_t"),
    (ImageKind::Image2dArray, "image2d_array_t"),
    (ImageKind::Image2dDepth, "image2d_depth_t"),
    (ImageKind::Image2dArrayDepth, "image2d_array_depth_t"),
    (ImageKind::Image3d, "image3d_t"),
];

fn find<T: Copy>(table: &[(T, &str)], word: &str) -> Option<T> {
    let row = table.iter().find(|(_, name)| *name == word);
    row.map(|(value, _)| *value)
}

impl Scalar {
    pub fn name(self) -> &'static str {
        SCALARS[self as usize].1
    }

    pub fn bits(self) -> u32 {
        SCALARS[self as usize].2
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_signed(self) -> bool {
        self != Self::Bool && !self.name().starts_with('u')
    }

    pub(crate) fn limits_prefix(self) -> &'static str {
        SCALARS[self as usize].3
    }

    pub(crate) fn named(word: &str) -> Option<Self> {
        SCALARS.iter().find(|row| row.1 == word).map(|row| row.0)
    }

    pub(crate) fn integer(bits: u32, signed: bool) -> Option<Self> {
        let mut scalars = SCALARS.iter().map(|row| row.0);
        scalars.find(|scalar| scalar.bits() == bits && scalar.is_signed() == signed)
    }
}

impl Space {
    pub fn name(self) -> &'static str {
        SPACES[self as usize].1
    }
}

impl Type {
    /// Reads a type as the library's signatures spell it.
    pub(crate) fn parse(text: &str) -> Self {
        let stem = text.trim_end_matches(['*', ' ']);
        let (qualifiers, name) = stem.rsplit_once(' ').unwrap_or(("", stem));
        let mut words = qualifiers.split(' ');
        if let Some(kind) = find(&IMAGE_KINDS, name) {
            let access = find(&ACCESSES, qualifiers).expect("an image has an access qualifier");
            return Self::Image { kind, access };
        }
        match (name, text.ends_with('*')) {
            ("sampler_t", false) => Self::Sampler,
            (_, false) => Pointee::parse(name).into(),
            (_, true) => Self::Pointer {
                pointee: Pointee::parse(name),
                is_const: qualifiers.contains("const ") || qualifiers.ends_with("const"),
                is_volatile: qualifiers.contains("volatile"),
                space: words
                    .find_map(|word| find(&SPACES, word))
                    .expect("a pointer has an address space"),
            },
        }
    }
}

impl Pointee {
    fn parse(name: &str) -> Self {
        let scalar = |word| Scalar::named(word).unwrap_or_else(|| panic!("`{name}` is no type"));
        match (name, name.strip_prefix("atomic_")) {
            ("void", _) => Self::Void,
            ("event_t", _) => Self::Event,
            (_, Some(word)) => Self::Atomic(scalar(word)),
            _ => {
                let word = name.trim_end_matches(|c: char| c.is_ascii_digit());
                Self::Value {
                    scalar: scalar(word),
                    lanes: name[word.len()..].parse().unwrap_or(1),
                }
            }
        }
    }
}

impl From<Pointee> for Type {
    fn from(pointee: Pointee) -> Self {
        match pointee {
            Pointee::Void => Self::Void,
            Pointee::Value { scalar, lanes } => Self::Value { scalar, lanes },
            Pointee::Atomic(scalar) => Self::Atomic(scalar),
            Pointee::Event => Self::Event,
        }
    }
}
