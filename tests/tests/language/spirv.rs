//! SPIR-V programs: the project's kernels as clang and llvm-spirv translate them, and modules
//! written by hand for what those two do not emit.

use std::io::Write;
use std::process::{Command, Stdio};

use clinker_tests::opencl3::memory::{CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_RGBA, CL_SIGNED_INT8, Image};
use clinker_tests::opencl3::program::Program as Raw;
use clinker_tests::opencl3::types::{cl_image_desc, cl_image_format};
use clinker_tests::{Program, Session};

use crate::programs;

/// Runs a shell pipeline as a filter.
fn filter(command: &str, input: &str) -> Result<Vec<u8>, String> {
    let mut shell = Command::new("bash");
    shell.args(["-o", "pipefail", "-c", command]);
    let mut child = shell
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    let output = child.wait_with_output().unwrap();
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    }
}

fn translate(source: &str, options: &str) -> Result<Vec<u8>, String> {
    let clang = "clang-15 -x cl -c -w -target spir64 -emit-llvm -Xclang -no-opaque-pointers";
    filter(
        &format!("{clang} {options} -o - - | llvm-spirv-15 -o -"),
        source,
    )
}

/// The module at `-O0`, and at `-O2` unless that is more than llvm-spirv can translate.
fn at_both_levels(source: &str, options: &str) -> impl Iterator<Item = Vec<u8>> + use<> {
    let [plain, optimized] =
        ["-O0", "-O2"].map(|level| translate(source, &format!("{options} {level}")));
    [plain.unwrap()].into_iter().chain(optimized)
}

fn assemble(body: &str) -> Vec<u8> {
    let head =
        "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int64\nOpCapability Linkage\n";
    filter(
        "spirv-as --target-env spv1.4 -o - -",
        &format!("{head}{body}"),
    )
    .unwrap()
}

fn build(cl: &Session, il: &[u8]) -> Result<Program, String> {
    let raw = Raw::create_from_il(&cl.context, il).map_err(|error| error.to_string())?;
    cl.build_raw(raw, "")
}

#[test]
fn language_programs_pass_after_clang() {
    let cl = Session::new();
    let texts = [
        include_str!("programs/built_ins.cl"),
        include_str!("programs/control_flow.cl"),
        include_str!("programs/generic_space.cl"),
        include_str!("programs/layouts.cl"),
        include_str!("programs/pointers.cl"),
        include_str!("programs/structs.cl"),
        include_str!("programs/vectors.cl"),
    ];
    let mut passed = 0;
    for text in texts {
        for il in at_both_levels(&programs::source(text), "-cl-std=CL2.0") {
            programs::run(&cl, &build(&cl, &il).unwrap(), text);
            passed += 1;
        }
    }
    assert!(passed >= 11, "only {passed} modules ran");
}

#[test]
fn cases_pass_after_clang() {
    let cl = Session::new();
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let mut passed = 0;
    for path in paths.filter(|path| path.extension().unwrap() == "cl") {
        let source = std::fs::read_to_string(&path).unwrap();
        for il in at_both_levels(&source, "") {
            let expected = std::fs::read_to_string(path.with_extension("expected")).unwrap();
            clinker_tests::check_case(&cl, &build(&cl, &il).unwrap(), &expected);
            passed += 1;
        }
    }
    assert!(passed >= 28, "only {passed} modules ran");
}

const IMAGES: &str = "
    kernel void fill(write_only image2d_array_t image) {
        write_imagei(image, (int4)(2, 1, 3, 0), (int4)(-300, -5, 5, 300));
    }
    kernel void probe(read_only image2d_array_t image, global int *out) {
        sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        vstore4(read_imagei(image, edge, (int4)(9, 9, 3, 0)), 0, out);
        vstore2(get_image_dim(image), 2, out);
        out[6] = get_image_array_size(image);
        out[7] = get_image_channel_data_type(image) == CLK_SIGNED_INT8;
        out[8] = get_image_channel_order(image) == CLK_RGBA;
    }";

#[test]
fn images_keep_their_sign_and_shape() {
    let cl = Session::new();
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_SIGNED_INT8,
    };
    // SAFETY: zeros are a valid description, and the image is made without a host pointer.
    let image = unsafe {
        let description = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D_ARRAY,
            image_width: 3,
            image_height: 2,
            image_array_size: 4,
            ..std::mem::zeroed()
        };
        Image::create(&cl.context, 0, &format, &description, std::ptr::null_mut()).unwrap()
    };
    let program = build(&cl, &translate(IMAGES, "-O2").unwrap()).unwrap();
    let output = cl.zeroed::<i32>(9);
    program.kernel("fill").memory(&image).run([1]);
    program.kernel("probe").memory(&image).arg(&output).run([1]);
    assert_eq!(output.read(), [-128, -5, 5, 127, 3, 2, 4, 1, 1]);
}

