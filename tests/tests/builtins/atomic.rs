//! Atomic functions, under contention from every work-item.

use clinker_tests::Session;

use crate::evaluate::MODERN;

const ITEMS: usize = 512;

fn run<T: bytemuck::Pod>(cl: &Session, source: &str, options: &str, start: &[T]) -> Vec<T> {
    let cells = cl.buffer(start);
    let kernel = cl.build_with(source, options).kernel("contend");
    kernel.arg(&cells).local_size([64]).run([ITEMS]);
    cells.read()
}

#[test]
fn legacy_operations_lose_no_update() {
    let source = "kernel void contend(global int *cells) {
        int id = get_global_id(0);
        local int count;
        if (get_local_id(0) == 0) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(cells, atomic_inc(&count));
        atomic_sub(cells + 1, id);
        atomic_min(cells + 2, 5 - id);
        atomic_max((global uint *)cells + 3, (uint)(5 - id));
        atomic_or(cells + 4, 1 << id % 20);
        atomic_and(cells + 5, ~(1 << id % 20));
        atom_xor(cells + 6, id + 1);
        if (atomic_cmpxchg(cells + 7, 0, 7) == 0) atomic_dec(cells + 8);
    }";
    let cells = run(&Session::new(), source, "", &[0, 0, 0, 0, 0, -1, 0, 0, 0]);
    assert_eq!(
        cells,
        [
            8 * 2016,
            -511 * 256,
            -506,
            -1,
            0xfffff,
            !0xfffff,
            512,
            7,
            -1
        ]
    );
}

#[test]
fn c11_operations_lose_no_update() {
    let source = "
    void add_by_exchange(volatile atomic_uint *cell, uint amount) {
        uint seen = atomic_load(cell);
        while (!atomic_compare_exchange_weak(cell, &seen, seen + amount)) {}
    }
    kernel void contend(global atomic_uint *cells) {
        add_by_exchange(cells, 3);
        atomic_fetch_max_explicit(cells + 1, (uint)get_global_id(0), memory_order_relaxed);
        if (!atomic_flag_test_and_set((global atomic_flag *)cells + 2))
            atomic_fetch_add_explicit(cells + 3, 1u, memory_order_acq_rel, memory_scope_device);
        atomic_fetch_add((global atomic_float *)cells + 4, 0.5f);
        atomic_fetch_min((global atomic_float *)cells + 5, 9.0f - get_global_id(0));
    }";
    let cells = run(&Session::new(), source, MODERN, &[0; 6]);
    assert_eq!(
        cells,
        [1536, 511, 1, 1, 256_f32.to_bits(), (-502_f32).to_bits()]
    );
}

#[test]
fn floats_add_up_in_local_memory() {
    let source = "kernel void contend(global float *sums) {
        local atomic_float sum;
        if (get_local_id(0) == 0) atomic_init(&sum, 1.0f);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add(&sum, 0.5f);
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[get_group_id(0)] = atomic_load(&sum);
    }";
    assert_eq!(run(&Session::new(), source, MODERN, &[0_f32; 8]), [33.0; 8]);
}

#[test]
fn wide_operations_exist_exactly_where_they_are_advertised() {
    let cl = Session::new();
    let source = "
    #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
    #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
    kernel void contend(global long *cells) {
        atom_add(cells, 0xffffffffL);
        atom_min(cells + 1, -(long)get_global_id(0) * 0x100000000L);
    }";
    match cl.has_extension("cl_khr_int64_extended_atomics") {
        true => assert_eq!(
            run(&cl, source, "", &[0_i64; 2]),
            [512 * 0xffff_ffff, -511 << 32]
        ),
        false => assert!(cl.try_build(source, "").is_err()),
    }
}
