//! Launches in command buffers, and `cl_khr_command_buffer_mutable_dispatch`.

use std::ffi::c_void;

use clinker_runtime::{Argument, CommandBuffer, Configuration, Kernel, MutableCommand};

use super::record::{Destination, SyncPoints};
use crate::answer::unknown;
use crate::kernel;
use crate::launch::Grid;
use crate::pointers::{Bytes, Properties};
use crate::prelude::*;

/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, whose value is wrong in `opencl-sys`.
pub const BUFFER_ASSERTS: cl_properties = 0x12b7;

/// What can be updated.
pub const FIELDS: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
    | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
    | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
    | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

pub fn check_asserts(asserts: cl_bitfield) -> Result<()> {
    let known = asserts & !CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR == 0;
    ensure!(
        known,
        CL_INVALID_VALUE,
        "{asserts:#x} are no known assertions"
    );
    Ok(())
}

#[entry_point(clCommandNDRangeKernelKHR)]
fn add_launch(
    destination: Destination,
    kernel: Handle<Kernel>,
    grid: Grid,
    points: SyncPoints,
) -> Result<()> {
    let (buffer, kernel, range) = (destination.buffer()?, kernel.cloned()?, grid.range()?);
    let known = [
        CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR as _,
        CL_MUTABLE_DISPATCH_ASSERTS_KHR as _,
    ];
    let properties = destination
        .properties
        .properties(&known, CL_INVALID_VALUE)?;
    let fields = properties.get(known[0]).unwrap_or(FIELDS);
    ensure!(
        fields & !FIELDS == 0,
        CL_INVALID_VALUE,
        "{fields:#x} are no known fields"
    );

    let list = buffer.property_list.clone();
    let inherited = Properties { list }.get(BUFFER_ASSERTS);
    let asserts = properties.get(known[1]).unwrap_or(0) | inherited.unwrap_or(0);
    check_asserts(asserts)?;
    let countable = asserts == 0 || range.local.is_some();
    ensure!(
        countable,
        CL_INVALID_VALUE,
        "an assertion on work-groups needs a local size"
    );

    let (point, command) = buffer.add_launch(
        (kernel, range),
        (fields, properties.list),
        points.prerequisites()?,
    )?;
    points.point.set(point);
    points.handle.set(Handle::of(&*command));
    Ok(())
}

/// `cl_mutable_dispatch_arg_khr` and `cl_mutable_dispatch_exec_info_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Setting {
    key: cl_uint,
    size: usize,
    value: *mut c_void,
}

impl Setting {
    fn bytes(self) -> Bytes {
        // SAFETY: a setting comes from the application, which gives that many bytes.
        unsafe { Bytes::join(self.size, self.value) }
    }
}

/// `cl_mutable_dispatch_config_khr`. Its lists are of arguments, pointers and execution info.
#[derive(Clone, Copy)]
#[repr(C)]
struct Update {
    command: Handle<MutableCommand>,
    counts: [cl_uint; 3],
    dimensions: cl_uint,
    lists: [*mut c_void; 3],
    range: [In<usize>; 3],
}

impl Update {
    fn apply(&self, command: &MutableCommand, configuration: &mut Configuration) -> Result<()> {
        let allow = |used: bool, field: u64| {
            let allowed = !used || command.fields & field != 0;
            ensure!(
                allowed,
                CL_INVALID_OPERATION,
                "field {field:#x} of the command is fixed"
            );
            Ok(())
        };
        // SAFETY: each list comes from the application, with its count.
        let [arguments, pointers, infos] = [0, 1, 2]
            .map(|list| unsafe { List::<Setting>::join(self.counts[list], self.lists[list]) });
        allow(
            self.counts[0] > 0 || self.counts[1] > 0,
            CL_MUTABLE_DISPATCH_ARGUMENTS_KHR,
        )?;
        allow(self.counts[2] > 0, CL_MUTABLE_DISPATCH_EXEC_INFO_KHR)?;
        let kernel = &command.kernel;
        for setting in arguments.optional("arguments")? {
            let bytes = setting.bytes();
            let argument = kernel::argument(kernel.parameter(setting.key)?, &bytes)?;
            configuration.arguments.set(kernel, setting.key, argument)?;
        }
        for setting in pointers.optional("pointers")? {
            let argument = Argument::Pointer(setting.value as u64);
            configuration.arguments.set(kernel, setting.key, argument)?;
        }
        for setting in infos.optional("execution info")? {
            kernel::check_execution_info(kernel, setting.key, &setting.bytes())?;
        }

        let range = &mut configuration.range;
        let (dimensions, arrays) = (range.dimensions, self.range);
        let same = [0, dimensions].contains(&self.dimensions);
        ensure!(
            same,
            CL_INVALID_OPERATION,
            "the command has {dimensions} dimensions"
        );
        let [offset, global, local] = Grid { dimensions, arrays }.read()?;
        allow(offset.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR)?;
        allow(global.is_some(), CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR)?;
        allow(local.is_some(), CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR)?;
        range.offset = offset.unwrap_or(range.offset);
        range.global = global.unwrap_or(range.global);
        range.local = local.or(range.local);
        Ok(())
    }
}

#[entry_point(clUpdateMutableCommandsKHR)]
fn update(
    buffer: Handle<CommandBuffer>,
    kinds: List<cl_uint>,
    updates: In<In<Update>>,
) -> Result<()> {
    let buffer = buffer.get()?;
    buffer.check_updatable()?;
    let kinds = kinds.optional("updates")?;
    let paired = kinds.is_empty() == updates.is_null();
    ensure!(
        paired,
        CL_INVALID_VALUE,
        "updates and their types must be given together"
    );
    // SAFETY: there is an update for each type.
    let updates = unsafe { updates.array(kinds.len()) }.unwrap_or_default();

    let mut changes = std::collections::BTreeMap::new();
    for (&kind, update) in kinds.iter().zip(updates) {
        let known = kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR;
        ensure!(known, CL_INVALID_VALUE, "{kind} is no type of update");
        let update = update.require("an update")?;
        let command = update.command.cloned()?;
        let change = changes.entry(update.command.address());
        let (_, configuration) =
            change.or_insert_with(|| (command.clone(), command.configuration()));
        update.apply(&command, configuration)?;
    }
    buffer.update(changes.into_values().collect())
}

#[entry_point(clGetMutableCommandInfoKHR)]
fn get_info(command: Handle<MutableCommand>, query: cl_uint, answer: Answer) -> Result<()> {
    let command = command.get()?;
    let released = || {
        error!(
            CL_INVALID_MUTABLE_COMMAND_KHR,
            "the command's buffer is released"
        )
    };
    let buffer = command.buffer.upgrade().ok_or_else(released)?;
    let range = command.configuration().range;
    let axes = ..range.dimensions as usize;
    match query {
        CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => answer.value(Handle::<Queue>::of(&buffer.queue)),
        CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => answer.value(Handle::of(&*buffer)),
        CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => answer.uint(CL_COMMAND_NDRANGE_KERNEL),
        CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => answer.list(&command.property_list),
        CL_MUTABLE_DISPATCH_KERNEL_KHR => answer.value(Handle::of(&*command.kernel)),
        CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => answer.uint(range.dimensions),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => answer.list(&range.offset[axes]),
        CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => answer.list(&range.global[axes]),
        CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => {
            answer.list(&range.local.unwrap_or_default()[axes])
        }
        _ => Err(unknown(query)),
    }
}
