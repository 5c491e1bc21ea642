//! What is moved out of loops, and private arrays that become registers.

use clinker_tests::Session;

use crate::{ITEMS, check, mirror};

#[test]
fn a_loop_that_makes_no_trip_loads_nothing() {
    let cl = Session::new();
    let source = "kernel void sum(global uint *out, global const uint *absent, uint trips) {
        uint sum = 7;
        for (uint i = 0; i < trips; i++) sum = sum * absent[0] + i;
        for (uint i = 0; i < trips + 3; i++) {
            if (i >= trips) break;
            sum = sum * absent[1] + i;
        }
        out[get_global_id(0)] = sum;
    }";
    let out = cl.zeroed::<u32>(ITEMS);
    let kernel = cl.build(source).kernel("sum").arg(&out);
    kernel.value(0usize).value(0u32).run([ITEMS]);
    assert_eq!(out.read(), [7; ITEMS]);
}

#[test]
fn invariants_leave_nested_and_conditional_loops() {
    let body = "uint sum = 0;
        for (uint i = 0; i < in[id] % 4; i++)
            for (uint j = 0; j < id % 3; j++) {
                sum = sum * 3 + in[id + 1] / (lane + 1) + in[i] % (id + 7);
                if (j < zero + 1) sum ^= in[id + 2] / (lane + 2) + i * i * 5;
            }
        out[id] = sum;";
    check("", body, |input, id| {
        let (lane, mut sum) = (id as u32 % 64, 0u32);
        for i in 0..input[id] % 4 {
            for j in 0..id % 3 {
                sum = (sum.wrapping_mul(3))
                    .wrapping_add(input[id + 1] / (lane + 1))
                    .wrapping_add(input[i as usize] % (id as u32 + 7));
                if j == 0 {
                    sum ^= input[id + 2] / (lane + 2) + i * i * 5;
                }
            }
        }
        sum
    });
}

