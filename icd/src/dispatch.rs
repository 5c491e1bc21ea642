//! The tables of entry points, as `cl_khr_icd` lays them out.

use std::sync::atomic::{AtomicUsize, Ordering};

use clinker_runtime::Header;

use crate::command_buffer::{self, mutable, record};
use crate::pointers::Address;
use crate::{
    absent, buffer, context, device, device_info, event, image, kernel, kernel_info, launch,
    memory, platform, program, queue, sampler, semaphore, sub_device, svm, usm,
};

#[derive(Clone, Copy)]
pub struct EntryPoint {
    name: &'static str,
    function: Function,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Function(*const ());

// SAFETY: it is the address of code, which nothing writes.
unsafe impl Sync for Function {}

impl EntryPoint {
    pub const fn new(name: &'static str, address: *const ()) -> Self {
        let function = Function(address);
        Self { name, function }
    }

    /// The same function, under the name that an extension gives it.
    const fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }
}

/// A slot that loaders use only on Windows, with extensions that we lack.
const DIRECT3D: EntryPoint = EntryPoint::new("", std::ptr::null());

/// In the order of `cl_icd_dispatch`.
const CORE: &[EntryPoint] = &[
    platform::clGetPlatformIDs,
    platform::clGetPlatformInfo,
    device::clGetDeviceIDs,
    device_info::clGetDeviceInfo,
    context::clCreateContext,
    context::clCreateContextFromType,
    context::clRetainContext,
    context::clReleaseContext,
    context::clGetContextInfo,
    queue::clCreateCommandQueue,
    queue::clRetainCommandQueue,
    queue::clReleaseCommandQueue,
    queue::clGetCommandQueueInfo,
    queue::clSetCommandQueueProperty,
    buffer::clCreateBuffer,
    image::clCreateImage2D,
    image::clCreateImage3D,
    memory::clRetainMemObject,
    memory::clReleaseMemObject,
    image::clGetSupportedImageFormats,
    memory::clGetMemObjectInfo,
    image::clGetImageInfo,
    sampler::clCreateSampler,
    sampler::clRetainSampler,
    sampler::clReleaseSampler,
    sampler::clGetSamplerInfo,
    program::clCreateProgramWithSource,
    program::clCreateProgramWithBinary,
    program::clRetainProgram,
    program::clReleaseProgram,
    program::clBuildProgram,
    platform::clUnloadCompiler,
    program::clGetProgramInfo,
    program::clGetProgramBuildInfo,
    kernel::clCreateKernel,
    kernel::clCreateKernelsInProgram,
    kernel::clRetainKernel,
    kernel::clReleaseKernel,
    kernel::clSetKernelArg,
    kernel_info::clGetKernelInfo,
    kernel_info::clGetKernelWorkGroupInfo,
    event::clWaitForEvents,
    event::clGetEventInfo,
    event::clRetainEvent,
    event::clReleaseEvent,
    event::clGetEventProfilingInfo,
    queue::clFlush,
    queue::clFinish,
    buffer::clEnqueueReadBuffer,
    buffer::clEnqueueWriteBuffer,
    buffer::clEnqueueCopyBuffer,
    image::clEnqueueReadImage,
    image::clEnqueueWriteImage,
    image::clEnqueueCopyImage,
    image::clEnqueueCopyImageToBuffer,
    image::clEnqueueCopyBufferToImage,
    buffer::clEnqueueMapBuffer,
    image::clEnqueueMapImage,
    memory::clEnqueueUnmapMemObject,
    launch::clEnqueueNDRangeKernel,
    launch::clEnqueueTask,
    absent::clEnqueueNativeKernel,
    queue::clEnqueueMarker,
    queue::clEnqueueWaitForEvents,
    queue::clEnqueueBarrier,
    platform::clGetExtensionFunctionAddress,
    absent::clCreateFromGLBuffer,
    absent::clCreateFromGLTexture2D,
    absent::clCreateFromGLTexture3D,
    absent::clCreateFromGLRenderbuffer,
    absent::clGetGLObjectInfo,
    absent::clGetGLTextureInfo,
    absent::clEnqueueAcquireGLObjects,
    absent::clEnqueueReleaseGLObjects,
    absent::clGetGLContextInfoKHR,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    event::clSetEventCallback,
    buffer::clCreateSubBuffer,
    memory::clSetMemObjectDestructorCallback,
    event::clCreateUserEvent,
    event::clSetUserEventStatus,
    buffer::clEnqueueReadBufferRect,
    buffer::clEnqueueWriteBufferRect,
    buffer::clEnqueueCopyBufferRect,
    absent::clCreateSubDevicesEXT,
    sub_device::clRetainDeviceEXT,
    sub_device::clReleaseDeviceEXT,
    absent::clCreateEventFromGLsyncKHR,
    sub_device::clCreateSubDevices,
    sub_device::clRetainDevice,
    sub_device::clReleaseDevice,
    image::clCreateImage,
    absent::clCreateProgramWithBuiltInKernels,
    program::clCompileProgram,
    program::clLinkProgram,
    platform::clUnloadPlatformCompiler,
    kernel_info::clGetKernelArgInfo,
    buffer::clEnqueueFillBuffer,
    image::clEnqueueFillImage,
    memory::clEnqueueMigrateMemObjects,
    queue::clEnqueueMarkerWithWaitList,
    queue::clEnqueueBarrierWithWaitList,
    platform::clGetExtensionFunctionAddressForPlatform,
    absent::clCreateFromGLTexture,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    DIRECT3D,
    absent::clCreateFromEGLImageKHR,
    absent::clEnqueueAcquireEGLObjectsKHR,
    absent::clEnqueueReleaseEGLObjectsKHR,
    absent::clCreateEventFromEGLSyncKHR,
    queue::clCreateCommandQueueWithProperties,
    absent::clCreatePipe,
    absent::clGetPipeInfo,
    svm::clSVMAlloc,
    svm::clSVMFree,
    svm::clEnqueueSVMFree,
    svm::clEnqueueSVMMemcpy,
    svm::clEnqueueSVMMemFill,
    svm::clEnqueueSVMMap,
    svm::clEnqueueSVMUnmap,
    sampler::clCreateSamplerWithProperties,
    kernel::clSetKernelArgSVMPointer,
    kernel::clSetKernelExecInfo,
    kernel_info::clGetKernelSubGroupInfoKHR,
    kernel::clCloneKernel,
    program::clCreateProgramWithIL,
    svm::clEnqueueSVMMigrateMem,
    device::clGetDeviceAndHostTimer,
    device::clGetHostTimer,
    kernel_info::clGetKernelSubGroupInfo,
    absent::clSetDefaultDeviceCommandQueue,
    absent::clSetProgramReleaseCallback,
    program::clSetProgramSpecializationConstant,
    buffer::clCreateBufferWithProperties,
    image::clCreateImageWithProperties,
    context::clSetContextDestructorCallback,
    launch::clGetKernelSuggestedLocalWorkSize,
];

