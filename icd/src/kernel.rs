//! Kernel objects, their arguments, and queries about them.

use std::ffi::c_char;

use clinker_runtime::compiler::{ImageAccess, Parameter, ParameterKind, Space};
use clinker_runtime::{Argument, Kernel, Program};

use crate::answer::unknown;
use crate::device_info::preferred_multiple;
use crate::pointers::Bytes;
use crate::prelude::*;

#[entry_point(clCreateKernel)]
fn create_kernel(program: Handle<Program>, name: In<c_char>) -> Result<Handle<Kernel>> {
    let program = program.get()?;
    ensure!(!name.is_null(), CL_INVALID_VALUE, "the name is NULL");
    Kernel::new(&program, &name.text()).map(Handle::publish)
}

#[entry_point(clCreateKernelsInProgram)]
fn create_all_kernels(program: Handle<Program>, kernels: ListOut<Handle<Kernel>>) -> Result<()> {
    let program = program.get()?;
    // A kernel that differs between the devices is left out.
    let names = program.kernel_names()?;
    let all: Vec<_> = names
        .iter()
        .flat_map(|name| Kernel::new(&program, name))
        .collect();
    kernels.fill_whole("kernels", all.into_iter().map(Handle::publish))
}

#[entry_point(clCloneKernel)]
fn clone_kernel(kernel: Handle<Kernel>) -> Result<Handle<Kernel>> {
    Ok(Handle::publish(kernel.get()?.duplicate()))
}

#[entry_point(clRetainKernel)]
fn retain_kernel(kernel: Handle<Kernel>) -> Result<()> {
    kernel.retain()
}

#[entry_point(clReleaseKernel)]
fn release_kernel(kernel: Handle<Kernel>) -> Result<()> {
    kernel.release().map(drop)
}

/// Reads what `clSetKernelArg` was given for a parameter.
pub fn argument<'a>(parameter: &Parameter, value: &'a Bytes) -> Result<Argument<'a>> {
    let (name, size) = (&parameter.name, value.size);
    let null = || error!(CL_INVALID_ARG_VALUE, "the value of argument {name} is NULL");
    match parameter.kind {
        ParameterKind::Value { .. } => return value.get().map(Argument::Value).ok_or_else(null),
        ParameterKind::Local { .. } => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "local argument {name} has a value"
            );

            return Ok(Argument::Local(size));
        }
        _ => {}
    }
    // Applications that pass NULL for a buffer often give no size either.
    let is_buffer = matches!(parameter.kind, ParameterKind::Buffer(_));
    let fits = size == size_of::<cl_mem>() || (is_buffer && size == 0 && value.is_null());
    ensure!(
        fits,
        CL_INVALID_ARG_SIZE,
        "argument {name} is a handle, and not {size} bytes"
    );
    if parameter.kind == ParameterKind::Sampler {
        return value
            .value()
            .unwrap_or(Handle::NULL)
            .cloned()
            .map(Argument::Sampler);
    }
    match value.value::<Handle<Memory>>() {
        handle if is_buffer && handle.is_none_or(Handle::is_null) => Ok(Argument::Pointer(0)),
        handle => handle.ok_or_else(null)?.cloned().map(Argument::Memory),
    }
}

#[entry_point(clSetKernelArg)]
fn set_argument(kernel: Handle<Kernel>, index: cl_uint, value: Bytes) -> Result<()> {
    let kernel = kernel.get()?;
    let argument = argument(kernel.parameter(index)?, &value)?;
    kernel.arguments.lock().set(&kernel, index, argument)
}

#[entry_point(clSetKernelArgDevicePointerEXT)]
fn set_device_pointer(kernel: Handle<Kernel>, index: cl_uint, address: cl_ulong) -> Result<()> {
    let kernel = kernel.get()?;
    let outcome = kernel
        .arguments
        .lock()
        .set(&kernel, index, Argument::Pointer(address));
    // This extension blames the index for a parameter of another kind.
    outcome.map_err(|cause| cause.with_code(CL_INVALID_ARG_INDEX))
}

#[entry_point(clSetKernelArgSVMPointer)]
fn set_shared_pointer(kernel: Handle<Kernel>, index: cl_uint, pointer: Address) -> Result<()> {
    crate::svm::check_supported(&kernel.get()?.program.context)?;
    crate::usm::set_pointer(kernel, index, pointer)
}

/// Checks a value for `clSetKernelExecInfo`. Nothing need be kept: the compiler knows which kernels
/// follow pointers that they find in memory, and all memory is always resident.
pub fn check_execution_info(
    kernel: &Kernel,
    name: cl_kernel_exec_info,
    value: &Bytes,
) -> Result<()> {
    let size = value.size;
    let flag = value.value::<cl_bool>();
    let is_list = (!value.is_null() || size == 0) && size.is_multiple_of(size_of::<usize>());
    let valid = match name {
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => is_list,
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            crate::svm::check_supported(&kernel.program.context)?;
            is_list
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            let asked = flag.is_some_and(|flag| flag != CL_FALSE);
            ensure!(
                !asked,
                CL_INVALID_OPERATION,
                "kernels cannot use arbitrary host memory"
            );
            flag.is_some()
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
        | CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => flag.is_some(),
        _ => return Err(unknown(name)),
    };
    ensure!(
        valid,
        CL_INVALID_VALUE,
        "the value for {name:#x} is NULL, or not of {size} bytes"
    );
    Ok(())
}

