//! Multiplies two matrices on the first OpenCL device, and checks the product on the host.
//!
//! With `--has-gpu`, it only reports through its exit status whether there is a GPU.

use std::process::ExitCode;
use std::time::Instant;

use clinker_tests::Session;
use opencl3::device::{CL_DEVICE_TYPE_GPU, get_all_devices};

const SIZE: usize = 256;
const TILE: usize = 8;

const SOURCE: &str = "
kernel void multiply(global float *product, global const float *left, global const float *right)
{
    local float left_tile[TILE][TILE], right_tile[TILE][TILE];
    int x = get_local_id(0), column = get_global_id(0);
    int y = get_local_id(1), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < SIZE; start += TILE) {
        left_tile[y][x] = left[row * SIZE + start + x];
        right_tile[y][x] = right[(start + y) * SIZE + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left_tile[y][k] * right_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * SIZE + column] = sum;
}";

fn main() -> ExitCode {
    let success = match std::env::args().nth(1).as_deref() {
        Some("--has-gpu") => get_all_devices(CL_DEVICE_TYPE_GPU).is_ok_and(|gpus| !gpus.is_empty()),
        _ => multiply(),
    };
    ExitCode::from(u8::from(!success))
}

/// A matrix of small whole numbers, whose products are exact in any order of summation.
fn matrix(period: usize) -> Vec<f32> {
    (0..SIZE * SIZE)
        .map(|index| (index % period) as f32 - 5.0)
        .collect()
}

fn multiply() -> bool {
    let cl = Session::new();
    println!("Device: {}", cl.device.name().expect("CL_DEVICE_NAME"));

    let (left, right) = (matrix(11), matrix(13));
    let inputs = [cl.buffer(&left), cl.buffer(&right)];
    let output = cl.zeroed::<f32>(SIZE * SIZE);

    let start = Instant::now();
    let program = cl.build_with(SOURCE, &format!("-DSIZE={SIZE} -DTILE={TILE}"));
    let built = start.elapsed();
    let kernel = program.kernel("multiply").local_size([TILE, TILE]);
    let kernel = kernel.arg(&output).arg(&inputs[0]).arg(&inputs[1]);
    kernel.run([SIZE, SIZE]);
    let product = output.read();
    let first_result = start.elapsed();

    let start = Instant::now();
    kernel.run([SIZE, SIZE]);
    cl.finish();
    let again = start.elapsed();

    let is_right = |index: &usize| {
        let (row, column) = (index / SIZE, index % SIZE);
        let terms = (0..SIZE).map(|k| left[row * SIZE + k] * right[k * SIZE + column]);
        product[*index] == terms.sum::<f32>()
    };
    let correct = (0..product.len()).filter(is_right).count();
    println!(
        "Result: {correct} of {} elements of a {SIZE} x {SIZE} matrix product are correct",
        product.len()
    );
    println!(
        "Time:   {built:.1?} to build, {first_result:.1?} to the first result, {again:.1?} to run again"
    );
    correct == product.len()
}
