//! Initialisers (C99 6.7.8), flattened to a list of what to write at which offset.

use super::Parser;
use crate::ast::{Initializer, Node, Part, Variable};
use crate::constant::{self};
use crate::diagnostics::Result;
use crate::limits;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Punctuator, TokenKind};
use crate::types::{Scalar, Type};

/// The largest private object whose bytes are worked out at compile time.
const LARGEST_FOLDED_OBJECT: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Parts<'a> {
    pub list: Vec<(u64, Part<'a>)>,
    /// The bytes that were written one after another from the start, and the end of all written.
    covered: u64,
    pub end: u64,
}

impl<'a> Parts<'a> {
    fn push(&mut self, offset: u64, size: u64, part: Part<'a>) {
        self.list.push((offset, part));
        self.end = self.end.max(offset + size);
        if offset == self.covered {
            self.covered += size;
        }
    }
}

/// An aggregate that is being filled, and which of its members is next.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    ty: Type<'a>,
    offset: u64,
    index: u64,
}

impl<'a> Cursor<'a> {
    fn new((ty, offset): (Type<'a>, u64)) -> Self {
        Self {
            ty,
            offset,
            index: 0,
        }
    }

    fn member(&self) -> Option<(Type<'a>, u64)> {
        match self.ty {
            Type::Array(array) if array.length.is_none_or(|length| self.index < length) => Some((
                array.element,
                self.offset + self.index * array.element.size()?,
            )),
            Type::Record(record) => {
                let field = record.fields().get(self.index as usize)?;
                field
                    .ty
                    .ty
                    .size()
                    .map(|_| (field.ty.ty, self.offset + field.offset))
            }
            _ => None,
        }
    }

    fn advance(&mut self) {
        match self.ty {
            Type::Record(record) if record.is_union => self.index = record.fields().len() as u64,
            _ => self.index += 1,
        }
    }
}

impl<'a> Parser<'a> {
    /// Reads the initialiser of a variable, completes its type, and sets its data if it is known.
    pub(super) fn initialize(&mut self, variable: &'a Variable<'a>) -> Result<&'a Initializer<'a>> {
        let mut whole = variable.ty.get();
        if whole.ty.size().is_none() && !matches!(whole.ty, Type::Array(_)) {
            return self.fail(
                variable.span,
                format!("variable has incomplete type '{}'", whole.ty),
            );
        }
        let mut parts = Parts::default();
        let length = self.object_initializer((whole.ty, 0), &mut parts)?;
        if let (Type::Array(array), None) = (whole.ty, whole.ty.size()) {
            whole.ty = self.array_of(array.element, Some(length), variable.span)?;
            variable.ty.set(whole);
        }
        if whole.ty.is_aggregate() && Some(parts.covered) != whole.ty.size() {
            parts.list.insert(0, (0, Part::Zero(whole.ty)));
        }
        let is_foldable = (whole.qualifiers.is_const || whole.ty.is_aggregate())
            && parts.end <= LARGEST_FOLDED_OBJECT;
        if variable.linkage.is_some() || is_foldable {
            self.fold(variable, &parts)?;
        }
        Ok(self.arena.alloc(Initializer {
            parts: self.arena.alloc_slice_copy(&parts.list),
        }))
    }