const SPECIALIZED: &str = "
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %test \"test\"
    OpDecorate %count SpecId 7
    OpDecorate %negates SpecId 8
    OpDecorate %triple LinkageAttributes \"triple\" Import
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 0
    %zero = OpConstant %int 0
    %one = OpConstant %int 1
    %count = OpSpecConstant %int 2
    %negates = OpSpecConstantFalse %bool
    %length = OpSpecConstantOp %int IAdd %count %one
    %negated = OpSpecConstantOp %int SNegate %count
    %chosen = OpSpecConstantOp %int Select %negates %negated %count
    %row = OpTypeArray %int %length
    %row_pointer = OpTypePointer CrossWorkgroup %row
    %int_pointer = OpTypePointer CrossWorkgroup %int
    %unary = OpTypeFunction %int %int
    %kernel = OpTypeFunction %void %row_pointer
    %triple = OpFunction %int None %unary
    %operand = OpFunctionParameter %int
    OpFunctionEnd
    %test = OpFunction %void None %kernel
    %rows = OpFunctionParameter %row_pointer
    %entry = OpLabel
    %place = OpPtrAccessChain %int_pointer %rows %one %zero
    %value = OpFunctionCall %int %triple %chosen
    OpStore %place %value
    OpReturn
    OpFunctionEnd";

#[test]
fn a_specialized_module_links_with_source_and_is_stored() {
    let cl = Session::new();
    let mut module = Raw::create_from_il(&cl.context, &assemble(SPECIALIZED)).unwrap();
    let mut library =
        Raw::create_from_source(&cl.context, "int triple(int x) { return 3 * x; }").unwrap();
    let devices = [cl.device.id()];
    // SAFETY: each pointer is to as many bytes as are given, and the programs and device are valid.
    let linked = unsafe {
        module
            .set_specialization_constant(7, 4, std::ptr::from_ref(&4).cast())
            .unwrap();
        module
            .set_specialization_constant(8, 1, std::ptr::from_ref(&true).cast())
            .unwrap();
        module.compile(&devices, "", &[], &[]).unwrap();
        library.compile(&devices, "", &[], &[]).unwrap();
        let units = [module.get(), library.get()];
        cl3::program::link_program(
            cl.context.get(),
            &devices,
            c"",
            &units,
            None,
            std::ptr::null_mut(),
        )
        .unwrap()
    };
    let binary = cl3::program::get_program_info(linked, cl3::program::CL_PROGRAM_BINARIES);
    let binary = Vec::<Vec<u8>>::from(binary.unwrap()).remove(0);
    // SAFETY: the program is ours to release, and the device is the context's.
    let stored = unsafe {
        cl3::program::release_program(linked).unwrap();
        Raw::create_from_binary(&cl.context, &devices, &[&binary]).unwrap()
    };
    let output = cl.zeroed::<i32>(7);
    cl.build_raw(stored, "")
        .unwrap()
        .kernel("test")
        .arg(&output)
        .run([1]);
    assert_eq!(output.read(), [0, 0, 0, 0, 0, -12, 0]);
}

#[test]
fn refusals_name_their_cause() {
    let cl = Session::new();
    let cases = [
        (
            "Physical64",
            "Physical32",
            "the module has 32-bit addresses",
        ),
        (
            "OpMemoryModel",
            "OpExtension \"SPV_INTEL_inline_assembly\"\nOpMemoryModel",
            "'SPV_INTEL_inline_assembly' is not supported",
        ),
        (
            "OpFunctionCall %int %triple",
            "OpDPdx %int",
            "OpDPdx: the instruction is not supported",
        ),
        (
            "OpStore %place %value",
            "OpStore %place %nothing",
            "has no value here",
        ),
        ("", "", "triple"),
    ];
    for (old, new, cause) in cases {
        let log = build(&cl, &assemble(&SPECIALIZED.replacen(old, new, 1)))
            .err()
            .unwrap();
        assert!(log.contains(cause), "{log}");
    }
}

#[test]
fn damaged_modules_build_or_are_refused() {
    let cl = Session::new();
    let texts = [
        include_str!("programs/vectors.cl"),
        include_str!("programs/generic_space.cl"),
    ];
    let modules =
        texts.map(|text| translate(&programs::source(text), "-cl-std=CL2.0 -O2").unwrap());
    let rounds = std::env::var("MUTATIONS").map_or(500, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut il = random.choice(&modules).unwrap().clone();
        let [at, other] = [(); 2].map(|()| random.usize(5..il.len() / 4) * 4);
        match random.u32(..3) {
            0 => il.copy_within(other..other + 4, at),
            1 => il[at] = il[at].wrapping_add_signed(random.i8(-3..4)),
            _ => il[at] = random.u8(..),
        }
        let log = build(&cl, &il).err().unwrap_or_default();
        assert!(
            !log.contains("internal compiler error"),
            "seed {seed}: {log}"
        );
    }
}
