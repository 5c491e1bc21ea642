//! Programs. Building is quick, so it has ended, and called back, when its call returns.

use std::ffi::c_char;

use clinker_runtime::compiler::ProgramKind;
use clinker_runtime::{Build, Program, ProgramOrigin};

use crate::answer::unknown;
use crate::callback::{Completion, Notify};
use crate::pointers::Bytes;
use crate::prelude::*;
use crate::{boundary, device};

#[entry_point(clCreateProgramWithSource)]
fn create_with_source(
    context: Handle<Context>,
    strings: List<In<c_char>>,
    lengths: In<usize>,
) -> Result<Handle<Program>> {
    let (context, strings) = (context.cloned()?, strings.required("strings")?);
    // SAFETY: there is a length for each string.
    let lengths = unsafe { lengths.array(strings.len()) };
    let mut text = Vec::new();
    for (index, string) in strings.iter().enumerate() {
        let bytes = match lengths.map_or(0, |lengths| lengths[index]) {
            0 => string.bytes(),
            // SAFETY: this is the string's length.
            length => unsafe { string.unsigned().array(length) },
        };
        let bytes = bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "string {index} is NULL"))?;
        // A length often counts the terminator too.
        let end = bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1);
        text.extend_from_slice(&bytes[..end]);
    }
    Ok(Handle::publish(Program::with_source(context, text)))
}

#[entry_point(clCreateProgramWithBinary)]
fn create_with_binary(
    context: Handle<Context>,
    devices: List<Handle<Device>>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
) -> Result<Handle<Program>> {
    let context = context.cloned()?;
    let devices = device::listed(devices.required("devices")?)?;
    // SAFETY: both arrays have an entry for each device.
    let arrays = unsafe {
        lengths
            .array(devices.len())
            .zip(binaries.array(devices.len()))
    };
    let (lengths, binaries) = arrays.ok_or_else(|| error!(CL_INVALID_VALUE, "an array is NULL"))?;
    let open = |(index, device): (usize, &&Device)| {
        // SAFETY: this is the binary's length.
        let binary = unsafe { binaries[index].array(lengths[index]) }.filter(|it| !it.is_empty());
        let binary = binary.ok_or_else(|| error!(CL_INVALID_VALUE, "binary {index} is empty"));
        let build = binary.and_then(|binary| Program::open_binary(&context, device, binary));
        // SAFETY: there is a status for each device.
        unsafe {
            statuses.set_element(
                index,
                build.as_ref().map_or_else(|it| it.code, |_| CL_SUCCESS),
            )
        };
        build
    };
    // Every binary gets its status, even after one has failed.
    let builds: Vec<_> = devices.iter().enumerate().map(open).collect();
    let builds = builds.into_iter().collect::<Result<_>>()?;
    Ok(Handle::publish(Program::with_binaries(
        context, devices, builds,
    )))
}

#[entry_point(clCreateProgramWithIL)]
fn create_with_intermediate(
    context: Handle<Context>,
    module: In<u8>,
    length: usize,
) -> Result<Handle<Program>> {
    let context = context.cloned()?;
    // SAFETY: this is the module's length.
    let module = unsafe { module.array(length) }.unwrap_or_default();
    Program::with_intermediate(context, module).map(Handle::publish)
}

#[entry_point(clSetProgramSpecializationConstant)]
fn set_specialization_constant(program: Handle<Program>, id: cl_uint, value: Bytes) -> Result<()> {
    match &program.get()?.origin {
        ProgramOrigin::Intermediate(module) => module.specialize(id, value.get()),
        _ => bail!(
            CL_INVALID_PROGRAM,
            "the program was not created from SPIR-V"
        ),
    }
}

#[entry_point(clRetainProgram)]
fn retain_program(program: Handle<Program>) -> Result<()> {
    program.retain()
}

#[entry_point(clReleaseProgram)]
fn release_program(program: Handle<Program>) -> Result<()> {
    program.release().map(drop)
}

