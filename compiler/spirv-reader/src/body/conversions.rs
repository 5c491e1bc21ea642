//! Conversions between scalars. Those that round or saturate call the library.

use clinker_ir as ir;
use spirv::Decoration;

use super::{Body, Operation};
use crate::Result;
use crate::library::Sign::{self, Signed, Unsigned};

/// In the order of `FPRoundingMode`.
pub(super) const ROUNDING_SUFFIXES: [&str; 4] = ["_rte", "_rtz", "_rtp", "_rtn"];

impl Body<'_, '_> {
    pub(super) fn convert(
        &mut self,
        operation: Operation,
        value: ir::Value,
        from: Sign,
        to: Sign,
    ) -> Result<ir::Value> {
        let (declared, ty) = (&self.unit.declared, operation.ty.lane()?);
        let rounding = declared.decoration(operation.id, Decoration::FPRoundingMode);
        let rounding = rounding.and_then(|mode| ROUNDING_SUFFIXES.get(mode.optional(0)? as usize));
        let saturates = from != to
            || declared
                .decoration(operation.id, Decoration::SaturatedConversion)
                .is_some();
        if rounding.is_none() && !saturates {
            return Ok(clinker_opencl_c::cast(
                &mut self.builder,
                value,
                ty,
                [from == Signed, to == Signed],
            ));
        }
        let name = match (ty.is_float(), ty.bytes().ilog2() as usize) {
            (true, width) => ["", "half", "float", "double"][width],
            (false, width) => ["char", "short", "int", "long"][width],
        };
        let sign = if to == Unsigned && !ty.is_float() {
            "u"
        } else {
            ""
        };
        let saturation = if saturates && !ty.is_float() {
            "_sat"
        } else {
            ""
        };
        let name = format!(
            "convert_{sign}{name}{saturation}{}",
            rounding.unwrap_or(&"")
        );
        self.call_on_scalars(&name, &[value], from)
    }
}
