//! Expressions. None has a side effect, overflows a signed type, divides by zero or leaves an
//! array, so each has one right value.

use super::Generator;
use super::types::{Number, Type, UINT};

const COMPARISONS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
const BINARY_BUILT_INS: [&str; 8] = [
    "min", "max", "add_sat", "sub_sat", "hadd", "rhadd", "mul_hi", "rotate",
];

impl Generator {
    pub fn literal(&mut self, ty: Number) -> String {
        if ty.lanes > 1 {
            let lanes: Vec<_> = (0..ty.lanes)
                .map(|_| self.literal(ty.with_lanes(1)))
                .collect();
            return format!("({ty})({})", lanes.join(", "));
        }
        let (power, any) = (1u64 << self.random.u32(..ty.bits), self.random.u64(..));
        let bits = self.pick(&[
            any,
            any,
            any % 8,
            any % 70,
            power,
            power - 1,
            u64::MAX,
            1 << (ty.bits - 1),
        ]);
        format!("({ty}){:#x}UL", bits & u64::MAX >> (64 - ty.bits))
    }

    /// A value that the compiler cannot know, or sometimes one that it can.
    pub fn input(&mut self, ty: Number) -> String {
        let word = format!("(noise >> {})", self.random.u32(..60));
        match self.random.u32(..4) {
            0 => self.literal(ty),
            _ if ty.lanes > 1 => format!(
                "({ty})(({}){word}) ^ {}",
                ty.with_lanes(1),
                self.literal(ty)
            ),
            _ => format!("({ty}){word}"),
        }
    }

    pub fn index(&mut self, length: u32, depth: u32) -> String {
        match self.random.u32(..4) {
            0 if depth > 0 => format!("{} % {length}u", self.value(UINT, depth - 1)),
            1 if depth > 0 => format!(
                "i{} % {length}",
                self.random.u32(..super::statements::DEEPEST)
            ),
            _ => self.random.u32(..length).to_string(),
        }
    }

    pub fn any_scalar(&mut self, depth: u32) -> String {
        let ty = self.scalar_type();
        self.value(ty, depth)
    }

    pub fn condition(&mut self, depth: u32) -> String {
        match self.random.u32(..10) {
            0..2 if depth > 0 => {
                let operator = self.pick(&["&&", "||"]);
                format!(
                    "({} {operator} {})",
                    self.condition(depth - 1),
                    self.condition(depth - 1)
                )
            }
            2 if depth > 0 => {
                let ty = self.vector_type().with_sign(true);
                format!(
                    "{}({})",
                    self.pick(&["any", "all", "!any"]),
                    self.value(ty, depth - 1)
                )
            }
            3..6 => format!(
                "({} & {})",
                self.any_scalar(depth),
                1 << self.random.u32(..7)
            ),
            _ => format!(
                "({} {} {})",
                self.any_scalar(depth),
                self.pick(&COMPARISONS),
                self.any_scalar(depth)
            ),
        }
    }

    /// An expression of exactly this type, which needs no brackets around it.
    pub fn value(&mut self, ty: Number, depth: u32) -> String {
        let text = match self.random.u32(..10) {
            0 => self.literal(ty),
            _ if depth == 0 => self.read(ty, 0),
            1..3 => self.read(ty, depth),
            3..7 => self.operation(ty, depth - 1),
            _ if ty.lanes > 1 => self.vector_form(ty, depth - 1),
            _ => self.scalar_form(ty, depth - 1),
        };
        if ty.lanes > 1 {
            format!("({text})")
        } else {
            format!("(({ty})({text}))")
        }
    }

    fn read(&mut self, ty: Number, depth: u32) -> String {
        let (object, found) = self.leaf(depth);
        let mut text = object.text;
        if found.lanes == 1 {
            return format!("({ty})(({}){text})", ty.with_lanes(1));
        }
        if found.lanes != ty.lanes || self.chance(30) {
            let lanes: String = (0..ty.lanes)
                .map(|_| format!("{:x}", self.random.u32(..found.lanes)))
                .collect();
            text = format!("{text}.s{lanes}");
        }
        format!("convert_{ty}({text})")
    }