/// What `clGetExtensionFunctionAddressForPlatform` finds.
const EXTENSIONS: &[EntryPoint] = &[
    absent::clGetSemaphoreHandleForTypeKHR,
    command_buffer::clCreateCommandBufferKHR,
    command_buffer::clEnqueueCommandBufferKHR,
    command_buffer::clFinalizeCommandBufferKHR,
    command_buffer::clGetCommandBufferInfoKHR,
    command_buffer::clReleaseCommandBufferKHR,
    command_buffer::clRetainCommandBufferKHR,
    mutable::clCommandNDRangeKernelKHR,
    mutable::clGetMutableCommandInfoKHR,
    mutable::clUpdateMutableCommandsKHR,
    record::clCommandBarrierWithWaitListKHR,
    record::clCommandCopyBufferKHR,
    record::clCommandCopyBufferRectKHR,
    record::clCommandCopyBufferToImageKHR,
    record::clCommandCopyImageToBufferKHR,
    record::clCommandCopyImageKHR,
    record::clCommandFillBufferKHR,
    record::clCommandFillImageKHR,
    record::clCommandSVMMemcpyKHR,
    record::clCommandSVMMemFillKHR,
    semaphore::clCreateSemaphoreWithPropertiesKHR,
    semaphore::clEnqueueSignalSemaphoresKHR,
    semaphore::clEnqueueWaitSemaphoresKHR,
    semaphore::clGetSemaphoreInfoKHR,
    semaphore::clReleaseSemaphoreKHR,
    semaphore::clRetainSemaphoreKHR,
    kernel_info::clGetKernelSubGroupInfoKHR,
    kernel::clSetKernelArgDevicePointerEXT,
    platform::clIcdGetFunctionAddressForPlatformKHR,
    platform::clIcdGetPlatformIDsKHR,
    platform::clIcdSetPlatformDispatchDataKHR,
    usm::clDeviceMemAllocINTEL,
    usm::clEnqueueMemAdviseINTEL,
    usm::clEnqueueMemFillINTEL,
    usm::clEnqueueMemcpyINTEL,
    usm::clEnqueueMemsetINTEL,
    usm::clEnqueueMigrateMemINTEL,
    usm::clGetMemAllocInfoINTEL,
    usm::clHostMemAllocINTEL,
    usm::clMemBlockingFreeINTEL,
    usm::clMemFreeINTEL,
    kernel::clSetKernelArgMemPointerINTEL,
    usm::clSharedMemAllocINTEL,
    // Some loaders look for this one by name.
    platform::clGetPlatformInfo,
    // Loaders older than OpenCL 3.1 do not export this one.
    launch::clGetKernelSuggestedLocalWorkSize,
    buffer::clCreateBufferWithProperties.named("clCreateBufferWithPropertiesINTEL"),
    launch::clGetKernelSuggestedLocalWorkSize.named("clGetKernelSuggestedLocalWorkSizeKHR"),
    program::clCreateProgramWithIL.named("clCreateProgramWithILKHR"),
    queue::clCreateCommandQueueWithProperties.named("clCreateCommandQueueWithPropertiesKHR"),
];