/// The listed devices, or `all` if none is.
fn chosen(devices: &List<Handle<Device>>, all: &[&'static Device]) -> Result<Vec<&'static Device>> {
    match devices.optional("devices")? {
        [] => Ok(all.to_vec()),
        listed => device::listed(listed),
    }
}

#[entry_point(clBuildProgram)]
fn build_program(
    handle: Handle<Program>,
    devices: List<Handle<Device>>,
    options: In<c_char>,
    notify: Notify<Program>,
    user_data: Address,
) -> Result<()> {
    let program = handle.cloned()?;
    let devices = chosen(&devices, &program.devices)?;
    let completion = Completion::new(notify, user_data)?;
    completion.announce(handle, program.build(&devices, &options.text()))
}

#[entry_point(clCompileProgram)]
fn compile_program(
    handle: Handle<Program>,
    devices: List<Handle<Device>>,
    options: In<c_char>,
    headers: List<Handle<Program>>,
    names: In<In<c_char>>,
    notify: Notify<Program>,
    user_data: Address,
) -> Result<()> {
    let program = handle.cloned()?;
    let devices = chosen(&devices, &program.devices)?;
    let completion = Completion::new(notify, user_data)?;
    let headers = headers.optional("headers")?;
    let paired = headers.is_empty() == names.is_null();
    ensure!(
        paired,
        CL_INVALID_VALUE,
        "headers and their names must be given together"
    );
    // SAFETY: there is a name for each header.
    let names = unsafe { names.array(headers.len()) }.unwrap_or_default();
    let named = names
        .iter()
        .zip(headers)
        .map(|(name, header)| Ok((name.text(), header.cloned()?)));
    let named = named.collect::<Result<Vec<_>>>()?;
    completion.announce(handle, program.compile(&devices, &options.text(), &named))
}

#[entry_point(clLinkProgram)]
fn link_program(
    context: Handle<Context>,
    devices: List<Handle<Device>>,
    options: In<c_char>,
    inputs: List<Handle<Program>>,
    notify: Notify<Program>,
    user_data: Address,
) -> Result<(Handle<Program>, cl_int)> {
    let context = context.cloned()?;
    let devices = chosen(&devices, &context.devices)?;
    let completion = Completion::new(notify, user_data)?;
    let inputs = inputs
        .required("programs")?
        .iter()
        .map(|input| input.cloned());
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let (program, outcome) = Program::link(context.clone(), devices, &options.text(), &inputs)?;
    if let Some(failure) = outcome
        .as_ref()
        .err()
        .filter(|it| it.code == CL_INVALID_LINKER_OPTIONS)
    {
        return Err(failure.clone());
    }
    let handle = Handle::publish(program);
    let failure = completion.announce(handle, outcome).err();
    let report = |failure| boundary::report("clLinkProgram", Some(context), &failure);
    Ok((handle, failure.map_or(CL_SUCCESS, report)))
}

fn binaries(program: &Program) -> Vec<Vec<u8>> {
    let binary = |build: Build| {
        build
            .compiled()
            .map(|it| it.to_binary())
            .unwrap_or_default()
    };
    program.builds().into_iter().map(binary).collect()
}

#[entry_point(clGetProgramInfo)]
fn get_program_info(handle: Handle<Program>, query: cl_program_info, answer: Answer) -> Result<()> {
    let program = handle.get()?;
    match (query, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => answer.uint(handle.reference_count()?),
        (CL_PROGRAM_CONTEXT, _) => answer.value(Handle::<Context>::of(&program.context)),
        (CL_PROGRAM_NUM_DEVICES, _) => answer.uint(program.devices.len() as cl_uint),
        (CL_PROGRAM_DEVICES, _) => answer.list(&device::handles(&program.devices)),
        (CL_PROGRAM_SOURCE, ProgramOrigin::Source(text)) => answer.text(text),
        (CL_PROGRAM_SOURCE, _) => answer.text(""),
        (CL_PROGRAM_IL, ProgramOrigin::Intermediate(module)) => answer.list(&module.bytes),
        (CL_PROGRAM_IL, _) => answer.nothing(),
        (CL_PROGRAM_BINARY_SIZES, _) => {
            answer.list(&binaries(&program).iter().map(Vec::len).collect::<Vec<_>>())
        }
        // SAFETY: this query's value is an array of pointers to room of the sizes above.
        (CL_PROGRAM_BINARIES, _) => unsafe { answer.scatter(&binaries(&program)) },
        (CL_PROGRAM_NUM_KERNELS, _) => answer.size(program.kernel_names()?.len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => answer.text(program.kernel_names()?.join(";")),
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
            program.kernel_names().and(answer.boolean(false))
        }
        _ => Err(unknown(query)),
    }
}

#[entry_point(clGetProgramBuildInfo)]
fn get_build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    query: cl_program_build_info,
    answer: Answer,
) -> Result<()> {
    let build = program.get()?.build_for(device.device()?)?;
    match query {
        CL_PROGRAM_BUILD_STATUS => answer.value(build.status),
        CL_PROGRAM_BUILD_OPTIONS => answer.text(&build.options),
        CL_PROGRAM_BUILD_LOG => answer.text(&build.log),
        CL_PROGRAM_BINARY_TYPE => answer.uint(match build.compiled().map(|it| it.kind()) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(ProgramKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(ProgramKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(ProgramKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => answer.size(
            build
                .compiled()
                .map_or(0, |it| it.data().variable_bytes as usize),
        ),
        _ => Err(unknown(query)),
    }
}
