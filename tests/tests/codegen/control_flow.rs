//! Control flow that has no direct form in SPIR-V.

use crate::{check, mirror};

#[test]
fn a_loop_can_be_entered_in_its_middle() {
    let body = "uint state = in[id], trips = id % 5;
        if (state & 1) goto middle;
        do {
            state += 7;
        middle:
            state *= 3;
        } while (trips--);
        out[id] = state;";
    check("", body, |input, id| {
        let first = if input[id] & 1 == 1 {
            input[id]
        } else {
            input[id].wrapping_add(7)
        };
        (0..id % 5).fold(first.wrapping_mul(3), |state, _| {
            state.wrapping_add(7).wrapping_mul(3)
        })
    });
}

#[test]
fn work_items_that_enter_a_loop_at_different_places_meet_at_its_barrier() {
    let body = "local uint shared[64];
        uint state = in[id], trips = 2 + zero;
        if (lane & 4) goto middle;
        do {
            state += 1;
        middle:
            shared[lane] = state;
            barrier(CLK_LOCAL_MEM_FENCE);
            state = shared[63 - lane];
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (trips--);
        out[id] = state;";
    check("", body, |input, id| {
        input[mirror(id)].wrapping_add(if mirror(id) & 4 == 0 { 3 } else { 2 })
    });
}

#[test]
fn duffs_device_runs_each_step_once() {
    let body = "uint count = id + 1, rounds = (count + 3) / 4, sum = 0;
        global const uint *next = in;
        switch (count % 4) {
        case 0: do { sum += *next++;
        case 3:      sum += *next++;
        case 2:      sum += *next++;
        case 1:      sum += *next++;
                } while (--rounds);
        }
        out[id] = sum;";
    check("", body, |input, id| {
        input[..=id].iter().copied().fold(0, u32::wrapping_add)
    });
}

#[test]
fn early_returns_of_a_callee_meet_again_before_a_barrier() {
    let search = "uint search(global const uint *in, uint start) {
        for (uint row = 0; row < 4; row++)
            for (uint column = 0; column < start % 7; column++)
                if (in[start + row * 8 + column] < 0x20000000u) return row * 8 + column;
        return 99;
    }";
    let body = "local uint shared[64];
        shared[lane] = search(in, id);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[id] = shared[63 - lane];";
    check(search, body, |input, id| {
        let start = mirror(id);
        let mut places = (0..4).flat_map(|row| (0..start % 7).map(move |column| row * 8 + column));
        places
            .find(|place| input[start + place] < 0x2000_0000)
            .unwrap_or(99) as u32
    });
}

#[test]
fn an_unrolled_loop_keeps_its_other_exits() {
    let body = "uint kept[8] = {0}, i;
        for (i = 0; i < 8; i++) {
            if (in[id + i] < 0x30000000u) break;
            kept[i] = in[id + i];
        }
        out[id] = kept[0] ^ kept[3] ^ kept[7] ^ i;";
    check("", body, |input, id| {
        let count = input[id..id + 8]
            .iter()
            .take_while(|&&value| value >= 0x3000_0000)
            .count();
        [0, 3, 7]
            .into_iter()
            .filter(|&i| i < count)
            .fold(count as u32, |all, i| all ^ input[id + i])
    });
}

#[test]
fn a_partly_unrolled_loop_makes_every_trip() {
    let body = "uint sum = 0, end = 0xfffffffcu + zero;
        #pragma unroll 4
        for (uint i = end - id * 3; i < end; i += 3) {
            if (in[end - i] < 0x01000000u) break;
            sum = sum * 5 + in[end - i];
        }
        int last = sum % 8;
        #pragma unroll 3
        for (int i = -(int)lane; i <= last; i++)
            sum += in[i + 64] << 3;
        out[id] = sum;";
    check("", body, |input, id| {
        let words = (1..=id)
            .rev()
            .map(|step| input[step * 3])
            .take_while(|&word| word >= 0x0100_0000);
        let sum = words.fold(0u32, |sum, word| sum.wrapping_mul(5).wrapping_add(word));
        let words = &input[64 - id % 64..=64 + sum as usize % 8];
        words
            .iter()
            .fold(sum, |sum, word| sum.wrapping_add(word << 3))
    });
}

#[test]
fn a_chain_of_conditions_can_be_longer_than_drivers_nest() {
    let arm = |step| match step % 97 {
        0 => format!(
            "if (key == {step}) for (uint i = 0; i < lane; i++) {{ if (i == 9) break; out[id] += i; }} else\n"
        ),
        _ => format!("if (key == {step}) out[id] = {step}; else\n"),
    };
    let body = format!(
        "uint key = id * 97 / 70; {} out[id] = 7;",
        (0..280).map(arm).collect::<String>()
    );
    check("", &body, |_, id| match id as u32 * 97 / 70 {
        280.. => 7,
        key if key % 97 == 0 => (0..(id as u32 % 64).min(9)).sum(),
        key => key,
    });
}