#[entry_point(clSetKernelExecInfo)]
fn set_execution_info(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    value: Bytes,
) -> Result<()> {
    check_execution_info(&*kernel.get()?, name, &value)
}

#[entry_point(clGetKernelInfo)]
fn get_kernel_info(handle: Handle<Kernel>, query: cl_kernel_info, answer: Answer) -> Result<()> {
    let kernel = handle.get()?;
    let signature = kernel.signature();
    match query {
        CL_KERNEL_FUNCTION_NAME => answer.text(&signature.name),
        CL_KERNEL_NUM_ARGS => answer.uint(signature.parameters.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => answer.uint(handle.reference_count()?),
        CL_KERNEL_CONTEXT => answer.value(Handle::<Context>::of(&kernel.program.context)),
        CL_KERNEL_PROGRAM => answer.value(Handle::<Program>::of(&kernel.program)),
        CL_KERNEL_ATTRIBUTES => answer.text(&signature.attributes),
        _ => Err(unknown(query)),
    }
}

#[entry_point(clGetKernelArgInfo)]
fn get_argument_info(
    kernel: Handle<Kernel>,
    index: cl_uint,
    query: cl_kernel_arg_info,
    answer: Answer,
) -> Result<()> {
    use ParameterKind::{Buffer, Image, Local};
    let kernel = kernel.get()?;
    let parameter = kernel.parameter(index)?;
    ensure!(
        kernel.program.describes_arguments(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
        "the program was built without -cl-kernel-arg-info"
    );
    match query {
        CL_KERNEL_ARG_NAME => answer.text(&parameter.name),
        CL_KERNEL_ARG_TYPE_NAME => answer.text(&parameter.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => answer.uint(match parameter.kind {
            Buffer(Space::Constant) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            Buffer(_) | Image(..) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => answer.uint(match parameter.kind {
            Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let (has, constant) = (
                parameter.qualifiers,
                parameter.kind == Buffer(Space::Constant),
            );
            let qualifiers = [
                (has.is_const || constant, CL_KERNEL_ARG_TYPE_CONST),
                (has.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT),
                (has.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            ];
            answer.ulong(
                qualifiers
                    .iter()
                    .filter(|it| it.0)
                    .map(|it| u64::from(it.1))
                    .sum(),
            )
        }
        _ => Err(unknown(query)),
    }
}

#[entry_point(clGetKernelWorkGroupInfo)]
fn get_work_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    query: cl_kernel_work_group_info,
    answer: Answer,
) -> Result<()> {
    let kernel = kernel.get()?;
    let device = kernel.queried_device(device.optional_device()?)?;
    match query {
        CL_KERNEL_WORK_GROUP_SIZE => answer.size(kernel.work_group_size(device)),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            let required = kernel
                .signature()
                .required_work_group_size
                .unwrap_or_default();
            answer.value(required.map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => answer.ulong(kernel.footprint(device)?.local_bytes),
        CL_KERNEL_PRIVATE_MEM_SIZE => answer.ulong(kernel.footprint(device)?.private_bytes),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => answer.size(preferred_multiple(device)),
        _ => Err(unknown(query)),
    }
}

#[entry_point(clGetKernelSubGroupInfo)]
fn get_sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    query: cl_kernel_sub_group_info,
    input: Bytes,
    answer: Answer,
) -> Result<()> {
    let kernel = kernel.get()?;
    let device = kernel.queried_device(device.optional_device()?)?;
    let (size, most_items) = (
        device.target.sub_group_size as usize,
        kernel.work_group_size(device),
    );
    let invalid = || {
        error!(
            CL_INVALID_VALUE,
            "the input is NULL, or not of {} bytes", input.size
        )
    };
    let work_items = || {
        let sizes = (input.value::<[usize; 1]>().map(Vec::from))
            .or(input.value::<[usize; 2]>().map(Vec::from))
            .or(input.value::<[usize; 3]>().map(Vec::from));
        Ok(sizes
            .ok_or_else(invalid)?
            .into_iter()
            .fold(1, usize::saturating_mul))
    };
    match query {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => work_items().and_then(|_| answer.size(size)),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => answer.size(work_items()?.div_ceil(size)),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = input
                .value::<usize>()
                .ok_or_else(invalid)?
                .saturating_mul(size);
            let fits = (1..=most_items.min(device.limits.work_item_sizes[0])).contains(&items);
            let local = if fits { [items, 1, 1] } else { [0; 3] };
            let dimensions = answer
                .capacity()
                .map_or(3, |bytes| bytes / size_of::<usize>());
            answer.list(&local[..dimensions.clamp(1, 3)])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => answer.size(most_items.div_ceil(size)),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => answer.size(0),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
            answer.size(kernel.signature().required_sub_group_size.unwrap_or(0) as usize)
        }
        _ => Err(unknown(query)),
    }
}

/// Some loaders export this name too, and the library may stand in for one.
#[entry_point(clGetKernelSubGroupInfoKHR)]
fn get_sub_group_info_by_extension(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    query: cl_kernel_sub_group_info,
    input: Bytes,
    answer: Answer,
) -> Result<()> {
    get_sub_group_info(kernel, device, query, input, answer)
}
