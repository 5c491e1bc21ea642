//! The report that a checked kernel leaves of its first bad access.

use clinker_ir::{GlobalId, Kernel, Module};
use cranelift_entity::EntityRef;

/// The fields of a report, each a `u64`. All are zero until a work-item claims it.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Claimed,
    File,
    Line,
    Writes,
    Bytes,
    Alignment,
    Object,
    ObjectSize,
    Offset,
    /// The first of three.
    WorkItem,
}

/// The size of the memory behind [`crate::Source::FaultReport`].
pub const FAULT_REPORT_BYTES: usize = 8 * (Field::WorkItem as usize + 3);

/// The numbers of objects. Those of arguments are their indices.
pub(crate) mod object {
    pub const UNKNOWN: u64 = 0x1_0000;
    pub const PRIVATE: u64 = 0x1_0001;
    /// The variables of the module follow in order.
    pub const FIRST_GLOBAL: u64 = 0x1_0002;
}

/// A sentence about the fault in a report, if there was one.
pub fn describe_fault(
    module: &Module,
    kernel: &Kernel,
    report: &[u8; FAULT_REPORT_BYTES],
) -> Option<String> {
    let words: Vec<u64> = report
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| u64::from_le_bytes(bytes))
        .collect();
    let field = |field: Field| words[field as usize];
    if field(Field::Claimed) == 0 {
        return None;
    }
    let (bytes, offset, size) = (
        field(Field::Bytes),
        field(Field::Offset),
        field(Field::ObjectSize),
    );
    let object = match field(Field::Object) {
        object::UNKNOWN => None,
        object::PRIVATE => Some("a private variable".to_owned()),
        number @ object::FIRST_GLOBAL.. => {
            let global = module
                .globals
                .get(GlobalId::new((number - object::FIRST_GLOBAL) as usize))?;
            Some(format!("the {} variable '{}'", global.space, global.name))
        }
        index => Some(format!(
            "argument {index} '{}'",
            kernel.parameters.get(index as usize)?.name
        )),
    };
    let misaligned = format!("is not aligned to {} bytes", field(Field::Alignment));
    let problem = match object {
        Some(object) if offset.saturating_add(bytes) > size => {
            format!(
                "at offset {} of {object}, which has {size} bytes",
                offset as i64
            )
        }
        Some(object) => format!("at offset {offset} of {object}, where the address {misaligned}"),
        None => format!("through a pointer that is null or {misaligned}"),
    };
    let file = module
        .files
        .get(field(Field::File) as usize)
        .map_or("", String::as_str);
    let verb = if field(Field::Writes) == 0 {
        "reads"
    } else {
        "writes"
    };
    let (line, work_item) = (field(Field::Line), &words[Field::WorkItem as usize..]);
    Some(format!(
        "{file}:{line}: work-item {work_item:?} of kernel '{}' {verb} {bytes} bytes {problem}",
        kernel.name
    ))
}
