//! The types of a generated program, and the objects that have them.

use std::fmt::{self, Display};

use super::Generator;

#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub bits: u32,
    pub is_signed: bool,
    pub lanes: u32,
}

pub const UINT: Number = Number {
    bits: 32,
    is_signed: false,
    lanes: 1,
};

impl Number {
    pub fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    pub fn with_sign(self, is_signed: bool) -> Self {
        Self { is_signed, ..self }
    }
}

impl Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.is_signed { "" } else { "u" };
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        let lanes = if self.lanes > 1 {
            self.lanes.to_string()
        } else {
            String::new()
        };
        write!(formatter, "{sign}{name}{lanes}")
    }
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Number(Number),
    Array(Box<Type>, u32),
    /// An index into the program's records.
    Record(usize),
}

impl Type {
    /// A declaration of `name`, without its end.
    pub fn declare(&self, name: &str) -> String {
        match self {
            Self::Number(number) => format!("{number} {name}"),
            Self::Array(element, length) => element.declare(&format!("{name}[{length}]")),
            Self::Record(index) => format!("R{index} {name}"),
        }
    }
}

/// A struct, or a union whose members have one size and no padding.
pub struct Record {
    pub is_union: bool,
    pub is_packed: bool,
    pub members: Vec<Type>,
}

/// An lvalue.
#[derive(Clone)]
pub struct Object {
    pub text: String,
    pub ty: Type,
    pub space: &'static str,
    /// A pointer to its type may point to it: it is in no union and nothing packed.
    pub is_addressable: bool,
}

impl Object {
    pub fn new(text: impl Into<String>, ty: Type, space: &'static str) -> Self {
        Self {
            text: text.into(),
            ty,
            space,
            is_addressable: true,
        }
    }
}

impl Generator {
    pub fn scalar_type(&mut self) -> Number {
        Number {
            bits: self.pick(&[8, 16, 32, 32, 64]),
            is_signed: self.random.bool(),
            lanes: 1,
        }
    }

    pub fn vector_type(&mut self) -> Number {
        self.scalar_type()
            .with_lanes(self.pick(&[2, 2, 2, 3, 3, 4, 4, 4, 4, 8, 16]))
    }

    pub fn any_type(&mut self) -> Type {
        match self.random.u32(..10) {
            0..5 => Type::Number(self.scalar_type()),
            5 => Type::Number(self.vector_type()),
            6..8 if !self.records.is_empty() => {
                Type::Record(self.random.usize(..self.records.len()))
            }
            _ => {
                let element = match self.random.u32(..6) {
                    0 => Type::Number(self.scalar_type().with_lanes(self.pick(&[2, 3, 4]))),
                    1 => Type::Array(Box::new(Type::Number(self.scalar_type())), 2),
                    2 if !self.records.is_empty() => Type::Record(0),
                    _ => {
                        return Type::Array(
                            Box::new(Type::Number(self.scalar_type())),
                            self.random.u32(2..9),
                        );
                    }
                };
                Type::Array(Box::new(element), self.random.u32(2..4))
            }
        }
    }

    pub fn add_record(&mut self) {
        let is_union = self.chance(30);
        let is_packed = !is_union && self.chance(15);
        let members: Vec<Type> = (0..self.random.u32(2..5))
            .map(|_| {
                if is_union {
                    self.union_member()
                } else {
                    self.any_type()
                }
            })
            .collect();
        let names = members
            .iter()
            .enumerate()
            .map(|(index, ty)| ty.declare(&format!("m{index}")) + "; ");
        let keyword = if is_union { "union" } else { "struct" };
        let attribute = if is_packed {
            " __attribute__((packed))"
        } else {
            ""
        };
        let (names, index) = (names.collect::<String>(), self.records.len());
        self.line(format!(
            "typedef {keyword}{attribute} {{ {names}}} R{index};"
        ));
        self.records.push(Record {
            is_union,
            is_packed,
            members,
        });
    }

    fn union_member(&mut self) -> Type {
        const UNION_BITS: u32 = 128;
        let scalar = self.scalar_type();
        match self.chance(25) {
            true => Type::Number(scalar.with_lanes(UNION_BITS / scalar.bits)),
            false => Type::Array(Box::new(Type::Number(scalar)), UNION_BITS / scalar.bits),
        }
    }

    /// A member or element of an aggregate.
    pub fn part(&mut self, whole: &Object, depth: u32) -> Option<Object> {
        let (suffix, ty, is_plain) = match whole.ty {
            Type::Number(_) => return None,
            Type::Array(ref element, length) => (
                format!("[{}]", self.index(length, depth)),
                (**element).clone(),
                true,
            ),
            Type::Record(index) => {
                let record = &self.records[index];
                let member = self.random.usize(..record.members.len());
                (
                    format!(".m{member}"),
                    record.members[member].clone(),
                    !record.is_union && !record.is_packed,
                )
            }
        };
        let text = format!("{}{suffix}", whole.text);
        Some(Object {
            text,
            ty,
            space: whole.space,
            is_addressable: whole.is_addressable && is_plain,
        })
    }

    /// Any scalar or vector in scope.
    pub fn leaf(&mut self, depth: u32) -> (Object, Number) {
        let mut object = self.objects[self.random.usize(..self.objects.len())].clone();
        loop {
            match object.ty {
                Type::Number(number) => return (object, number),
                _ => object = self.part(&object, depth).expect("an aggregate has parts"),
            }
        }
    }

    /// An object in scope that is `wanted`, if a short search finds one.
    pub fn find(&mut self, wanted: impl Fn(&Object) -> bool) -> Option<Object> {
        (0..30).find_map(|_| {
            let mut object = self.objects[self.random.usize(..self.objects.len())].clone();
            while !wanted(&object) {
                object = self.part(&object, 1)?;
            }
            Some(object)
        })
    }

    pub fn initializer(&mut self, ty: &Type, is_constant: bool) -> String {
        let members = match *ty {
            Type::Number(number) if is_constant => return self.literal(number),
            Type::Number(number) => return self.input(number),
            Type::Array(ref element, length) => vec![(**element).clone(); length as usize],
            Type::Record(index) if self.records[index].is_union => {
                self.records[index].members[..1].to_vec()
            }
            Type::Record(index) => self.records[index].members.clone(),
        };
        let count = if self.chance(25) {
            self.random.usize(1..=members.len())
        } else {
            members.len()
        };
        let items: Vec<_> = members[..count]
            .iter()
            .map(|member| self.initializer(member, is_constant))
            .collect();
        format!("{{ {} }}", items.join(", "))
    }

    /// Statements that mix every lane of an object into `hash`.
    pub fn digest(&mut self, text: &str, ty: &Type, level: u32) -> String {
        match *ty {
            Type::Number(Number { lanes: 1, .. }) => format!("MIX({text}); "),
            Type::Number(number) => (0..number.lanes)
                .map(|lane| format!("MIX({text}.s{lane:x}); "))
                .collect(),
            Type::Array(ref element, length) => {
                let body = self.digest(&format!("{text}[d{level}]"), element, level + 1);
                format!("for (int d{level} = 0; d{level} < {length}; d{level}++) {{ {body}}} ")
            }
            Type::Record(index) => {
                let record = &self.records[index];
                let members = record.members[..if record.is_union {
                    1
                } else {
                    record.members.len()
                }]
                    .to_vec();
                let members = members.iter().enumerate();
                members
                    .map(|(index, member)| self.digest(&format!("{text}.m{index}"), member, level))
                    .collect()
            }
        }
    }
}
