//! Guesses how much work a function does.

use clinker_ir::{Block, Function, InstData};
use cranelift_entity::SecondaryMap;

use super::Loops;
use super::unroll::count_trips;

/// The most trips that are counted, and the guess for a loop that has more or does not say.
const COUNTED_TRIPS: usize = 32;
const USUAL_TRIPS: usize = 128;

/// The sum of what the instructions cost, each as often as the loops around it go round.
pub fn estimate_work(function: &Function, cost: impl Fn(Block, &InstData) -> u32) -> f64 {
    let mut runs = SecondaryMap::<Block, f64>::with_default(1.0);
    if let Some(loops) = Loops::new(function) {
        for (header, blocks) in loops.blocks.iter().filter(|(_, it)| !it.is_empty()) {
            let trips = count_trips(function, &loops, header, COUNTED_TRIPS);
            let trips = trips.map_or(USUAL_TRIPS, |again| again + 1) as f64;
            blocks.iter().for_each(|&block| runs[block] *= trips);
        }
    }
    let blocks = function.blocks.iter().map(|(block, data)| {
        let costs = data
            .insts
            .iter()
            .map(|&inst| cost(block, &function.insts[inst]));
        runs[block] * f64::from(costs.sum::<u32>())
    });
    blocks.sum()
}
