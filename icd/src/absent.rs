//! The entry points of optional features that no device has. Each checks its object, and then gives
//! the error that the specification lists for that case.

use clinker_runtime::{Program, Semaphore};

use crate::dispatch::EntryPoint;
use crate::prelude::*;

/// Each row has the entry point, its object, a `_` for each further parameter before `errcode_ret`
/// if there is one, the error, and what is absent.
macro_rules! absent {
    ($(
        $name:ident($object:ty $(, $unused:tt)*) -> $result:ty: $code:expr, $feature:literal;
    )+) => {$(
        pub const $name: EntryPoint = {
            #[entry_point($name)]
            fn refuse(object: Handle<$object> $(, $unused: usize)*) -> $result {
                object.check()?;
                bail!($code, "no device has {}", $feature)
            }
            $name
        };
    )+};
}

type Object = Result<Address>;

absent! {
    clCreateSubDevicesEXT(Device) -> Result<()>: CL_INVALID_VALUE, "cl_ext_device_fission";
    clCreatePipe(Context, _, _, _, _) -> Object: CL_INVALID_OPERATION, "pipes";
    clGetPipeInfo(Memory) -> Result<()>: CL_INVALID_MEM_OBJECT, "pipes";
    clSetDefaultDeviceCommandQueue(Context) -> Result<()>:
        CL_INVALID_OPERATION, "queues of its own";
    clEnqueueNativeKernel(Queue) -> Result<()>: CL_INVALID_OPERATION, "native kernels";
    clCreateProgramWithBuiltInKernels(Context, _, _, _) -> Object:
        CL_INVALID_VALUE, "built-in kernels";
    clSetProgramReleaseCallback(Program) -> Result<()>: CL_INVALID_OPERATION, "program destructors";
    clGetSemaphoreHandleForTypeKHR(Semaphore) -> Result<()>:
        CL_INVALID_VALUE, "semaphores to export";

    clCreateFromGLBuffer(Context, _, _) -> Object: CL_INVALID_CONTEXT, "OpenGL sharing";
    clCreateFromGLRenderbuffer(Context, _, _) -> Object: CL_INVALID_CONTEXT, "OpenGL sharing";
    clCreateFromGLTexture(Context, _, _, _, _) -> Object: CL_INVALID_CONTEXT, "OpenGL sharing";
    clCreateFromGLTexture2D(Context, _, _, _, _) -> Object: CL_INVALID_CONTEXT, "OpenGL sharing";
    clCreateFromGLTexture3D(Context, _, _, _, _) -> Object: CL_INVALID_CONTEXT, "OpenGL sharing";
    clCreateEventFromGLsyncKHR(Context, _) -> Object: CL_INVALID_CONTEXT, "OpenGL sharing";
    clGetGLObjectInfo(Memory) -> Result<()>: CL_INVALID_GL_OBJECT, "OpenGL sharing";
    clGetGLTextureInfo(Memory) -> Result<()>: CL_INVALID_GL_OBJECT, "OpenGL sharing";
    clEnqueueAcquireGLObjects(Queue) -> Result<()>: CL_INVALID_CONTEXT, "OpenGL sharing";
    clEnqueueReleaseGLObjects(Queue) -> Result<()>: CL_INVALID_CONTEXT, "OpenGL sharing";
    clCreateFromEGLImageKHR(Context, _, _, _, _) -> Object: CL_INVALID_OPERATION, "EGL sharing";
    clCreateEventFromEGLSyncKHR(Context, _, _) -> Object: CL_INVALID_OPERATION, "EGL sharing";
    clEnqueueAcquireEGLObjectsKHR(Queue) -> Result<()>: CL_INVALID_OPERATION, "EGL sharing";
    clEnqueueReleaseEGLObjectsKHR(Queue) -> Result<()>: CL_INVALID_OPERATION, "EGL sharing";
}

#[entry_point(clGetGLContextInfoKHR)]
fn get_gl_context_info() -> Result<()> {
    bail!(CL_INVALID_OPERATION, "no device has OpenGL sharing")
}