    /// An operator or built-in that scalars and vectors share.
    fn operation(&mut self, ty: Number, depth: u32) -> String {
        let (a, b) = (self.value(ty, depth), self.value(ty, depth));
        let lane = ty.with_lanes(1);
        match self.random.u32(..16) {
            0..5 => {
                let operator = self.pick(&["+", "-", "*"]);
                if ty.lanes > 1 {
                    let unsigned = ty.with_sign(false);
                    return format!("as_{ty}(as_{unsigned}({a}) {operator} as_{unsigned}({b}))");
                }
                let wide = Number {
                    bits: ty.bits.max(32),
                    ..UINT
                };
                format!("({wide}){a} {operator} ({wide}){b}")
            }
            5..8 => format!("{a} {} {b}", self.pick(&["&", "|", "^"])),
            8 => format!("{a} {} {b}", self.pick(&["<<", ">>"])),
            9 => format!(
                "{a} {} {}",
                self.pick(&["<<", ">>"]),
                self.random.u32(..ty.bits)
            ),
            10 => {
                let mask = (u64::MAX >> (66 - ty.bits)) >> self.random.u32(..ty.bits - 2);
                let sign = if ty.is_signed && self.chance(30) {
                    "-"
                } else {
                    ""
                };
                let divisor = match self.chance(40) {
                    true => format!("({lane})({sign}{})", (self.random.u64(..) & mask) + 2),
                    false => format!("{sign}(({b} & ({lane}){mask}) + ({lane})2)"),
                };
                format!("{a} {} {divisor}", self.pick(&["/", "%"]))
            }
            11 => format!("{} ? {a} : {b}", self.condition(depth)),
            12 => format!("{}({a})", self.pick(&["~", "~", "clz", "popcount"])),
            13 => {
                let source = self.scalar_type().with_lanes(ty.lanes);
                format!(
                    "convert_{ty}{}({})",
                    self.pick(&["", "_sat"]),
                    self.value(source, depth)
                )
            }
            _ => format!("{}({a}, {b})", self.pick(&BINARY_BUILT_INS)),
        }
    }

    fn scalar_form(&mut self, ty: Number, depth: u32) -> String {
        let is_bytes = |object: &super::types::Object| matches!(&object.ty, Type::Array(element, _) if matches!(**element, Type::Number(Number { lanes: 1, .. })));
        match self.random.u32(..12) {
            0 => self.condition(depth),
            // Signed arithmetic that cannot overflow, which the compiler may assume.
            1 | 2 => {
                let (wide, narrow) =
                    self.pick(&[("int", "short"), ("int", "char"), ("long", "int")]);
                let (a, b) = (self.any_scalar(depth), self.any_scalar(depth));
                format!(
                    "({wide})({narrow}){a} {} ({narrow}){b}",
                    self.pick(&["+", "-", "*"])
                )
            }
            // Float arithmetic that is exact, fused or not.
            3 => {
                let [a, b, c] = [(); 3].map(|()| self.any_scalar(depth));
                format!("(int)((float)(short){a} * (float)(char){b} - (float)(uchar){c} * 0.5f)")
            }
            4 => format!("table[{}]", self.index(super::TABLE_LENGTH, depth + 1)),
            5 => format!("in[{}]", self.index(super::INPUT_WORDS, depth + 1)),
            6 if ty.bits > 8 => {
                let bits = self.pick(&[8, ty.bits / 2]);
                format!(
                    "as_{ty}({})",
                    self.value(
                        Number {
                            bits,
                            lanes: ty.bits / bits,
                            ..ty
                        },
                        depth
                    )
                )
            }
            7 => match self.find(is_bytes) {
                Some(array) => format!(
                    "(({} uchar *){})[{}]",
                    array.space,
                    array.text,
                    self.index(2, depth)
                ),
                None => self.any_scalar(depth),
            },
            8 => {
                let vector = self.vector_type();
                format!(
                    "{}.s{:x}",
                    self.value(vector, depth),
                    self.random.u32(..vector.lanes)
                )
            }
            _ => self.any_scalar(depth),
        }
    }

    fn vector_form(&mut self, ty: Number, depth: u32) -> String {
        let mask = ty.with_sign(true);
        match self.random.u32(..7) {
            0 | 1 => {
                let operator = if self.chance(20) {
                    self.pick(&["&&", "||"])
                } else {
                    self.pick(&COMPARISONS)
                };
                format!(
                    "as_{ty}({} {operator} {})",
                    self.value(ty, depth),
                    self.value(ty, depth)
                )
            }
            2 => format!(
                "{} ? {} : {}",
                self.value(mask, depth),
                self.value(ty, depth),
                self.value(ty, depth)
            ),
            3 if ty.lanes != 3 && ty.bits > 8 && ty.lanes < 16 => {
                let source = Number {
                    bits: ty.bits / 2,
                    lanes: ty.lanes * 2,
                    ..ty
                };
                format!("as_{ty}({})", self.value(source, depth))
            }
            4 if ty.lanes != 3 && ty.lanes < 16 => {
                let whole = self.value(ty.with_lanes(ty.lanes * 2), depth);
                format!("{whole}.{}", self.pick(&["lo", "hi", "even", "odd"]))
            }
            _ => {
                let first = ty.lanes / 2;
                let (a, b) = (
                    self.value(ty.with_lanes(first), depth),
                    self.value(ty.with_lanes(ty.lanes - first), depth),
                );
                format!("({ty})({a}, {b})")
            }
        }
    }
}
