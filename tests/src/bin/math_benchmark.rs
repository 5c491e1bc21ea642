//! Times every `float` and `double` math function on the first device of each OpenCL platform.
//!
//! Point `OCL_ICD_VENDORS` at a folder with the `.icd` files to compare. Ratios are to the last
//! platform that is not Clinker. Arguments select functions by name.

use std::time::Instant;

use clinker_tests::Session;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::get_platforms;

const CALLS_PER_ITEM: usize = 256;

/// Functions with their arguments, and the range of `x`. `y` is in [1, 2], and `n` in [3, 6].
const FUNCTIONS: &[(&str, &str, [f32; 2])] = &[
    (
        "sin cos tan sinpi cospi tanpi atan atanpi asinh cbrt",
        "x",
        [-30.0, 30.0],
    ),
    (
        "exp exp2 exp10 expm1 sinh cosh tanh erf erfc",
        "x",
        [-4.0, 4.0],
    ),
    ("asin acos asinpi acospi atanh", "x", [-0.99, 0.99]),
    (
        "log log2 log10 log1p acosh sqrt rsqrt logb ilogb",
        "x",
        [1.0, 1000.0],
    ),
    ("tgamma lgamma", "x", [0.1, 20.0]),
    ("ceil floor trunc rint round", "x", [-30.0, 30.0]),
    ("pow powr hypot atan2 atan2pi divide", "x, y", [0.1, 30.0]),
    (
        "fmod remainder fdim maxmag minmag nextafter",
        "x, y",
        [-1000.0, 1000.0],
    ),
    ("pown rootn ldexp", "x, n", [0.1, 30.0]),
    ("sincos fract modf", "x, &second", [-30.0, 30.0]),
    ("frexp", "x, &whole", [-30.0, 30.0]),
    ("remquo", "x, y, &whole", [-1000.0, 1000.0]),
    ("fma", "x, y, x", [-30.0, 30.0]),
];

const SOURCE: &str = "
#define divide(x, y) (x / y)
kernel void measure(global float *out, float low, float high)
{
    uint hash = get_global_id(0) * 2654435761u;
    T x = low + (high - low) * 0x1p-33f * hash, step = (high - low) / (2 * CALLS);
    T y = 1 + 0x1p-17f * (hash & 0xffff), sum = 0;
    int n = 3, total = 0;
    for (int call = 0; call < CALLS; call++) {
        T second = 0;
        int whole = 0;
        sum += EXPRESSION;
        sum = sum + second;
        total += whole & 7;
        x += step;
        y += 0.5f / CALLS;
        n = 3 + (call & 3);
    }
    out[get_global_id(0)] = sum + total;
}";

/// Picoseconds for each call, over the whole device, and the median of the work-items' results.
fn measure(cl: &Session, float: &str, expression: &str, range: [f32; 2]) -> (f64, f32) {
    let is_gpu = cl.device.dev_type() == Ok(CL_DEVICE_TYPE_GPU);
    let items = if is_gpu { 1 << 21 } else { 1 << 12 };
    let definitions = format!(
        "#define T {float}\n#define CALLS {CALLS_PER_ITEM}\n#define EXPRESSION {expression}"
    );
    let output = cl.uninitialised::<f32>(items);
    let kernel = cl
        .build(&(definitions + SOURCE))
        .kernel("measure")
        .local_size([128]);
    let kernel = kernel.arg(&output).value(range[0]).value(range[1]);
    let seconds = (0..6).map(|_| {
        let start = Instant::now();
        kernel.run([items]);
        cl.finish();
        start.elapsed().as_secs_f64()
    });
    let best = seconds.fold(f64::INFINITY, f64::min);
    let mut results = output.read();
    let median = *results[..4096]
        .select_nth_unstable_by(2048, f32::total_cmp)
        .1;
    (best * 1e12 / (items * CALLS_PER_ITEM) as f64, median)
}

/// Each platform's name and first device, with Clinker first.
fn sessions() -> Vec<(String, Session)> {
    let platforms = get_platforms().expect("no OpenCL platform was found");
    let opened = platforms.iter().filter_map(|platform| {
        let device = *platform.get_devices(CL_DEVICE_TYPE_ALL).ok()?.first()?;
        Some((platform.name().ok()?, Session::on(Device::new(device))))
    });
    let mut sessions: Vec<_> = opened.collect();
    assert!(!sessions.is_empty(), "no OpenCL device was found");
    sessions.sort_by_key(|(name, _)| !name.contains("Clinker"));
    sessions
}

fn main() {
    let selection: Vec<String> = std::env::args().skip(1).collect();
    let sessions = sessions();
    let names: Vec<_> = sessions.iter().map(|(name, _)| name.as_str()).collect();
    println!(
        "Picoseconds for each call on {}, and their ratio",
        names.join(" and ")
    );

    let has_double = sessions
        .iter()
        .all(|(_, cl)| cl.has_extension("cl_khr_fp64"));
    for float in ["float", "double"]
        .into_iter()
        .take(1 + usize::from(has_double))
    {
        let mut ratios = Vec::new();
        for (functions, arguments, range) in FUNCTIONS {
            let is_selected =
                |name: &&str| selection.is_empty() || selection.iter().any(|s| s == name);
            for function in functions.split(' ').filter(is_selected) {
                let expression = format!("{function}({arguments})");
                let rows = sessions
                    .iter()
                    .map(|(_, cl)| measure(cl, float, &expression, *range));
                let rows: Vec<_> = rows.collect();
                let (ours, theirs) = (rows[0], rows[rows.len() - 1]);
                let agree = (ours.1 - theirs.1).abs() <= 0.01 * (1.0 + theirs.1.abs());
                let times: String = rows
                    .iter()
                    .map(|(time, _)| format!("{time:10.2}"))
                    .collect();
                let (ratio, remark) = (
                    ours.0 / theirs.0,
                    if agree { "" } else { "  results differ" },
                );
                println!("{float:7}{function:10}{times}{ratio:7.2}{remark}");
                ratios.push(ratio);
            }
        }
        let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
        let worst = ratios.iter().copied().fold(0.0, f64::max);
        println!(
            "{float}: geometric mean {:.2}, worst {worst:.2}",
            mean.exp()
        );
    }
}
