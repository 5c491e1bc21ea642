//! Pointers, aliasing and the memory model.

use clinker_tests::Session;

use crate::{check, input};

#[test]
fn a_generic_pointer_reaches_each_address_space() {
    let body = "local uint shared[64];
        uint own = 1;
        shared[lane] = 2;
        out[id] = 3;
        uint *places[3] = {&own, &shared[lane], &out[id]}, *chosen = places[in[id] % 3];
        *chosen += 10;
        out[id] = own + 100 * shared[lane] + 10000 * out[id] + (to_local(chosen) ? 1000000 : 0);";
    check("", body, |input, id| {
        30_201 + [10, 1_001_000, 100_000][input[id] as usize % 3]
    });
}

#[test]
fn a_private_pointer_survives_being_an_integer() {
    let body = "uint words[4] = {1, 2, 3, 4};
        ulong address = (ulong)(private uint *)words + in[id] % 4 * 4;
        *(private uchar *)(address + 1) = 1;
        out[id] = *(private uint *)address;";
    check("", body, |input, id| 257 + input[id] % 4);
}

#[test]
fn a_pointer_can_walk_to_before_its_array() {
    let body = "uint words[5], sum = 0;
        for (uint i = 0; i < 5 + zero; i++) words[i] = in[id + i];
        for (uint *word = words + id % 5; word >= words; word--) sum = sum * 3 + *word;
        out[id] = sum;";
    check("", body, |input, id| {
        input[id..=id + id % 5]
            .iter()
            .rev()
            .fold(0u32, |sum, &word| sum.wrapping_mul(3).wrapping_add(word))
    });
}

#[test]
fn one_buffer_can_be_two_arguments() {
    let source = "kernel void test(global uint *to, global const uint *from) {
        size_t i = 4 * get_global_id(0);
        to[i + 1] = from[i] + 1;
        to[i + 2] = from[i + 1] + 1;
        to[i + 3] = from[i + 2] + 1;
    }";
    let cl = Session::new();
    let (buffer, other) = (cl.buffer(&[5u32, 0, 0, 0]), cl.zeroed::<u32>(4));
    let program = cl.build(source);
    program.kernel("test").arg(&other).arg(&buffer).run([1]);
    program.kernel("test").arg(&buffer).arg(&buffer).run([1]);
    assert_eq!([other.read(), buffer.read()], [[0, 6, 1, 1], [5, 6, 7, 8]]);
}

#[test]
fn a_large_struct_argument_overflows_the_push_constants() {
    let source = "typedef struct { uint words[128]; } Table;
        kernel void test(global uint *out, Table table, uchar step, ulong base) {
            out[get_global_id(0)] = table.words[get_global_id(0) * step % 128] + (base >> 32);
        }";
    let (cl, table) = (
        Session::new(),
        <[u32; 128]>::try_from(&input()[..128]).unwrap(),
    );
    let out = cl.zeroed::<u32>(128);
    cl.build(source)
        .kernel("test")
        .arg(&out)
        .value(table)
        .value(5u8)
        .value(9u64 << 32)
        .run([128]);
    assert_eq!(
        out.read(),
        Vec::from_iter((0..128).map(|id| table[id * 5 % 128].wrapping_add(9)))
    );
}

#[test]
fn a_large_struct_argument_can_be_changed() {
    let source = "typedef struct { uint words[64]; } Table;
        kernel void test(global uint *out, Table table) {
            table.words[get_global_id(0) / 2] += 1;
            out[get_global_id(0)] = table.words[get_global_id(0) % 3];
        }";
    let cl = Session::new();
    let out = cl.zeroed::<u32>(6);
    cl.build(source)
        .kernel("test")
        .arg(&out)
        .value([7u32; 64])
        .run([6]);
    assert_eq!(out.read(), [8, 7, 7, 7, 7, 8]);
}

#[test]
fn the_last_group_to_finish_sees_what_the_others_wrote() {
    const GROUPS: u32 = 512;
    let source = "kernel void test(global uint *partial, global uint *state, uint round) {
        local bool is_last;
        if (get_local_id(0) == 0) {
            partial[get_group_id(0)] = get_group_id(0) + round;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            is_last = atomic_inc(&state[0]) % get_num_groups(0) == get_num_groups(0) - 1;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_last) {
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            for (uint i = get_local_id(0); i < get_num_groups(0); i += get_local_size(0))
                atomic_add(&state[1], partial[i]);
        }
    }";
    let cl = Session::new();
    let (partial, state) = (cl.zeroed::<u32>(GROUPS as usize), cl.zeroed::<u32>(2));
    let program = cl.build(source);
    for round in 0..20u32 {
        program
            .kernel("test")
            .arg(&partial)
            .arg(&state)
            .value(round)
            .local_size([32])
            .run([32 * GROUPS as usize]);
    }
    let total: u32 = (0..20).flat_map(|round| round..round + GROUPS).sum();
    assert_eq!(state.read(), [20 * GROUPS, total]);
}

#[test]
fn a_lock_protects_plain_accesses() {
    // Bounded, so that a fault shows as a wrong count rather than a hang.
    let source = "kernel void test(global uint *lock, global uint *count) {
        if (get_local_id(0) != 0) return;
        for (uint tries = 0; tries < 50000000; tries++)
            if (atomic_cmpxchg(lock, 0, 1) == 0) {
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                *count += 1;
                mem_fence(CLK_GLOBAL_MEM_FENCE);
                atomic_xchg(lock, 0);
                break;
            }
    }";
    let cl = Session::new();
    let (lock, count) = (cl.zeroed::<u32>(1), cl.zeroed::<u32>(1));
    cl.build(source)
        .kernel("test")
        .arg(&lock)
        .arg(&count)
        .local_size([32])
        .run([32 * 200]);
    assert_eq!(count.read(), [200]);
}
