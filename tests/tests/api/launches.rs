//! Index spaces and arguments.

use std::sync::Mutex;

use clinker_tests::opencl3::context::Context;

use crate::raw::*;

const VISIT: &str = "
    size_t index(void) {
        size_t index = 0;
        for (int axis = 2; axis >= 0; axis--)
            index = index * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
        return index;
    }
    kernel void visit(global uint *counts) { counts[index()]++; }
    kernel void visit_by_group(global uint *counts) {
        bool consistent = true;
        for (int axis = 0; axis < 3; axis++)
            consistent &= get_group_id(axis) < get_num_groups(axis)
                && get_local_id(axis) < get_local_size(axis);
        counts[index()] += consistent;
    }";

fn visits_each_once(options: &str, global: [usize; 3], local: Option<[usize; 3]>) {
    let cl = Session::new();
    let (program, count) = (cl.build_with(VISIT, options), global.iter().product());
    for name in ["visit", "visit_by_group"] {
        let counts = cl.zeroed::<u32>(count + 300);
        let launch = program.kernel(name).arg(&counts).offset([5, 0, 1]);
        local
            .into_iter()
            .fold(launch, |it, size| it.local_size(size))
            .run(global);
        assert!(
            counts.read() == [vec![1; count], vec![0; 300]].concat(),
            "{name} {global:?}"
        );
    }
}

#[test]
fn prime_sizes_need_no_local_size() {
    visits_each_once("", [10_007, 1, 1], None);
    visits_each_once("-cl-std=CL3.0", [101, 13, 7], None);
}

#[test]
fn small_launches_share_their_code_on_a_software_device() {
    let folder = tempfile::tempdir().unwrap();
    if in_child(&[("CLINKER_DUMP", folder.path().to_str().unwrap())]).is_some() {
        let modules = std::fs::read_dir(folder.path()).unwrap().count();
        let is_software = Session::new().device.dev_type() == Ok(CL_DEVICE_TYPE_CPU);
        return assert!(modules == 2 || !is_software, "{modules} modules");
    }
    let cl = Session::new();
    let program = cl.build(VISIT);
    for [width, height] in [[1, 1], [2, 1], [7, 1], [64, 1], [1000, 1], [9, 9], [32, 50]] {
        let counts = cl.zeroed::<u32>(width * height + 30);
        program.kernel("visit").arg(&counts).run([width, height]);
        assert!(counts.read() == [vec![1; width * height], vec![0; 30]].concat());
    }
}

#[test]
fn groups_may_be_more_than_a_dispatch_takes() {
    visits_each_once("", [1, 70_001, 2], Some([1, 1, 1]));
}

#[test]
fn groups_need_not_be_uniform() {
    visits_each_once("-cl-std=CL3.0", [11, 7, 3], Some([4, 2, 4]));
}

#[test]
fn arguments_may_outgrow_the_push_constants() {
    let cl = Session::new();
    let program = cl.build(
        "typedef struct { uint words[1000]; } Large;
         kernel void copy(Large large, global uint *out) {
             out[0] = large.words[1];
             out[1] = large.words[64];
             out[2] = large.words[999];
         }",
    );
    let outputs = [1_u32, 2].map(|factor| {
        let words: Vec<u32> = (0..1000).map(|index| index * factor).collect();
        let (out, launch) = (cl.zeroed::<u32>(3), program.kernel("copy"));
        let handle = out.raw.get();
        must!(clSetKernelArg(launch.kernel.get(), 0, 4000, words.as_ptr()));
        must!(clSetKernelArg(launch.kernel.get(), 1, 8, &raw const handle));
        launch.run([1]);
        (out, [1, 64, 999].map(|index| words[index]))
    });
    assert!(outputs.iter().all(|(out, words)| out.read() == *words));
}

#[test]
fn a_buffer_may_be_null_in_either_spelling_and_a_clone_keeps_it() {
    let cl = Session::new();
    let program =
        cl.build("kernel void k(global int *out, global int *maybe) { *out += maybe ? 10 : 1; }");
    let (out, null_handle) = (cl.buffer(&[0]), NULL);
    let launch = program.kernel("k").arg(&out);
    for value in [null(), &raw const null_handle] {
        must!(clSetKernelArg(launch.kernel.get(), 1, 8, value));
        launch.run([1]);
    }
    let clone = create!(clCloneKernel(launch.kernel.get())).unwrap();
    launch.arg(&out).run([1]);
    enqueue!(clEnqueueTask(cl.queue.get(), clone)).unwrap();
    assert_eq!(out.read(), [13]);
    must!(clReleaseKernel(clone));
}

