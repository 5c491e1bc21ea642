//! Statements. Every loop and backward jump is bounded, and barriers are only where the whole
//! work-group arrives. All variables are declared first, so a jump may go anywhere.

use super::types::{Number, Object, Type, UINT};
use super::{GROUP_SIZE, Generator, address_in};

/// How deep statements nest. Each level has a loop counter.
pub const DEEPEST: u32 = 4;

/// Where a statement is.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub level: u32,
    /// The whole work-group gets here together.
    pub is_uniform: bool,
    pub may_break: bool,
    pub may_continue: bool,
    pub may_return: bool,
    /// The number of the enclosing region whose labels may be jumped to.
    pub region: Option<u32>,
}

const LABELS_PER_REGION: u32 = 3;

impl Generator {
    pub fn statements(&mut self, count: u32, position: Position) {
        for _ in 0..count {
            if let Some(region) = position.region
                && self.placed_labels < LABELS_PER_REGION
                && self.chance(20)
            {
                self.place_label(region);
            }
            self.budget = self.budget.saturating_sub(1);
            let may_nest = position.level < DEEPEST && self.budget > 0;
            match self.random.u32(..100) {
                0..30 if may_nest => self.compound(position),
                30..45 => self.jump(position),
                45..56 if position.is_uniform => self.exchange(),
                56..63 => self.call(),
                63..70 => self.pointer_statement(),
                70..75 => self.copy(),
                75..80 if self.is_wider && !position.may_return => self.atomic(),
                _ => self.assignment(),
            }
        }
    }

    fn block(&mut self, head: String, tail: &str, position: Position) {
        let count = self.random.u32(1..5);
        self.line(head + " {");
        self.statements(
            count,
            Position {
                level: position.level + 1,
                ..position
            },
        );
        self.line(format!("}}{tail}"));
    }

    fn compound(&mut self, position: Position) {
        let counter = format!("i{}", position.level);
        let divergent = Position {
            is_uniform: false,
            ..position
        };
        let in_loop = Position {
            may_break: true,
            may_continue: true,
            ..divergent
        };
        let (trips, condition) = (self.random.u32(2..6), self.condition(1));
        let hint = self.pick(&["", "", "", "_Pragma(\"unroll\") ", "_Pragma(\"nounroll\") "]);
        match self.random.u32(..14) {
            0 | 1 if position.is_uniform => {
                let limit = self.pick(&["3", "2 + (int)get_group_id(0)"]);
                self.block(
                    format!("for ({counter} = 0; {counter} < {limit}; {counter}++)"),
                    "",
                    position,
                );
            }
            2 if position.is_uniform => self.block(
                format!("if (get_group_id(0) == {})", trips % 2),
                "",
                position,
            ),
            3 | 4 if position.region.is_none() => {
                self.regions += 1;
                self.placed_labels = 0;
                let region = self.regions;
                self.statements(
                    trips + 2,
                    Position {
                        region: Some(region),
                        ..divergent
                    },
                );
                while self.placed_labels < LABELS_PER_REGION {
                    self.place_label(region);
                }
            }
            5 | 6 => {
                let limit = if self.chance(50) {
                    trips.to_string()
                } else {
                    format!("(int)({} % 6)", self.value(UINT, 1))
                };
                self.block(
                    format!("{hint}for ({counter} = 0; {counter} < {limit}; {counter}++)"),
                    "",
                    in_loop,
                );
            }
            7 => self.block(format!("while ({condition} && fuel-- > 0)"), "", in_loop),
            8 => self.block(
                "do".into(),
                &format!(" while (fuel-- > 0 && {condition});"),
                in_loop,
            ),
            9 => self.switch(
                trips,
                Position {
                    may_break: true,
                    ..divergent
                },
            ),
            _ => {
                self.block(format!("if ({condition})"), "", divergent);
                if self.chance(40) {
                    self.block("else".into(), "", divergent);
                }
            }
        }
    }

    fn place_label(&mut self, region: u32) {
        self.line(format!("label{region}_{}:;", self.placed_labels));
        self.placed_labels += 1;
    }

    fn switch(&mut self, cases: u32, position: Position) {
        let selector = self.any_scalar(1);
        self.line(format!("switch ({selector} & 7) {{"));
        let mut labels: Vec<_> = (0..7).map(|value| format!("case {value}:")).collect();
        labels.push("default:".into());
        self.random.shuffle(&mut labels);
        for label in labels.into_iter().take(cases as usize) {
            let tail = self.pick(&[" break;", " break;", ""]);
            self.block(label, tail, position);
        }
        self.line("}");
    }

    fn jump(&mut self, position: Position) {
        let condition = self.condition(1);
        let label = self.random.u32(..LABELS_PER_REGION);
        let line = match (self.random.u32(..6), position.region) {
            (0..4, Some(region)) => {
                format!("if ({condition} && fuel-- > 0) goto label{region}_{label};")
            }
            (0 | 1 | 4, _) if position.may_break => format!("if ({condition}) break;"),
            (2 | 3, _) if position.may_continue => format!("if ({condition}) continue;"),
            (5, _) if position.may_return => format!("if ({condition}) return result;"),
            _ => return self.assignment(),
        };
        self.line(line);
    }

