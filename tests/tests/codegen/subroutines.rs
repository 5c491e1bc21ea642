//! Kernels so large that the functions they call many times are not copied for each call.

use std::array::from_fn;

use crate::{check, mirror};

/// `stir` has some 400 instructions, and `whirl` 2,400.
const DEFINITIONS: &str = "
    #define STEP(i) a[i % 4] += rotate(b[(i + 1) % 4] ^ key, i + 1u) * 3; b[i % 4] ^= a[(i + 2) % 4];
    #define FOUR(i) STEP((i)) STEP((i + 1)) STEP((i + 2)) STEP((i + 3))
    uint stir(uint *a, uint *b, uint key) {
        FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20)
        FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20)
        return a[0] ^ b[3];
    }
    typedef struct { uint words[8]; uint count; } State;
    void whirl(State *state, uint key) {
        uint *w = state->words;
        key = stir(w, w + 4, stir(w + 4, w, key));
        if (key & 1) key = stir(w, w + 4, stir(w + 4, w, key));
        state->count += stir(w, w + 4, stir(w + 4, w, key));
    }
    #define START State p, q; p.count = q.count = 0; \\
        for (int i = 0; i < 8; i++) p.words[i] = in[id + i], q.words[i] = in[id + 8 + i];
    #define THRICE(x) x x x
    #define WHIRLS THRICE(whirl(&p, q.count); whirl(&q, p.count);)
";

#[derive(Clone, Copy)]
struct State {
    words: [u32; 8],
    count: u32,
}

impl State {
    fn pair(input: &[u32], id: usize) -> [Self; 2] {
        [0, 8].map(|start| Self {
            words: from_fn(|index| input[id + start + index]),
            count: 0,
        })
    }

    fn stir(&mut self, a: usize, b: usize, key: u32) -> u32 {
        let words = &mut self.words;
        for i in (0..24).chain(0..24) {
            let turned = (words[b + (i + 1) % 4] ^ key).rotate_left(i as u32 + 1);
            words[a + i % 4] = words[a + i % 4].wrapping_add(turned.wrapping_mul(3));
            words[b + i % 4] ^= words[a + (i + 2) % 4];
        }
        words[a] ^ words[b + 3]
    }

    fn whirl(&mut self, key: u32) {
        let mut twice = |key| {
            let key = self.stir(4, 0, key);
            self.stir(0, 4, key)
        };
        let key = twice(key);
        let key = if key & 1 == 1 { twice(key) } else { key };
        let key = twice(key);
        self.count = self.count.wrapping_add(key);
    }
}

fn whirls([p, q]: &mut [State; 2]) {
    for _ in 0..3 {
        p.whirl(q.count);
        q.whirl(p.count);
    }
}

#[test]
fn values_survive_nested_calls_in_divergent_loops() {
    let body = "START WHIRLS
        uint first = p.count;
        for (uint trip = 0; trip < id % 3; trip++) {
            uint before = q.words[1];
            if (before & 2) whirl(&q, trip);
            whirl(&p, before);
            first += before;
        }
        out[id] = first ^ p.count ^ q.count;";
    check(DEFINITIONS, body, |input, id| {
        let mut states = State::pair(input, id);
        whirls(&mut states);
        let [mut p, mut q] = states;
        let mut first = p.count;
        for trip in 0..id as u32 % 3 {
            let before = q.words[1];
            if before & 2 != 0 {
                q.whirl(trip);
            }
            p.whirl(before);
            first = first.wrapping_add(before);
        }
        first ^ p.count ^ q.count
    });
}

#[test]
fn arguments_that_overlap_see_each_other() {
    let body = "START WHIRLS
        out[id] = stir(p.words, p.words, 1) + stir(q.words + 1, q.words + 3, 2);";
    check(DEFINITIONS, body, |input, id| {
        let mut states = State::pair(input, id);
        whirls(&mut states);
        (states[0].stir(0, 0, 1)).wrapping_add(states[1].stir(1, 3, 2))
    });
}

#[test]
fn an_argument_may_point_to_a_place_that_data_chooses() {
    let body = "START WHIRLS
        out[id] = stir(p.words + id % 5, p.words + 4, 1);";
    check(DEFINITIONS, body, |input, id| {
        let mut states = State::pair(input, id);
        whirls(&mut states);
        states[0].stir(id % 5, 4, 1)
    });
}

#[test]
fn a_barrier_between_calls_still_holds() {
    let body = "local uint counts[64];
        START WHIRLS
        if (id % 3) whirl(&p, 1);
        counts[lane] = p.count;
        barrier(CLK_LOCAL_MEM_FENCE);
        whirl(&q, counts[63 - lane]);
        WHIRLS
        out[id] = q.count;";
    check(DEFINITIONS, body, |input, id| {
        let before_barrier = |id| {
            let mut states = State::pair(input, id);
            whirls(&mut states);
            if id % 3 != 0 {
                states[0].whirl(1);
            }
            states
        };
        let mut states = before_barrier(id);
        states[1].whirl(before_barrier(mirror(id))[0].count);
        whirls(&mut states);
        states[1].count
    });
}
