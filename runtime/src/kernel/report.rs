//! What a kernel tells the host about its own failure, in staging memory that starts as zeros.

use std::sync::Arc;

use clinker_compiler::FAULT_REPORT_BYTES;
use opencl_sys::CL_OUT_OF_RESOURCES;

use super::Entry;
use crate::stream::{Epilogue, Recorder};
use crate::{Queue, Result, error};

#[derive(Clone, Copy)]
pub(super) enum Subject {
    /// Whether the driver has cut a loop short.
    Loops,
    /// The first bad access of checked code.
    Accesses,
}

pub(crate) struct Report {
    subject: Subject,
    address: usize,
    entry: Entry,
    queue: Arc<Queue>,
}

impl Report {
    /// Stages an empty report and has it read afterwards. Gives its device address.
    pub(super) fn stage(
        subject: Subject,
        entry: &Entry,
        queue: &Arc<Queue>,
        recorder: &mut Recorder,
    ) -> Result<u64> {
        let (block, offset) = recorder.stage_bytes(&[0; FAULT_REPORT_BYTES])?;
        recorder.declare_block(&block, offset..offset + FAULT_REPORT_BYTES, true);
        recorder.epilogues.push(Epilogue::Inspect(Self {
            subject,
            address: block.host_address() + offset,
            entry: entry.clone(),
            queue: queue.clone(),
        }));
        Ok(block.address + offset as u64)
    }

    /// Fails the command if the kernel has reported anything.
    pub fn inspect(&self) {
        // SAFETY: the batch still holds its staging, and the device has finished with it.
        let bytes = unsafe { &*(self.address as *const [u8; FAULT_REPORT_BYTES]) };
        let Entry { executable, index } = &self.entry;
        let sentence = match self.subject {
            Subject::Accesses => executable.compiled.describe_fault(*index, bytes),
            Subject::Loops => (bytes[0] != 0).then(|| {
                format!(
                    "the Vulkan driver ended a loop of kernel {} early, as lavapipe before \
                     Mesa 25 does after 65,535 iterations",
                    self.entry.signature().name
                )
            }),
        };
        if let Some(sentence) = sentence {
            if matches!(self.subject, Subject::Accesses) {
                crate::log::always(format_args!("{sentence}"));
            }
            self.queue.raise(error!(CL_OUT_OF_RESOURCES, "{sentence}"));
        }
    }
}
