//! Evaluates OpenCL C expressions on many inputs at once.

use std::fmt::Write;

use clinker_tests::Session;

/// The bits of `x`, `y` and `z`, and the `int` `n`.
pub type Input = [u64; 4];

/// How many random inputs to try.
pub fn sample_count() -> usize {
    let density = std::env::var("CLINKER_TEST_DENSITY");
    2048 * density.map_or(1, |text| text.parse().expect("the density is a number"))
}

/// The options for the newest language version.
pub const MODERN: &str = "-cl-std=CL3.0";

pub const PRAGMAS: &str = "
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
";

pub struct Evaluator<'a> {
    pub cl: &'a Session,
    /// The name and width of the type `T` of `x`, `y` and `z`.
    pub operand: (&'a str, u32),
    pub options: &'a str,
}

/// The unsigned type of a width.
pub fn unsigned(bits: u32) -> &'static str {
    ["uchar", "ushort", "uint", "ulong"][bits.ilog2() as usize - 3]
}

impl Evaluator<'_> {
    /// For each expression and the width of its type, its bits on each input. An expression may
    /// also use the variables `T t`, `int k` and `ushort h`.
    pub fn run(&self, expressions: &[(String, u32)], inputs: &[Input]) -> Vec<Vec<u64>> {
        let (operand, carrier) = (self.operand.0, unsigned(self.operand.1));
        let mut source = format!(
            "{PRAGMAS}
            typedef {operand} T;
            kernel void evaluate(global ulong *out, global const ulong4 *in) {{
                ulong4 bits = in[get_global_id(0)];
                T x = as_{operand}(({carrier})bits.x), y = as_{operand}(({carrier})bits.y), t;
                T z = as_{operand}(({carrier})bits.z);
                int n = bits.w, k;
                ushort h;
                out += get_global_id(0);\n"
        );
        for (index, (expression, bits)) in expressions.iter().enumerate() {
            let (place, carrier) = (index * inputs.len(), unsigned(*bits));
            writeln!(source, "out[{place}] = as_{carrier}(({expression}));").unwrap();
        }
        source.push('}');

        let output = self
            .cl
            .uninitialised::<u64>(expressions.len() * inputs.len());
        let input = self.cl.buffer(inputs);
        let kernel = self.cl.build_with(&source, self.options).kernel("evaluate");
        kernel.arg(&output).arg(&input).run([inputs.len()]);
        output.read().chunks(inputs.len()).map(Vec::from).collect()
    }
}

/// Fails with all the complaints, if there are any.
pub fn report(complaints: impl IntoIterator<Item = String>) {
    let complaints: Vec<_> = complaints.into_iter().collect();
    assert!(complaints.is_empty(), "\n{}\n", complaints.join("\n"));
}
