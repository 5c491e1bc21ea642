//! What the host does for a batch once the device has finished it, in the order of recording.

use std::sync::Arc;

use crate::geometry::{Extent, Layout, copy_on_host};
use crate::kernel::Report;
use crate::printf::Output;
use crate::{Error, Event};

pub(crate) enum Epilogue {
    /// Moves staged bytes to the application's memory.
    Download {
        staged: Layout,
        target: Layout,
        extent: Extent,
    },
    Print(Output),
    Inspect(Report),
    /// Ends a command. The indices are those of its first and last timestamps.
    Complete {
        event: Arc<Event>,
        timestamps: Option<(usize, usize)>,
    },
    /// Keeps something alive for as long as the device needs it.
    Keep(Arc<dyn Send + Sync>),
}

/// How a batch went.
pub(super) struct Outcome<'a> {
    /// The error that lost the device, in which case nothing ran.
    pub loss: Option<&'a Error>,
    /// When the batch was submitted, and when it was seen to be done.
    pub bounds: (u64, u64),
    /// The batch's timestamps, on the host's clock.
    pub timestamps: &'a [u64],
}

/// Runs a batch's epilogues. None of them calls the application.
pub(super) fn run(epilogues: &[Epilogue], outcome: &Outcome<'_>) {
    for epilogue in epilogues {
        match epilogue {
            Epilogue::Complete { event, timestamps } => match outcome.loss {
                Some(loss) => event.fail(loss.code),
                None => {
                    let times = outcome.timestamps;
                    let read = |(start, end)| Some((*times.get(start)?, *times.get(end)?));
                    event.complete(timestamps.and_then(read).unwrap_or(outcome.bounds));
                }
            },
            Epilogue::Keep(_kept) => {}
            _ if outcome.loss.is_some() => {}
            Epilogue::Download {
                staged,
                target,
                extent,
            } => {
                // SAFETY: the batch still holds its staging, and the command is not complete yet.
                unsafe { copy_on_host(*staged, *target, *extent) };
            }
            Epilogue::Print(output) => output.print(),
            Epilogue::Inspect(report) => report.inspect(),
        }
    }
}