#[test]
fn large_private_arrays_survive_many_groups() {
    let cl = Session::new();
    let program = cl.build(
        "kernel void k(global uint *out, uint step) {
             uint table[8192];
             for (uint i = 0; i < 8192; i += step) table[i] = i + get_global_id(0);
             out[get_global_id(0)] = table[get_global_id(0) % 8 * step];
         }",
    );
    let out = cl.zeroed::<u32>(16_384);
    program.kernel("k").arg(&out).value(1024).run([16_384]);
    assert!(
        out.read()
            .into_iter()
            .eq((0..16_384).map(|id| id % 8 * 1024 + id))
    );
}

#[test]
fn swiftshader_refuses_more_accesses_than_it_can_compile() {
    let cl = Session::new();
    let is_limited = cl.device.name().unwrap().contains("SwiftShader");
    // Other drivers would need seconds for so many.
    let count = if is_limited { 5000 } else { 50 };
    let stores: String = (0..count).map(|at| format!("a[{at} * 2] = 1;")).collect();
    let program = cl.build(&format!("kernel void k(global int *a) {{ {stores} }}"));
    let numbers = cl.zeroed::<i32>(2 * count);
    let launch = program.kernel("k").arg(&numbers);
    let outcome = enqueue!(clEnqueueTask(cl.queue.get(), launch.kernel.get()));
    assert_eq!(outcome.err(), is_limited.then_some(CL_OUT_OF_RESOURCES));
    assert_eq!(numbers.read(), [i32::from(!is_limited), 0].repeat(count));
}

#[test]
fn specialised_code_is_dropped_when_an_argument_changes() {
    if in_child(&[("CLINKER_SPECIALIZE_AFTER", "1")]).is_some() {
        return;
    }
    let cl = Session::new();
    let program = cl.build("kernel void add(global int *a, int b) { a[get_global_id(0)] += b; }");
    let (sums, mut expected) = (cl.zeroed::<i32>(1 << 16), 0);
    for round in 0..120 {
        let value = [3, -5, 3][round / 40];
        program
            .kernel("add")
            .arg(&sums)
            .value(value)
            .run([1 << 16])
            .wait()
            .unwrap();
        expected += value;
    }
    assert!(sums.read() == [expected; 1 << 16]);
}

#[test]
fn specialised_code_is_dropped_when_the_global_size_changes() {
    if in_child(&[("CLINKER_SPECIALIZE_AFTER", "1")]).is_some() {
        return;
    }
    let cl = Session::new();
    let out = cl.zeroed::<u32>(1 << 18);
    let source =
        "kernel void size(global uint *out) { out[get_global_id(0)] = get_global_size(0); }";
    let kernel = cl.build(source).kernel("size").arg(&out).local_size([64]);
    for size in [1 << 16, 1 << 17, 1 << 16] {
        for _ in 0..100 {
            kernel.run([size]);
            assert_eq!(out.read()[size - 1], size as u32);
        }
    }
}

#[test]
fn a_kernel_that_keeps_the_device_busy_gets_new_code_with_the_same_results() {
    let folder = tempfile::tempdir().unwrap();
    if in_child(&[("CLINKER_DUMP", folder.path().to_str().unwrap())]).is_some() {
        return;
    }
    let source = "kernel void weigh(global float *out, global const float *weights, int count) {
        size_t id = get_global_id(0);
        out[id] = 0;
        for (int i = 0; i < count; i++)
            out[id] += weights[i] * (id + i);
    }";
    let cl = Session::new();
    let weights = cl.buffer(&Vec::from_iter((1..=50).map(|it| 1.0 / it as f32)));
    let out = cl.zeroed::<u32>(1 << 18);
    let kernel = cl
        .build(source)
        .kernel("weigh")
        .arg(&out)
        .arg(&weights)
        .value(50);
    let run = || {
        kernel.run([1 << 18]);
        out.read()
    };
    let modules = || {
        std::fs::read_dir(std::env::var("CLINKER_DUMP").unwrap())
            .unwrap()
            .count()
    };
    let first = run();
    let mut rounds = (0..2000).inspect(|_| assert!(run() == first));
    rounds
        .find(|_| modules() > 1)
        .expect("the kernel is specialised");
    rounds.nth(30);
}

#[test]
fn tiny_groups_are_kept_for_a_kernel_that_can_tell() {
    let cl = Session::new();
    let program = cl.build(
        "kernel void blind(global uint *out) {
            size_t unused = get_local_id(0);
            out[get_global_id(0) - 5] += get_global_size(0) + get_global_offset(0);
        }
        kernel void seeing(global uint *out) {
            out[get_global_id(0) - 5] += get_num_groups(0) * get_local_size(0) + 5;
        }",
    );
    for name in ["blind", "seeing"] {
        let (items, spare) = (3 * 10_001, 200);
        let out = cl.zeroed::<u32>(items + spare);
        let kernel = program.kernel(name).arg(&out);
        kernel.local_size([3]).offset([5]).run([items]);
        let expected = [vec![items as u32 + 5; items], vec![0; spare]].concat();
        assert!(out.read() == expected, "{name}");
    }
}

