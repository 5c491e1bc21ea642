//! Structs and unions, laid out as a host compiler does.

use std::cell::Cell;

use super::Parser;
use super::attributes::Attributes;
use super::scope::{Binding, Namespace};
use crate::diagnostics::Result;
use crate::limits;
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::{Keyword, Punctuator, Token, TokenKind};
use crate::types::{Field, Layout, Record, Type};

impl<'a> Parser<'a> {
    /// Reads what follows `struct` or `union`.
    pub(super) fn record(&mut self, is_union: bool) -> Result<Type<'a>> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let span = self.span();
        let tag = self.tag()?;
        let record = self.find_or_declare_record(tag, is_union)?;
        if !self.take(Punctuator::OpenBrace) {
            return Ok(Type::Record(record));
        }
        let mut members = Vec::new();
        while !self.take(Punctuator::CloseBrace) {
            self.nested(|this| this.member_declaration(&mut members))?;
        }
        self.attributes(&mut attributes)?;
        if record.layout.get().is_some() {
            return self.fail(
                span,
                format_args!("redefinition of '{}'", Type::Record(record)),
            );
        }
        self.lay_out(record, &members, attributes, span)?;
        Ok(Type::Record(record))
    }

    /// The tag, which may be missing before a `{`.
    pub(super) fn tag(&mut self) -> Result<Option<Token>> {
        if self.peek().is(Punctuator::OpenBrace) {
            Ok(None)
        } else {
            self.expect_name().map(Some)
        }
    }

    fn find_or_declare_record(
        &mut self,
        tag: Option<Token>,
        is_union: bool,
    ) -> Result<&'a Record<'a>> {
        let declares =
            self.peek().is(Punctuator::OpenBrace) || self.peek().is(Punctuator::Semicolon);
        if let Some(tag) = tag {
            let known = match declares {
                true => self
                    .scopes
                    .get_innermost(Namespace::Tag, tag.symbol)
                    .map(|found| found.0),
                false => self
                    .scopes
                    .get(Namespace::Tag, tag.symbol)
                    .map(|found| found.binding),
            };
            if let Some(Binding::Type(known)) = known {
                return match known.ty {
                    Type::Record(record) if record.is_union == is_union => Ok(record),
                    _ => self.wrong_tag(tag),
                };
            }
        }
        let name = tag.map_or("", |tag| self.name(tag.symbol));
        let record = Record {
            id: self.new_id(),
            is_union,
            name,
            alias: Cell::new(None),
            layout: Cell::new(None),
        };
        let record = &*self.arena.alloc(record);
        self.declare_tag(tag, Type::Record(record));
        Ok(record)
    }

    pub(super) fn wrong_tag<T>(&mut self, tag: Token) -> Result<T> {
        let message = format!("'{}' was declared as another kind of tag", self.text(tag));
        self.fail(tag.span, message)
    }

    pub(super) fn declare_tag(&mut self, tag: Option<Token>, ty: Type<'a>) {
        if let Some(tag) = tag {
            let binding = Binding::Type(self.arena.alloc(ty.into()));
            self.scopes
                .set(Namespace::Tag, tag.symbol, binding, tag.span);
        }
    }

    fn member_declaration(&mut self, members: &mut Vec<(Field<'a>, Attributes<'a>)>) -> Result<()> {
        if self.peek().kind == TokenKind::PragmaStart {
            return self.pragma().map(|_| ());
        }
        if self.take_keyword(Keyword::StaticAssert) {
            return self.static_assertion();
        }
        if self.take(Punctuator::Semicolon) {
            return Ok(());
        }
        let span = self.span();
        let specifiers = self.specifiers()?;
        if specifiers.storage.is_some() || specifiers.is_kernel {
            return self.fail(span, "a member cannot have a storage class");
        }
        if self.take(Punctuator::Semicolon) {
            if let (Type::Record(Record { name: "", .. }), None) =
                (specifiers.base.ty, specifiers.alias)
            {
                let field = Field {
                    name: Symbol::EMPTY,
                    ty: specifiers.base,
                    offset: 0,
                    span,
                };
                members.push((field, specifiers.attributes));
            }
            return Ok(());
        }
        loop {
            let declarator = self.declarator(&specifiers)?;
            let (ty, span) = (declarator.ty, declarator.span);
            if self.peek().is(Punctuator::Colon) {
                return self.fail(span, "bit-fields are not supported in OpenCL C");
            }
            let name = self.declared_name(&declarator)?;
            if ty.qualifiers.space.is_some() {
                self.context
                    .error(span, "a member cannot have an address space");
            }
            if matches!(
                ty.ty.innermost(),
                Type::Image(..) | Type::Sampler | Type::Event
            ) {
                self.context
                    .error(span, format_args!("a member cannot have type '{}'", ty.ty));
            }
            members.push((
                Field {
                    name,
                    ty,
                    offset: 0,
                    span,
                },
                declarator.attributes,
            ));
            if !self.take(Punctuator::Comma) {
                return self.expect_semicolon("a member");
            }
        }
    }

    fn lay_out(
        &mut self,
        record: &'a Record<'a>,
        members: &[(Field<'a>, Attributes<'a>)],
        attributes: Attributes<'a>,
        span: Span,
    ) -> Result<()> {
        let mut fields = Vec::with_capacity(members.len());
        let mut layout = Layout {
            fields: &[],
            size: 0,
            align: 1,
            depth: 1,
            has_const_member: false,
        };
        for (index, &(field, own)) in members.iter().enumerate() {
            let ty = field.ty.ty;
            let is_flexible = matches!(ty, Type::Array(_)) && index + 1 == members.len();
            let Some(size) = ty.size().or(is_flexible.then_some(0)) else {
                return self.fail(
                    field.span,
                    format_args!("member has incomplete type '{ty}'"),
                );
            };
            let natural = if attributes.is_packed || own.is_packed {
                1
            } else {
                field.ty.align()
            };
            let align = natural
                .max(own.align.unwrap_or(1))
                .min(self.packing.unwrap_or(u32::MAX));
            let offset = if record.is_union {
                0
            } else {
                layout.size.next_multiple_of(align.into())
            };
            layout.size = layout.size.max(offset + size);
            layout.align = layout.align.max(align);
            layout.depth = layout.depth.max(ty.depth() + 1);
            layout.has_const_member |= field.ty.qualifiers.is_const || has_const_member(ty);
            self.index_member(record.id, index, &field)?;
            let mut field = Field { offset, ..field };
            field.ty.align = Some(align);
            fields.push(field);
        }
        layout.align = layout.align.max(attributes.align.unwrap_or(1));
        layout.size = layout.size.next_multiple_of(layout.align.into());
        layout.fields = self.arena.alloc_slice_copy(&fields);
        self.check_nesting(layout.depth, span)?;
        self.check_size(Some(layout.size), span)?;
        record.layout.set(Some(self.arena.alloc(layout)));
        Ok(())
    }

    pub(super) fn check_size(&mut self, size: Option<u64>, span: Span) -> Result<()> {
        if size.is_some_and(|size| size <= limits::OBJECT_BYTES) {
            return Ok(());
        }
        let limit = limits::OBJECT_BYTES >> 30;
        self.fail(
            span,
            format_args!("the type is larger than the limit of {limit} GiB"),
        )
    }

    /// Records that the names which `field` brings are found through field `index` of a record.
    fn index_member(&mut self, record: u32, index: usize, field: &Field<'a>) -> Result<()> {
        if let (Symbol::EMPTY, Type::Record(inner)) = (field.name, field.ty.ty) {
            return inner
                .fields()
                .iter()
                .try_for_each(|inner| self.index_member(record, index, inner));
        }
        if self.members.insert((record, field.name), index).is_some() {
            return self.fail(
                field.span,
                format!("duplicate member '{}'", self.name(field.name)),
            );
        }
        Ok(())
    }

    /// The index of the field of `record` that is the member `name`, or an anonymous one with it.
    pub(super) fn field_index(&mut self, record: &'a Record<'a>, name: Token) -> Result<usize> {
        let ty = Type::Record(record);
        if record.layout.get().is_none() {
            return self.fail(name.span, format_args!("'{ty}' is incomplete"));
        }
        match self.members.get(&(record.id, name.symbol)) {
            Some(&index) => Ok(index),
            None => self.fail(
                name.span,
                format!("no member named '{}' in '{ty}'", self.text(name)),
            ),
        }
    }
}

pub(super) fn has_const_member(ty: Type) -> bool {
    matches!(ty.innermost(), Type::Record(record)
        if record.layout.get().is_some_and(|layout| layout.has_const_member))
}
