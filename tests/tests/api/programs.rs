//! Building, linking and binaries.

use clinker_tests::opencl3::kernel::Kernel;

use crate::raw::*;

const SOURCE: &str =
    "constant int base = 40; kernel void answer(global int *out) { *out = base + 2; }";

fn open(cl: &Session, binary: &[u8]) -> Result<cl_program, cl_int> {
    let (device, length, start, mut status) = (cl.device.id(), binary.len(), binary.as_ptr(), 1);
    let program = create!(clCreateProgramWithBinary(
        cl.context.get(),
        1,
        &raw const device,
        &raw const length,
        &raw const start,
        &raw mut status
    ));
    assert_eq!(status, program.err().unwrap_or(CL_SUCCESS));
    program
}

/// Runs the kernel `answer`, and releases its program.
fn answer(cl: &Session, program: cl_program) -> i32 {
    let (out, kernel) = (
        cl.buffer(&[0]),
        create!(clCreateKernel(program, c"answer".as_ptr())).unwrap(),
    );
    let (handle, _owner) = (out.raw.get(), Kernel::new(kernel));
    must!(clReleaseProgram(program));
    must!(clSetKernelArg(kernel, 0, 8, &raw const handle));
    enqueue!(clEnqueueTask(cl.queue.get(), kernel)).unwrap();
    out.read()[0]
}

fn build(program: cl_program) -> cl_int {
    call!(clBuildProgram(program, 0, NULL, NULL, None, NULL))
}

#[test]
fn a_binary_runs_in_another_context() {
    let binary = Session::new()
        .build(SOURCE)
        .raw
        .get_binaries()
        .unwrap()
        .remove(0);
    let cl = Session::new();
    let program = open(&cl, &binary).unwrap();
    assert_eq!(
        create!(clCreateKernel(program, c"answer".as_ptr())),
        Err(CL_INVALID_PROGRAM_EXECUTABLE)
    );
    assert_eq!(build(program), CL_SUCCESS);
    assert_eq!(answer(&cl, program), 42);
}

#[test]
fn a_binary_of_the_first_release_still_runs() {
    let cl = Session::new();
    let program = open(&cl, include_bytes!("answer-0.1.0.bin")).unwrap();
    assert_eq!(build(program), CL_SUCCESS);
    assert_eq!(answer(&cl, program), 42);
}

#[test]
fn damaged_and_foreign_binaries_are_refused() {
    let cl = Session::new();
    let binary = cl.build(SOURCE).raw.get_binaries().unwrap().remove(0);
    for position in (0..binary.len()).step_by(7) {
        let mut damaged = binary.clone();
        damaged[position] ^= 0x10;
        assert_eq!(open(&cl, &damaged), Err(CL_INVALID_BINARY));
        assert_eq!(
            open(
                &cl,
                &binary[..position + 1 - usize::from(position + 1 == binary.len())]
            ),
            Err(CL_INVALID_BINARY)
        );
    }
    assert_eq!(open(&cl, b"\x7fELF\x02\x01\x01"), Err(CL_INVALID_BINARY));
}

fn from_source(cl: &Session, text: &std::ffi::CStr) -> cl_program {
    let start = text.as_ptr();
    create!(clCreateProgramWithSource(
        cl.context.get(),
        1,
        &raw const start,
        NULL
    ))
    .unwrap()
}

#[test]
fn objects_link_with_headers_and_through_a_library() {
    let cl = Session::new();
    let (header, name) = (from_source(&cl, c"int twice(int);"), c"my/twice.h".as_ptr());
    let objects = [
        c"#include \"my/twice.h\"\nkernel void answer(global int *out) { *out = twice(21); }",
        c"int twice(int n) { return 2 * n; }",
    ];
    let objects = objects.map(|text| from_source(&cl, text));
    for object in objects {
        must!(clCompileProgram(
            object,
            0,
            NULL,
            NULL,
            1,
            &raw const header,
            &raw const name,
            None,
            NULL
        ));
    }
    let link = |options: &std::ffi::CStr, inputs: &[cl_program]| {
        let mut code = 1;
        let program = call!(clLinkProgram(
            cl.context.get(),
            0,
            NULL,
            options.as_ptr(),
            inputs.len(),
            inputs.as_ptr(),
            None,
            NULL,
            &raw mut code
        ));
        (program, code)
    };
    let (library, _) = link(c"-create-library", &objects[1..]);
    assert_eq!(answer(&cl, link(c"", &[objects[0], library]).0), 42);

    let (incomplete, code) = link(c"", &objects[..1]);
    assert_eq!(code, CL_LINK_PROGRAM_FAILURE);
    let log =
        cl3::program::get_program_build_info(incomplete, cl.device.id(), CL_PROGRAM_BUILD_LOG);
    assert!(String::from(log.unwrap()).contains("twice"));
}

#[test]
fn a_program_with_kernels_cannot_be_built_again() {
    let cl = Session::new();
    let program = cl.build(SOURCE);
    let kernel = program.kernel("answer");
    assert_eq!(build(program.raw.get()), CL_INVALID_OPERATION);
    assert_eq!(
        create!(clCreateKernel(program.raw.get(), c"question".as_ptr())),
        Err(CL_INVALID_KERNEL_NAME)
    );
    drop(kernel);
    assert_eq!(build(program.raw.get()), CL_SUCCESS);
}

#[test]
fn each_program_has_its_own_variables() {
    let cl = Session::new();
    let source = "global int next = 5; global int steps;
        kernel void k(global int *out) { *out = next++ + 100 * steps++; }";
    let (programs, out) = (
        [0; 2].map(|_| cl.build_with(source, "-cl-std=CL3.0")),
        cl.buffer(&[0]),
    );
    let results = [0, 0, 1].map(|which| {
        programs[which].kernel("k").arg(&out).run([1]);
        out.read()[0]
    });
    assert_eq!(results, [5, 106, 5]);
}
