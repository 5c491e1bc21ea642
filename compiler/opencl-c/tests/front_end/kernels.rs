//! What the host is told about a kernel.

use clinker_ir::{ImageAccess, ImageKind, ParameterKind, Space};

use crate::compile;

#[test]
fn parameters_and_attributes_are_described() {
    let text = "
        typedef struct { char c; float4 v; } item;
        enum mode { fast };
        __attribute__((reqd_work_group_size(8, 2 * 2, 1), vec_type_hint(unsigned int)))
        kernel void k(global const item *restrict items, item one, constant unsigned int *table,
                      local volatile float3 stage[], enum mode, write_only image2d_t picture) {}";
    let kernel = compile(text, "").unwrap().module.kernels.remove(0);
    assert_eq!(
        kernel.attributes,
        "vec_type_hint(uint) reqd_work_group_size(8,4,1)"
    );
    assert_eq!(kernel.required_work_group_size, Some([8, 4, 1]));
    let found = kernel.parameters.iter().map(|parameter| {
        let qualifiers = parameter.qualifiers;
        let flags = [
            qualifiers.is_const,
            qualifiers.is_restrict,
            qualifiers.is_volatile,
        ];
        (
            &*parameter.name,
            &*parameter.type_name,
            parameter.kind,
            flags.map(u8::from),
        )
    });
    let expected = [
        (
            "items",
            "item*",
            ParameterKind::Buffer(Space::Global),
            [1, 1, 0],
        ),
        ("one", "item", ParameterKind::Value { size: 32 }, [0; 3]),
        (
            "table",
            "uint*",
            ParameterKind::Buffer(Space::Constant),
            [1, 0, 0],
        ),
        (
            "stage",
            "float3*",
            ParameterKind::Local { align: 16 },
            [0, 0, 1],
        ),
        ("", "enum mode", ParameterKind::Value { size: 4 }, [0; 3]),
        (
            "picture",
            "image2d_t",
            ParameterKind::Image(ImageKind::D2, ImageAccess::WriteOnly),
            [0; 3],
        ),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn work_groups_may_be_uneven_from_version_2() {
    let is_uniform = |options| {
        compile("kernel void k() {}", options)
            .unwrap()
            .module
            .kernels[0]
            .uniform_work_groups
    };
    assert!(is_uniform(""));
    assert!(!is_uniform("-cl-std=CL2.0"));
    assert!(is_uniform("-cl-std=CL3.0 -cl-uniform-work-group-size"));
}

#[test]
fn products_contract_unless_a_pragma_forbids_it() {
    let contracts = |pragma: &str| {
        let text = format!("{pragma}\nfloat f(float a, float b) {{ a -= a * b; return a; }}");
        compile(text, "")
            .unwrap()
            .module
            .to_string()
            .contains("mul_add")
    };
    assert!(contracts(""));
    assert!(!contracts("#pragma OPENCL FP_CONTRACT OFF"));
    assert!(contracts("void g() {\n#pragma OPENCL FP_CONTRACT OFF\n}"));
}
