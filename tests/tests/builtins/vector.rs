//! Functions whose meaning depends on vectors. Each check is an OpenCL C condition.

use std::fmt::Write;

use clinker_tests::Session;

use crate::evaluate::report;

/// `one` is 1 but not a constant, so the conditions are evaluated on the device.
const DECLARATIONS: &str = "
    float4 f = (float4)(1, -2, 3, -4) * one, second;
    float nan = as_float(0x7fc00000 * one), infinity = as_float(0x7f800000 * one);
    int4 i = (int4)(10, 20, 30, 40) * one, exponents;
    uchar16 bytes = (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) * (uchar)one;
    short words[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    ushort8 halves = 0;
    #define SAME(a, b) all((a) == (b))
    #define NEAR(a, b) all(fabs((a) - (b)) <= fabs(b) * 1e-6f)
";

fn check(conditions: &[&str], options: &str) {
    let mut source = format!("kernel void check(global int *out, int one) {{ {DECLARATIONS}");
    for (index, condition) in conditions.iter().enumerate() {
        writeln!(source, "out[{index}] = ({condition}) ? 1 : 0;").unwrap();
    }
    let cl = Session::new();
    let verdicts = cl.zeroed::<i32>(conditions.len());
    let program = cl.build_with(&(source + "}"), options);
    program.kernel("check").arg(&verdicts).value(1).run([1]);
    let outcomes = conditions.iter().zip(verdicts.read());
    report(
        outcomes
            .filter(|(_, verdict)| *verdict != 1)
            .map(|(text, _)| format!("false: {text}")),
    );
}

#[test]
fn truth_is_one_in_scalars_and_all_ones_in_vectors() {
    check(
        &[
            "isnan(nan) == 1 && isinf(nan) == 0 && signbit(f.y) == 1 && isless(f.y, f.x) == 1",
            "SAME(isnan((float2)(nan, f.x)), (int2)(-1, 0))",
            "SAME(isnormal((float4)(nan, infinity, 0, f.x)), (int4)(0, 0, 0, -1))",
            "SAME(isgreater(f, (float4)0), (int4)(-1, 0, -1, 0))",
            "SAME(islessgreater((float2)(nan, f.x), f.yy), (int2)(0, -1))",
            "any(i - 11) && !all(i - 11) && !any(i)",
        ],
        "",
    );
}

#[test]
fn selection_takes_the_sign_of_a_vector_lane_but_any_bit_of_a_scalar() {
    check(
        &[
            "select(f.x, f.y, one) == -2",
            "SAME(select(f, -f, (int4)(one, -1, 0, INT_MIN)), (float4)(1, 2, 3, 4))",
            "SAME(bitselect(f, (float4)0, (float4)-0.0f), fabs(f))",
        ],
        "",
    );
}

#[test]
fn shuffles_use_the_low_bits_of_each_index() {
    check(
        &[
            "SAME(shuffle(f, (uint2)(7, 4) * one), (float2)(-4, 1))",
            "SAME(shuffle2(i, -i, (uint4)(0, 5, 11, 15) * one), (int4)(10, -20, 40, -40))",
            "SAME(shuffle(bytes, (uchar)31 - bytes).s01f, (uchar3)(15, 14, 0))",
        ],
        "",
    );
}

#[test]
fn vector_forms_work_lane_by_lane() {
    check(
        &[
            "SAME(clamp(i, 15, 35), (int4)(15, 20, 30, 35))",
            "SAME(step(0.0f, f), (float4)(1, 0, 1, 0)) && SAME(sign(f), (float4)(1, -1, 1, -1))",
            "SAME(mix(f, -f, 0.25f), f * 0.5f) && SAME(ldexp(f, one), f * 2)",
            "NEAR(smoothstep(0.0f, 2.0f, f), (float4)(0.5f, 0, 1, 0))",
            "SAME(frexp(f, &exponents), (float4)(0.5f, -0.5f, 0.75f, -0.5f))",
            "SAME(exponents, (int4)(1, 2, 2, 3)) && SAME(ilogb(f), exponents - 1)",
            "SAME(fract(f / 4, &second), (float4)(0.25f, 0.5f, 0.75f, 0))",
            "SAME(second, (float4)(0, -1, 0, -1))",
            "(lgamma_r(f - 0.5f, &exponents), SAME(exponents, (int4)(1, -1, 1, -1)))",
            "SAME(convert_uchar4_sat_rte(f * 99.5f), (uchar4)(100, 0, 255, 0))",
        ],
        "",
    );
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    check(
        &[
            "dot(f, f.wzyx) == -20 && SAME(cross(f.xyz, f.wzy), (float3)(-5, -10, -5))",
            "NEAR((float2)length(f.zw * 1e30f), 5e30f) && NEAR((float2)length(f.zw * 1e-30f), 5e-30f)",
            "NEAR(normalize(f.zw * 1e30f), (float2)(0.6f, -0.8f))",
            "NEAR(normalize(f.xx * (float2)(0x1p51f, 0x1.8p-70f)), (float2)(1, 0x1.8p-121f))",
            "NEAR(normalize((float2)(-infinity, 5)), (float2)(-1, 0))",
            "SAME(normalize(f * 0), 0) && SAME(fast_normalize(f * 0), 0)",
        ],
        "",
    );
}

#[test]
fn three_lanes_are_packed_unless_the_form_is_aligned() {
    check(
        &[
            "SAME(vload3(one, words + 1), (short3)(4, 5, 6))",
            "(vstore3((short3)-1, 2 * one, words), words[5] == 5 && words[8] == -1 && words[9] == 9)",
            "(vstorea_half3(f.xyz, one, (half *)&halves), SAME(halves.s3467, (ushort4)(0, 0x3c00, 0x4200, 0)))",
            "SAME(vloada_half3(one, (half *)&halves), f.xyz)",
            "SAME(vload_half3(one, (half *)&halves), (float3)(0, 1, -2))",
        ],
        "",
    );
}

#[test]
fn relaxed_math_keeps_its_own_bounds() {
    check(
        &[
            "fabs(sin(f.x) - 0.84147098f) < 0x1p-11f && fabs(cos(f.y) + 0.41614684f) < 0x1p-11f",
            "NEAR((float2)(exp(f.x), log(f.z)), (float2)(M_E_F, 1.09861229f))",
            "fabs(pow(f.y, f.z) + 8) < 8e-3f && pow(f.x - 1, f.x / 2) == 0",
        ],
        "-cl-fast-relaxed-math",
    );
}