#[test]
fn a_very_large_kernel_can_tell_each_of_its_narrow_groups() {
    let source = "
        #define TEN(x) x x x x x x x x x x
        uint stay(uint x) { TEN(TEN(x ^= 0;)) return x; }
        kernel void tell(global uint4 *out) {
            local uint own[64];
            uint lane = get_local_id(0);
            TEN(TEN(lane = stay(lane);))
            own[lane] = get_group_id(0);
            out[get_global_id(0)] += (uint4)(lane, get_local_size(0), own[lane], get_num_groups(0));
        }";
    let cl = Session::new();
    let program = cl.build(source);
    for size in [1, 3, 16, 48, 64] {
        let out = cl.zeroed::<[u32; 4]>(192);
        let kernel = program.kernel("tell").arg(&out);
        kernel.local_size([size as usize]).run([192]);
        let expected = (0..192).map(|id| [id % size, size, id / size, 192 / size]);
        assert_eq!(out.read(), Vec::from_iter(expected));
    }
}

#[test]
fn a_hot_light_kernel_visits_each_work_item_once() {
    if in_child(&[("CLINKER_SPECIALIZE_AFTER", "1")]).is_some() {
        return;
    }
    let cl = Session::new();
    let program = cl.build(
        "kernel void add(global uint *sums) {
            uint x = get_global_id(0), y = get_global_id(1);
            if (x % 5 != 0)
                sums[y * get_global_size(0) + x] += get_group_id(0) + get_num_groups(0);
        }",
    );
    let rows = 32 * cl.device.max_compute_units().unwrap() as usize + 512;
    for groups in [8, 9, 11] {
        let (width, rounds) = (16 * groups, 40);
        let sums = cl.zeroed::<u32>(width * rows);
        let kernel = program.kernel("add").arg(&sums).local_size([16, 4]);
        (0..rounds).for_each(|_| kernel.run([width, rows]).wait().unwrap());
        let sum = |x: usize| usize::from(!x.is_multiple_of(5)) * rounds * (x / 16 + groups);
        let expected = (0..width * rows).map(|index| sum(index % width) as u32);
        assert!(sums.read().into_iter().eq(expected), "{groups} groups");
    }
}

#[test]
fn the_printf_callback_has_the_text_before_a_finish_returns() {
    extern "C" fn print(text: *const u8, length: usize, _complete: usize, data: *mut c_void) {
        // SAFETY: the data is the mutex below, and the text has that length and a terminator.
        let (all, text) = unsafe {
            (
                &*data.cast::<Mutex<Vec<u8>>>(),
                std::slice::from_raw_parts(text, length + 1),
            )
        };
        all.lock().unwrap().extend(text);
    }
    let printed = Mutex::new(Vec::<u8>::new());
    let properties = [
        CL_PRINTF_CALLBACK_ARM as isize,
        print as *const () as isize,
        0,
    ];
    let data = (&raw const printed).cast_mut().cast();
    let context = Context::from_devices(&[Session::new().device.id()], &properties, None, data);
    let cl = Session::in_context(context.unwrap());
    let program = cl.build(r#"kernel void k(int n) { printf("%s %d\n", "number", n); }"#);
    [1, 2]
        .into_iter()
        .for_each(|n| drop(program.kernel("k").value(n).run([1])));
    cl.finish();
    assert_eq!(*printed.lock().unwrap(), b"number 1\n\0number 2\n\0");
}

/// lavapipe before Mesa 25 ends long loops early, which must fail the launch.
#[test]
fn a_long_loop_is_right_or_is_reported() {
    let cl = Session::new();
    let program = cl.build(
        "kernel void k(global uint *a, uint n) { for (uint i = 0; i < n; i++) a[i & 1] ^= i * i; }",
    );
    let (numbers, trips) = (cl.zeroed::<u32>(2), 3_000_001_u32);
    let ended_well = program
        .kernel("k")
        .arg(&numbers)
        .value(trips)
        .run([1])
        .wait()
        .is_ok();
    let mix = |first| {
        (first..trips)
            .step_by(2)
            .fold(0, |all, it: u32| all ^ it.wrapping_mul(it))
    };
    assert_eq!(ended_well, numbers.read() == [mix(0), mix(1)]);
}
