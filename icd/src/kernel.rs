//! Kernel objects and their arguments.

use std::ffi::c_char;

use clinker_runtime::compiler::{Parameter, ParameterKind};
use clinker_runtime::{Argument, Kernel, Program};

use crate::answer::unknown;
use crate::pointers::Bytes;
use crate::prelude::*;
use crate::svm;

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
        handle => handle.ok_or_else(null)?.get().map(Argument::Memory),
    }
}

#[entry_point(clSetKernelArg)]
fn set_argument(kernel: Handle<Kernel>, index: cl_uint, value: Bytes) -> Result<()> {
    let kernel = kernel.get()?;
    let argument = argument(kernel.parameter(index)?, &value)?;
    kernel.arguments.lock().set(&kernel, index, argument)
}

#[entry_point(clSetKernelArgMemPointerINTEL)]
fn set_pointer(kernel: Handle<Kernel>, index: cl_uint, pointer: Address) -> Result<()> {
    let kernel = kernel.get()?;
    kernel
        .arguments
        .lock()
        .set(&kernel, index, Argument::Pointer(pointer.0 as u64))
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
    svm::check_supported(&kernel.get()?.program.context)?;
    set_pointer(kernel, index, pointer)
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
            svm::check_supported(&kernel.program.context)?;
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