    /// Reads what another work-item of the group has written.
    fn exchange(&mut self) {
        let (array, fence) = self.pick(&[
            ("shared", "CLK_LOCAL_MEM_FENCE"),
            ("ours", "CLK_GLOBAL_MEM_FENCE"),
        ]);
        let distance = self.random.u32(1..GROUP_SIZE);
        let other = format!("{array}[(get_local_id(0) + {distance}) % {GROUP_SIZE}]");
        self.line(format!(
            "barrier({fence}); copy = {other}; barrier({fence});"
        ));
    }

    /// Each total has one operation, so the order of the work-items does not show.
    fn atomic(&mut self) {
        let (index, name) = self.pick(&[(0, "add"), (1, "xor"), (2, "max"), (3, "or")]);
        let value = self.value(UINT, 1);
        self.line(format!("atomic_{name}(&totals[{index}], {value});"));
    }

    fn assignment(&mut self) {
        let (Object { mut text, .. }, mut ty) = self.leaf(2);
        if ty.lanes > 1 && self.chance(40) {
            let mut lanes: Vec<_> = (0..ty.lanes).map(|lane| format!("{lane:x}")).collect();
            self.random.shuffle(&mut lanes);
            ty.lanes = self.random.u32(1..=ty.lanes.min(4));
            text = format!("{text}.s{}", lanes[..ty.lanes as usize].concat());
        }
        let may_wrap = !ty.is_signed || (ty.bits < 32 && ty.lanes == 1);
        let depth = if ty.lanes > 4 {
            1
        } else {
            self.random.u32(1..4)
        };
        let value = self.value(ty, depth);
        let line = match self.random.u32(..10) {
            0 if may_wrap => format!("{text}{};", self.pick(&["++", "--"])),
            1..4 if may_wrap => format!("{text} {}= {value};", self.pick(&["+", "-"])),
            1..6 => format!(
                "{text} {}= {value};",
                self.pick(&["^", "^", "^", "|", ">>"])
            ),
            6 if ty.lanes == 1 => format!("MIX({value});"),
            _ => format!("{text} = {value};"),
        };
        self.line(line);
    }

    fn copy(&mut self) {
        let Some(target) = self.find(|object| matches!(object.ty, Type::Record(_))) else {
            return self.assignment();
        };
        let sources = [(); 2].map(|()| {
            self.find(|object| object.ty == target.ty)
                .unwrap_or(target.clone())
                .text
        });
        let line = match self.chance(30) {
            true => format!(
                "{} = {} ? {} : {};",
                target.text,
                self.condition(1),
                sources[0],
                sources[1]
            ),
            false => format!("{} = {};", target.text, sources[0]),
        };
        self.line(line);
    }

    pub fn address(&mut self, ty: &Type, space: &str) -> Option<String> {
        let object = self.find(|object| {
            object.is_addressable && object.ty == *ty && (space.is_empty() || object.space == space)
        })?;
        Some(address_in(space, &object.text))
    }

    fn pointer_statement(&mut self) {
        let is_numbers = |object: &Object| {
            let Type::Array(element, _) = &object.ty else {
                return false;
            };
            object.is_addressable && matches!(**element, Type::Number(Number { lanes: 1, .. }))
        };
        let pointers: Vec<_> = self
            .objects
            .iter()
            .filter(|object| object.text.starts_with("(*p"))
            .cloned()
            .collect();
        if let Some(pointee) = self.random.choice(pointers)
            && self.chance(65)
            && let [Some(a), Some(b)] = [(); 2].map(|()| self.address(&pointee.ty, pointee.space))
        {
            let (pointer, condition) = (
                pointee.text.trim_matches(['(', '*', ')']),
                self.condition(1),
            );
            return self.line(format!("{pointer} = {condition} ? {a} : {b};"));
        }
        let Some(Object {
            text,
            ty: Type::Array(element, length),
            space,
            ..
        }) = self.find(is_numbers)
        else {
            return self.assignment();
        };
        let value = self.any_scalar(1);
        let line = match self.chance(50) {
            true => format!(
                "(({space} uchar *){text})[{}] = {value};",
                self.index(length, 2)
            ),
            false => {
                let cursor = element.declare(&format!("*at = {text}, *end = at + {length}"));
                format!("for ({space} {cursor}; at < end; at++) *at ^= {value};")
            }
        };
        self.line(line);
    }

    fn call(&mut self) {
        let Some(function) = self.random.choice(self.functions.clone()) else {
            return self.assignment();
        };
        let mut arguments = vec!["in".to_owned(), format!("noise ^ {}", self.any_scalar(1))];
        for (ty, space) in &function.parameters {
            let argument = match (ty, space) {
                (_, Some(space)) => self.address(ty, space),
                (Type::Number(number), None) => Some(self.value(*number, 1)),
                _ => self
                    .find(|object| object.ty == *ty)
                    .map(|object| object.text),
            };
            let Some(argument) = argument else {
                return self.assignment();
            };
            arguments.push(argument);
        }
        let target = self.find(|object| object.ty == function.result);
        let store = target
            .map(|target| format!(" {} = returned;", target.text))
            .unwrap_or_default();
        let declaration = function.result.declare("returned");
        self.line(format!(
            "{{ {declaration} = {}({});{store} }}",
            function.name,
            arguments.join(", ")
        ));
    }
}
