//! Queries about kernels, their arguments and their groups.

use clinker_runtime::compiler::{ImageAccess, ParameterKind, Space};
use clinker_runtime::{Kernel, Program};

use crate::answer::unknown;
use crate::device_info::preferred_multiple;
use crate::pointers::Bytes;
use crate::prelude::*;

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