/// The slots of `clGetPlatformIDs` and `clUnloadCompiler`, which no loader calls. They hold the tag
/// that announces version 2 of `cl_khr_icd`.
const TAGGED_SLOTS: [usize; 2] = [0, 31];
const TAG: usize = u64::from_be_bytes(*b"OPENCL31") as usize;

static TABLE: [Function; CORE.len()] = {
    let mut table = [Function(std::ptr::without_provenance(TAG)); CORE.len()];
    let mut slot = 0;
    while slot < CORE.len() {
        if slot != TAGGED_SLOTS[0] && slot != TAGGED_SLOTS[1] {
            table[slot] = CORE[slot].function;
        }
        slot += 1;
    }
    table
};

/// What a loader of version 2 wants in every handle.
static LOADER_DATA: AtomicUsize = AtomicUsize::new(0);

pub fn set_loader_data(data: Address) {
    LOADER_DATA.store(data.0, Ordering::Release);
}

/// Writes the words that the loader reads through a handle.
pub fn install(header: &Header) {
    let words = [TABLE.as_ptr() as usize, LOADER_DATA.load(Ordering::Acquire)];
    for (word, value) in header.dispatch.iter().zip(words) {
        word.store(value, Ordering::Release);
    }
}

fn find_in<'a>(entry_points: impl IntoIterator<Item = &'a EntryPoint>, name: &str) -> Address {
    let found = entry_points.into_iter().find(|it| it.name == name);
    Address(found.map_or(0, |it| it.function.0 as usize))
}

pub fn find_extension(name: &str) -> Address {
    find_in(EXTENSIONS, name)
}

pub fn find(name: &str) -> Address {
    find_in(CORE.iter().chain(EXTENSIONS), name)
}