#[test]
fn a_load_stays_in_a_loop_that_changes_its_memory() {
    let body = "local uint shared[64];
        uint sum = 0;
        out[id] = 0;
        for (uint i = 0; i < 3 + zero; i++) {
            shared[lane] = id + i;
            barrier(CLK_LOCAL_MEM_FENCE);
            sum += shared[63 - lane] + out[id];
            out[id + zero] = 100;
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        out[id] = sum;";
    check("", body, |_, id| 3 * mirror(id) as u32 + 3 + 200);
}

#[test]
fn a_search_ends_at_either_of_its_conditions() {
    let body = "uint i = 0;
        while (i < id % 6 && in[id + i] % 3 != 0) i++;
        out[id] = i;
        if (i > 0 && in[id + i - 1] % 2 == 1) out[id] += 10;";
    check("", body, |input, id| {
        let skipped = input[id..id + id % 6].iter();
        let i = skipped.take_while(|&word| word % 3 != 0).count();
        i as u32 + 10 * u32::from(i > 0 && input[id + i - 1] % 2 == 1)
    });
}

#[test]
fn a_small_array_is_sorted_by_insertion() {
    let body = "uint window[7];
        for (int i = 0; i < 7; i++) {
            uint value = in[id + i];
            int place = i;
            for (; place > 0 && window[place - 1] > value; place--)
                window[place] = window[place - 1];
            window[place] = value;
        }
        out[id] = window[in[id] % 7];";
    check("", body, |input, id| {
        let mut window = input[id..id + 7].to_vec();
        window.sort_unstable();
        window[input[id] as usize % 7]
    });
}

#[test]
fn a_small_array_is_indexed_by_data_in_several_widths() {
    let body = "union { uint2 pairs[2]; uint words[4]; uchar bytes[16]; } all = {{0, 0}};
        for (uint i = 0; i < 5 + zero; i++) all.bytes[in[id + i] % 16] += i + 1;
        all.words[in[id] >> 30] ^= 0x01010101;
        uint2 pair = all.pairs[id % 2];
        out[id] = pair.x ^ pair.y << 1;";
    check("", body, |input, id| {
        let mut bytes = [0u8; 16];
        (0..5).for_each(|i| bytes[input[id + i] as usize % 16] += i as u8 + 1);
        let mut words: [u32; 4] = bytemuck::cast(bytes);
        words[input[id] as usize >> 30] ^= 0x0101_0101;
        words[id % 2 * 2] ^ words[id % 2 * 2 + 1] << 1
    });
}

#[test]
fn only_the_first_trip_is_taken_for_the_first() {
    let body = "uint a = in[id], b = 5;
        for (int i = 0; i < id % 4; i++) {
            a = i == 0 ? 1 : a * 3;
            b = i == 0 ? a + 2 : b ^ a;
        }
        out[id] = a + b;";
    check("", body, |input, id| match id % 4 {
        0 => input[id].wrapping_add(5),
        trips => [1 + 3, 3, 9 + 9][trips - 1],
    });
}

#[test]
fn flags_and_counters_keep_their_values_round_a_loop() {
    let body = "bool odd = false;
        int found = 0, late = 0;
        for (uint i = 0; i < 3 + id % 5; i++) {
            uint word = in[id + i];
            if (word & 1) odd = !odd;
            found |= word % 7 == 0;
            late = i == 5 ? 2 : late ^ found;
        }
        out[id] = odd + 2 * found + 4 * late;";
    check("", body, |input, id| {
        let (mut odd, mut found, mut late) = (0, 0, 0);
        for (i, word) in input[id..][..3 + id % 5].iter().enumerate() {
            odd ^= word & 1;
            found |= u32::from(word % 7 == 0);
            late = if i == 5 { 2 } else { late ^ found };
        }
        odd + 2 * found + 4 * late
    });
}

#[test]
fn loops_make_every_trip_however_they_count() {
    let loops = [
        "int i = 0; i + 7 < n + 7; i++",
        "int i = n - 1; i >= 0; i--",
        "int i = 0; i != n; i++",
        "int i = n - 1; i != -1; i--",
        "int i = 0; n - i > 0; i++",
        "uint i = 0; i - lane - 20 != n - lane - 20; i++",
        "int i = 0; !(i + (int)lane >= n + (int)lane); i++",
    ];
    let add = |head| format!("_Pragma(\"unroll 4\") for ({head}) sum += in[id + i];");
    let body = format!(
        "int n = id % 11; uint sum = 0; {} out[id] = sum;",
        loops.map(add).concat()
    );
    check("", &body, |input, id| {
        let words = input[id..][..id % 11].iter();
        words.fold(0, |sum, word| word.wrapping_mul(7).wrapping_add(sum))
    });
}

#[test]
fn a_sum_in_memory_gets_each_term_and_no_store_without_one() {
    let body = "local uint2 pairs[64];
        pairs[lane] = (uint2)(5, 6);
        barrier(CLK_LOCAL_MEM_FENCE);
        // Only the odd work-items make any trip, each at its neighbour's place.
        if (lane % 2 == 0) pairs[lane + 1].y = 9;
        for (uint i = 0; i < lane % 2 * lane; i++) {
            out[id] = out[id] * 3 + in[i];
            pairs[lane ^ 1].x += i;
            pairs[lane ^ 1].y += 2;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] += pairs[lane].x * 1000 + pairs[lane].y;";
    check("", body, |input, id| match id as u32 % 64 {
        lane if lane % 2 == 0 => (5 + lane * (lane + 1) / 2) * 1000 + 6 + 2 * (lane + 1),
        lane => {
            let add = |sum: u32, word: &u32| sum.wrapping_mul(3).wrapping_add(*word);
            input[..lane as usize]
                .iter()
                .fold(0, add)
                .wrapping_add(5009)
        }
    });
}

#[test]
fn a_sum_in_memory_is_seen_through_another_index() {
    let body = "uint seen = 0;
        for (uint i = 0; i < lane; i++) {
            out[id] += i;
            seen += out[id + zero];
        }
        out[id] = seen;";
    check("", body, |_, id| {
        (0..id as u32 % 64).map(|i| i * (i + 1) / 2).sum()
    });
}

#[test]
fn nested_loops_each_have_a_sum_in_memory() {
    let body = "local uint inner[64];
        inner[lane] = 1;
        for (uint i = 0; i < id % 5; i++) {
            for (uint j = 0; j < i; j++)
                inner[lane] += j;
            out[id] += 100;
        }
        out[id] += inner[lane];";
    check("", body, |_, id| [1, 101, 201, 302, 405][id % 5]);
}

#[test]
fn a_window_has_each_of_its_places_once() {
    let body = "int x = id + 70, sum = 0;
        for (int i = x - 2; i <= x + 2; i++) sum = sum * 3 + (in[i] & 7);
        for (int i = x + 5; i > x; i -= 2) sum = sum * 3 + (in[i] & 7);
        for (int i = x; i != x + 4; i++) {
            if (in[i] & 8) break;
            sum += i;
        }
        for (int i = x + 1; i < x; i++) sum = 0;
        out[id] = sum;";
    check("", body, |input, id| {
        let places = [68, 69, 70, 71, 72, 75, 73, 71].into_iter();
        let sum = places.fold(0, |sum, place| sum * 3 + (input[id + place] & 7));
        let open = (id + 70..id + 74).take_while(|&i| input[i] & 8 == 0);
        sum + open.sum::<usize>() as u32
    });
}

#[test]
fn rounds_that_take_turns_over_a_private_array_keep_their_order() {
    let body = "uint x[8];
        for (int i = 0; i < 8; i++) x[i] = in[id + i];
        for (int round = 0; round < 24; round++)
            for (int i = 0; i < 8; i++)
                x[(i + round) % 8] += x[(3 * i + round / 2) % 8] >> 1 ^ x[(i + 2 * round) % 8];
        out[id] = x[0] ^ x[3] ^ x[7];";
    check("", body, |input, id| {
        let mut x = input[id..id + 8].to_vec();
        for (round, i) in (0..24).flat_map(|round| (0..8).map(move |i| (round, i))) {
            let mixed = x[(3 * i + round / 2) % 8] >> 1 ^ x[(i + 2 * round) % 8];
            x[(i + round) % 8] = x[(i + round) % 8].wrapping_add(mixed);
        }
        x[0] ^ x[3] ^ x[7]
    });
}