    /// Initialises one object from braces or a value. Returns how many elements an array got.
    fn object_initializer(
        &mut self,
        object: (Type<'a>, u64),
        parts: &mut Parts<'a>,
    ) -> Result<u64> {
        let (ty, offset) = object;
        let span = self.span();
        if self.is_at_string_for(ty, 0) {
            return self.string_initializer(object, parts);
        }
        if !self.peek().is(Punctuator::OpenBrace) {
            if matches!(ty, Type::Array(_)) {
                return self.fail(span, "an array's initializer must be a list or a string");
            }
            let value = self.assignment()?;
            return self.value_initializer(object, value, parts).map(|()| 1);
        }
        let is_whole = self.is_at_string_for(ty, 1) || !(ty.is_aggregate() || ty.is_vector());
        self.advance();
        if offset < parts.end || !ty.is_aggregate() && self.peek().is(Punctuator::CloseBrace) {
            parts.push(offset, ty.size().unwrap_or(0), Part::Zero(ty));
        }
        let length = self.nested(|this| match ty {
            _ if this.peek().is(Punctuator::CloseBrace) => Ok(0),
            _ if is_whole => this.object_initializer(object, parts),
            Type::Value(..) => {
                let values = this.expression_list(Punctuator::CloseBrace)?;
                let value = match values[..] {
                    [only] if only.as_constant() == Some(0) || only.ty == ty => only,
                    _ => this.vector_from_parts(ty, &values, span)?,
                };
                this.value_initializer(object, value, parts).map(|()| 1)
            }
            _ => this.list_initializer(object, parts),
        })?;
        self.take(Punctuator::Comma);
        self.expect(Punctuator::CloseBrace)?;
        Ok(length)
    }

    fn value_initializer(
        &mut self,
        (ty, offset): (Type<'a>, u64),
        value: Node<'a>,
        parts: &mut Parts<'a>,
    ) -> Result<()> {
        let ty = if let Type::Atomic(scalar) = ty {
            Type::Value(scalar, 1)
        } else {
            ty
        };
        let value = self.convert_implicitly(value, ty, "initializing")?;
        parts.push(offset, ty.size().unwrap_or(0), Part::Value(value));
        Ok(())
    }

    fn is_at_string_for(&self, ty: Type<'a>, distance: usize) -> bool {
        let is_text = matches!(ty, Type::Array(array)
            if matches!(array.element, Type::Value(Scalar::Char | Scalar::UChar, 1)));
        is_text && self.is_at_whole_string(distance)
    }

    fn is_at_whole_string(&self, distance: usize) -> bool {
        let is_string = |distance: &usize| self.peek_ahead(*distance).kind == TokenKind::String;
        let after = distance + (distance..).take_while(is_string).count();
        after > distance && !self.peek_ahead(after).is(Punctuator::OpenBracket)
    }

    fn string_initializer(
        &mut self,
        (ty, offset): (Type<'a>, u64),
        parts: &mut Parts<'a>,
    ) -> Result<u64> {
        let span = self.span();
        let mut bytes = self.string_bytes()?;
        let room = ty.size().unwrap_or(u64::MAX);
        if bytes.len() as u64 > room {
            self.context.warning(
                span,
                "the string is too long for the array that it initializes",
            );
        }
        bytes.push(0);
        bytes.truncate(room.try_into().unwrap_or(usize::MAX));
        if offset < parts.end {
            parts.push(offset, ty.size().unwrap_or(0), Part::Zero(ty));
        }
        parts.push(
            offset,
            bytes.len() as u64,
            Part::Bytes(self.arena.alloc_slice_copy(&bytes)),
        );
        Ok(bytes.len() as u64)
    }

    /// Reads the items between an aggregate's braces.
    fn list_initializer(&mut self, object: (Type<'a>, u64), parts: &mut Parts<'a>) -> Result<u64> {
        // The braces' own aggregate, then those inside it whose braces were left out.
        let mut cursors = vec![Cursor::new(object)];
        let mut length = 0;
        loop {
            let span = self.span();
            let repeats = self.designation(&mut cursors)?;
            while cursors.len() > 1 && cursors.last().is_some_and(|last| last.member().is_none()) {
                cursors.pop();
                cursors.last_mut().into_iter().for_each(Cursor::advance);
            }
            let (level, first_part) = (cursors.len() - 1, parts.list.len());
            match cursors[level].member() {
                Some((ty, _)) => {
                    length =
                        length.max(cursors[0].index + 1 + if level == 0 { repeats } else { 0 });
                    self.item(&mut cursors, parts)?;
                    self.repeat(parts, first_part, repeats, ty.size().unwrap_or(0), span)?;
                    cursors[level].index += repeats;
                }
                None => {
                    self.context.warning(span, "excess elements in initializer");
                    self.skip_initializer()?;
                }
            }
            if !self.take(Punctuator::Comma) || self.peek().is(Punctuator::CloseBrace) {
                return Ok(length);
            }
        }
    }

    /// Initialises the member at the last cursor, or the first part of it that the item suits.
    fn item(&mut self, cursors: &mut Vec<Cursor<'a>>, parts: &mut Parts<'a>) -> Result<()> {
        let span = self.span();
        let is_braced = self.peek().is(Punctuator::OpenBrace);
        let mut value = None;
        loop {
            let last = cursors.len() - 1;
            let Some(member @ (ty, _)) = cursors[last].member() else {
                return self.fail(span, "an aggregate without members needs its own braces");
            };
            if value.is_none() && (is_braced || !ty.is_aggregate() || self.is_at_string_for(ty, 0))
            {
                self.object_initializer(member, parts)?;
                break;
            }
            if value.is_none() && !self.is_at_whole_string(0) {
                value = Some(self.assignment()?);
            }
            if let Some(value) = value.filter(|value| !ty.is_aggregate() || value.ty == ty) {
                self.value_initializer(member, value, parts)?;
                break;
            }
            cursors.push(Cursor::new(member));
        }
        cursors.last_mut().into_iter().for_each(Cursor::advance);
        Ok(())
    }

    /// Moves the cursors to what the designators name, if any come next. Returns how many more
    /// elements a range such as `[1 ... 5]` covers.
    fn designation(&mut self, cursors: &mut Vec<Cursor<'a>>) -> Result<u64> {
        let (mut repeats, mut is_first) = (0, true);
        while repeats == 0
            && (self.peek().is(Punctuator::Dot) || self.peek().is(Punctuator::OpenBracket))
        {
            let mark = self.advance();
            if std::mem::take(&mut is_first) {
                cursors.truncate(1);
            } else {
                cursors.extend(cursors.last().and_then(Cursor::member).map(Cursor::new));
            }
            let last = cursors.len() - 1;
            match (cursors[last].ty, mark.is(Punctuator::Dot)) {
                (Type::Record(_), true) => self.designate_member(cursors)?,
                (Type::Array(array), false) => {
                    let (first, end) = self.constant_range()?;
                    self.expect(Punctuator::CloseBracket)?;
                    let length = array.length.unwrap_or(limits::OBJECT_BYTES);
                    if first < 0 || end < first || end >= length.into() {
                        return self.fail(mark.span, "the designator is outside the array");
                    }
                    (cursors[last].index, repeats) = (first as u64, (end - first) as u64);
                }
                (ty, _) => {
                    return self.fail(mark.span, format!("the designator does not suit '{ty}'"));
                }
            }
        }
        if !is_first {
            self.expect(Punctuator::Assign)?;
        }
        Ok(repeats)
    }

    fn designate_member(&mut self, cursors: &mut Vec<Cursor<'a>>) -> Result<()> {
        let name = self.expect_name()?;
        while let Some(
            cursor @ &mut Cursor {
                ty: Type::Record(record),
                ..
            },
        ) = cursors.last_mut()
        {
            let index = self.field_index(record, name)?;
            cursor.index = index as u64;
            let Some(member) = cursor.member() else {
                return self.fail(name.span, "a flexible array member cannot be initialized");
            };
            if record.fields()[index].name != Symbol::EMPTY {
                break;
            }
            cursors.push(Cursor::new(member));
        }
        Ok(())
    }

    /// Copies the parts from `first` on to each of the next `repeats` elements.
    fn repeat(
        &mut self,
        parts: &mut Parts<'a>,
        first: usize,
        repeats: u64,
        stride: u64,
        span: Span,
    ) -> Result<()> {
        let originals = first..parts.list.len();
        self.repeated_parts += originals.len().max(1) as u64 * repeats;
        if self.repeated_parts > limits::REPEATED_INITIALIZERS {
            let limit = limits::REPEATED_INITIALIZERS;
            return Err(self.context.fatal(
                span,
                format!("ranges initialize more than {limit} elements"),
            ));
        }
        for distance in (1..=repeats).map(|count| count * stride) {
            for index in originals.clone() {
                let (offset, part) = parts.list[index];
                if matches!(part, Part::Value(value) if constant::evaluate(value).is_none()) {
                    return self.fail(span, "a range of elements needs a constant initializer");
                }
                parts.list.push((offset + distance, part));
                parts.end = parts.end.max(offset + distance + stride);
            }
        }
        Ok(())
    }

    fn skip_initializer(&mut self) -> Result<()> {
        if !self.take(Punctuator::OpenBrace) {
            return self.assignment().map(|_| ());
        }
        while !self.take(Punctuator::CloseBrace) {
            self.nested(Self::skip_initializer)?;
            self.take(Punctuator::Comma);
        }
        Ok(())
    }
}
