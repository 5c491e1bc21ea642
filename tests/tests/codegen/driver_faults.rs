//! Code that some driver gets wrong unless we work around it.

use clinker_tests::Session;

use crate::{check, mirror};

#[test]
fn a_value_loaded_in_a_divergent_loop_survives_its_break() {
    let body = "uint i = id, value;
        for (;;) { value = in[i]; if (value > 0xc0000000u) break; i++; }
        out[id] = value;";
    check("", body, |input, id| {
        *input[id..]
            .iter()
            .find(|&&value| value > 0xc000_0000)
            .unwrap()
    });
}

#[test]
fn a_barrier_that_is_never_reached_does_not_count() {
    let body = "local uint shared[64];
        uint sum = 0;
        for (uint i = 0; i < lane; i++) {
            sum += in[i];
            if (zero) barrier(CLK_LOCAL_MEM_FENCE);
        }
        shared[lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = shared[63 - lane];";
    check("", body, |input, id| {
        input[..mirror(id) % 64]
            .iter()
            .copied()
            .fold(0, u32::wrapping_add)
    });
}

#[test]
fn a_skipped_barrier_does_not_count_though_its_condition_varies() {
    let body = "local uint shared[64];
        uint sum = 0;
        for (uint i = 0; i < 3 + lane; i++) {
            if (i == 2 || i + lane == 1000) {
                shared[lane] = sum;
                barrier(CLK_LOCAL_MEM_FENCE);
                sum = shared[63 - lane];
            }
            sum += in[id + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[lane] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = shared[63 - lane];";
    check("", body, |input, id| {
        let rest = &input[mirror(id)..][2..3 + mirror(id) % 64];
        (input[id..][..2].iter().chain(rest)).fold(0, |sum, word| word.wrapping_add(sum))
    });
}

#[test]
fn a_work_group_outlasts_a_skipped_barrier_in_its_last_loop() {
    let body = "uint sum = 0;
        if (lane > 40)
            for (uint i = 0; i < 9 + zero; i++) {
                sum += in[i];
                if (i == 20 + zero) barrier(CLK_LOCAL_MEM_FENCE);
            }
        out[id] = sum;";
    check("", body, |input, id| {
        let trips = if id % 64 > 40 { 9 } else { 0 };
        input[..trips].iter().copied().fold(0, u32::wrapping_add)
    });
}

#[test]
fn loops_run_past_65535_iterations() {
    let body = "uint state = in[id];
        for (uint i = 0; i < 70000 + zero; i++) state = state * 3 + i;
        out[id] = state;";
    check("", body, |input, id| {
        (0..70_000).fold(input[id], |state, i| state.wrapping_mul(3).wrapping_add(i))
    });
}

#[test]
fn special_floats_follow_ieee_754() {
    let source = "kernel void test(global float *out, float infinity, float negative_zero) {
        out[0] = infinity * 0.0f;
        out[1] = infinity - infinity;
        out[2] = negative_zero + 0.0f;
        out[3] = 0.0f - fabs(negative_zero);
        out[4] = (int)(float)(16777217 + (int)negative_zero) - 16777216;
    }";
    let cl = Session::new();
    let out = cl.zeroed::<f32>(5);
    cl.build(source)
        .kernel("test")
        .arg(&out)
        .value(f32::INFINITY)
        .value(-0.0f32)
        .run([1]);
    let out = out.read();
    assert!(out[0].is_nan() && out[1].is_nan(), "{out:?}");
    assert_eq!(bytemuck::cast_slice::<f32, u32>(&out[2..]), [0; 3]);
}

#[test]
fn a_work_item_can_have_128_kib_of_private_memory() {
    let body = "uint table[32768];
        for (uint i = 0; i < 32768; i += 64) table[i + lane] = i + id;
        out[id] = table[in[id] % 512 * 64 + lane];";
    check("", body, |input, id| input[id] % 512 * 64 + id as u32);
}

#[test]
fn a_sign_is_copied_where_the_result_may_be_the_original() {
    let cl = Session::new();
    let values = cl.buffer(&[1.0f32, -3.0]);
    let source =
        "kernel void k(global float *x) { x[get_global_id(0)] = asinh(x[get_global_id(0)]); }";
    cl.build(source).kernel("k").arg(&values).run([2]);
    for (result, x) in values.read().into_iter().zip([1.0f32, -3.0]) {
        assert!((result - x.asinh()).abs() < 1e-6, "{result} for {x}");
    }
}

#[test]
fn a_large_uint_is_rounded_once_to_a_float() {
    check("", "out[id] = as_uint((float)in[id]);", |input, id| {
        (input[id] as f32).to_bits()
    });
}

#[test]
fn the_low_bit_of_a_long_picks_the_right_element() {
    let body = "uint table[12];
        for (uint i = 0; i < 12; i++) table[i] = i * 7;
        ulong word = ((global const ulong *)in)[id];
        table[((uint)word & 1) * 6 + 2] += 100;
        out[id] = table[2] * 1000 + table[8];";
    check("", body, |input, id| {
        [114_056, 14_156][input[2 * id] as usize & 1]
    });
}

#[test]
fn the_low_bit_of_a_long_in_local_memory_is_one_bit() {
    let body = "local ulong shared[64];
        uint table[2] = {in[id + 1], in[id + 2]};
        shared[lane] = in[id];
        table[(uint)shared[lane] % 2] = 5;
        out[id] = table[0] + 3 * table[1];";
    check("", body, |input, id| {
        let mut table = [input[id + 1], input[id + 2]];
        table[input[id] as usize % 2] = 5;
        table[0].wrapping_add(table[1].wrapping_mul(3))
    });
}

#[test]
fn the_bits_of_a_loaded_byte_are_counted_without_its_sign() {
    let body = "out[id] = popcount(((global const uchar *)in)[id]);";
    check("", body, |input, id| {
        input[id / 4].to_le_bytes()[id % 4].count_ones()
    });
}

#[test]
fn a_loop_variable_can_alternate_between_the_extremes() {
    let body = "uint state = 0x7fffffff;
        for (uint i = 0; i < lane; i++) state = ~state;
        out[id] = state;";
    check("", body, |_, id| 0x7fff_ffff + id as u32 % 2);
}

#[test]
fn a_loop_with_barriers_is_not_split_on_a_divergent_condition() {
    let body = "local uint shared[64];
        uint state = in[id];
        for (uint round = 0; round < 2 + zero; round++)
            for (uint step = 0; step < round + 1; step++) {
                if (lane < 20) out[id] = state++;
                if (lane < 9 && zero) barrier(CLK_LOCAL_MEM_FENCE);
                shared[lane] = state;
                barrier(CLK_LOCAL_MEM_FENCE);
                state = shared[63 - lane];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        out[id] = state;";
    let step = |id: usize| u32::from(id % 64 < 20);
    check("", body, |input, id| {
        input[mirror(id)].wrapping_add(2 * step(mirror(id)) + step(id))
    });
}

#[test]
fn an_int_times_two_to_the_31_keeps_its_sign() {
    let body = "long wide = (int)in[id];
        ulong results[2] = {wide * 0x80000000L, (ulong)wide << 31};
        out[id] = results[(id + zero) % 2] >> 32;";
    check("", body, |input, id| (input[id] as i32 >> 1) as u32);
}

#[test]
fn thousands_of_words_move_in_wide_vectors() {
    let copies = (0..90).map(|at| format!("to[{at}] = from[{at}].sfedcba9876543210 ^ {at};"));
    let source = format!(
        "kernel void test(global ulong16 *to, global const ulong16 *from) {{ {} }}",
        copies.collect::<String>()
    );
    let cl = Session::new();
    let input: Vec<u64> = (0..90 * 16).map(|index| index * 0x1_0000_0003).collect();
    let (to, from) = (cl.zeroed::<u64>(input.len()), cl.buffer(&input));
    cl.build(&source)
        .kernel("test")
        .arg(&to)
        .arg(&from)
        .run([1]);
    let expected = (0..input.len()).map(|index| input[index ^ 15] ^ (index as u64 / 16));
    assert!(to.read().into_iter().eq(expected));
}

#[test]
fn a_loop_with_48_branches_in_a_row_compiles() {
    let branches = (0..48).map(|i| format!("if (bits >> {} & 1) sum += in[trip];", i % 32));
    let body = format!(
        "uint sum = 0, bits = in[id];
        for (uint trip = 0; trip < 2 + zero; trip++) {{ {} }}
        out[id] = sum;",
        String::from_iter(branches)
    );
    check("", &body, |input, id| {
        let taken = input[id].count_ones() + (input[id] & 0xffff).count_ones();
        input[0].wrapping_add(input[1]).wrapping_mul(taken)
    });
}

#[test]
fn thousands_of_operations_follow_each_other() {
    let steps =
        || (0..3000).map(|step| (step % 16, (step * 7 + step / 16 + 1) % 16, step % 31 + 1));
    let line =
        |(to, from, turn)| format!("v[{to}] = rotate(v[{to}] ^ {turn}, {turn}UL) + v[{from}];");
    let body = format!(
        "ulong v[16];
        for (int i = 0; i < 16; i++) v[i] = in[id + i];
        {} out[id] = v[15] >> 32;",
        String::from_iter(steps().map(line))
    );
    check("", &body, |input, id| {
        let mut v: [u64; 16] = std::array::from_fn(|index| input[id + index].into());
        for (to, from, turn) in steps() {
            v[to] = (v[to] ^ turn as u64)
                .rotate_left(turn as u32)
                .wrapping_add(v[from]);
        }
        (v[15] >> 32) as u32
    });
}

#[test]
fn a_loop_can_pass_on_truths_that_it_does_not_compute() {
    let body = "bool first = in[id] & 1, second = in[id] & 2, third = in[id] & 4;
        bool early = in[id] & 8, late = in[id] & 16;
        uint sum = 0;
        for (uint i = 0; i < lane; i++, early = late) {
            if (first != early) sum += in[i];
            bool old = first;
            first = second;
            if (i == 5) { second = old; continue; }
            second = third, third = old;
        }
        out[id] = sum;";
    check("", body, |input, id| {
        let (mut truths, mut sum) = ([1, 2, 4].map(|bit| input[id] & bit != 0), 0u32);
        for (trip, &word) in input[..id % 64].iter().enumerate() {
            let early = input[id] & (if trip == 0 { 8 } else { 16 }) != 0;
            sum = sum.wrapping_add(word * u32::from(truths[0] != early));
            truths[..if trip == 5 { 2 } else { 3 }].rotate_left(1);
        }
        sum
    });
}
