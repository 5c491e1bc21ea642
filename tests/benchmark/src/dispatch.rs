//! The fixed costs of launching kernels.

use crate::bench::{Bench, time};
use crate::raw::Raw;

const GROUP: &str = "Dispatch";
pub const SOURCE: &str = "
kernel void increment(global uint *numbers) { numbers[get_global_id(0)] += 1; }
kernel void use_up(global uint *count, global uint *temporary) {
    temporary[get_global_id(0)] = count[get_global_id(0)]++;
}";
pub const ITEMS: usize = 64;
pub const CHAIN: usize = 1000;

pub fn run(bench: &Bench) {
    let (cl, raw) = (&bench.cl, Raw::new(&bench.cl));
    let program = cl.build(SOURCE);

    // Times rounds of launches that go through some buffers in turn, and gives the time for each.
    let rounds = |buffer_count: usize, launches: usize| {
        let buffers: Vec<_> = (0..buffer_count).map(|_| cl.zeroed::<u32>(ITEMS)).collect();
        let kernel = program.kernel("increment").arg(&buffers[0]);
        let mut increments = 0;
        let seconds = time(|| {
            for buffer in buffers.iter().cycle().take(launches) {
                if buffer_count > 1 {
                    raw.set_buffer(&kernel, 0, buffer);
                }
                raw.launch(&kernel, ITEMS);
            }
            cl.finish();
            increments += (launches / buffer_count) as u32;
        });
        buffers
            .iter()
            .for_each(|buffer| assert_eq!(buffer.read(), [increments; ITEMS]));
        seconds / launches as f64
    };
    bench.row("Raw Vulkan", "Record an empty kernel, submit, wait", || {
        crate::vulkan::round_trip().expect("Vulkan")
    });
    bench.row(GROUP, "Launch an empty kernel and clFinish", || {
        let kernel = cl.build("kernel void empty(void) {}").kernel("empty");
        time(|| {
            raw.launch(&kernel, 1);
            cl.finish();
        })
    });
    bench.row(GROUP, "Launch and clFinish", || rounds(1, 1));
    bench.row(GROUP, "Chain of dependent launches, each", || {
        rounds(1, CHAIN)
    });
    bench.row(GROUP, "Independent launches, each", || rounds(CHAIN, CHAIN));

    bench.row(GROUP, "Small write, launch, read", || {
        let buffer = cl.zeroed::<u32>(ITEMS);
        let kernel = program.kernel("increment").arg(&buffer);
        let mut numbers = [0; ITEMS];
        time(|| {
            let before = numbers;
            raw.write(&buffer, &before, false);
            raw.launch(&kernel, ITEMS);
            raw.read(&buffer, &mut numbers);
            assert_eq!(numbers, before.map(|number| number + 1));
        })
    });

    bench.row(GROUP, "Create a 1 MiB buffer, launch, release", || {
        let count = cl.zeroed::<u32>(ITEMS);
        let kernel = program.kernel("use_up").arg(&count);
        let mut launches = 0;
        let seconds = time(|| {
            for _ in 0..100 {
                let temporary = cl.uninitialised::<u32>(1 << 18);
                raw.set_buffer(&kernel, 1, &temporary);
                raw.launch(&kernel, ITEMS);
            }
            cl.finish();
            launches += 100;
        });
        assert_eq!(count.read(), [launches; ITEMS]);
        seconds / 100.0
    });
}
