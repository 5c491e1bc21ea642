//! Makes barriers count who has arrived, for a driver whose own also count where they are skipped.
//!
//! Such a driver's barrier is no more than a switch to the group's next sub-group, so one too many
//! does no harm to a loop that waits for the count.

use clinker_ir::support::{ARRIVE, ENROL, RETIRE};
use clinker_ir::{Builder, Function, Op, Terminator, Type, Values};

use super::Job;
use crate::inline::inline;
use crate::rewrite::{join_exits, prepend, rewrite};

pub fn count_arrivals(function: &mut Function, job: Job) {
    let [enrol, arrive, retire] = [ENROL, ARRIVE, RETIRE].map(job.support);
    let counts = prepend(function, Function::ENTRY, |builder| {
        builder.push(Op::BarrierCounts, &[], [Type::Ptr])[0]
    });
    rewrite(function, |builder, _, inst| match inst.op {
        Op::Barrier => Some(inline(
            builder,
            &arrive,
            &[counts, inst.operands[0], inst.operands[1]],
        )),
        Op::BarrierCounts => {
            let counts = builder.push_like(inst, &[]);
            inline(builder, &enrol, &counts);
            Some(counts)
        }
        _ => None,
    });
    let exit = join_exits(function);
    let counts = function.resolve(counts);
    let mut builder = Builder::at(function, exit);
    inline(&mut builder, &retire, &[counts]);
    builder.terminate(Terminator::Return(Values::new()));
}
