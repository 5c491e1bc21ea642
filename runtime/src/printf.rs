//! The host's side of `printf`: a buffer for each launch, which is rendered when the launch ends.

use std::sync::Arc;

use clinker_compiler::builtins::printf;

use crate::program::Data;
use crate::stream::{Epilogue, Recorder};
use crate::{Context, Limits, Result, system};

/// Applications take a buffer's size for that of the text, and short texts have longer records.
const RECORD_OVERHEAD: usize = 4;
const LEAST_BYTES: usize = 4 << 10;

/// The records of one launch, in its batch's staging memory.
pub(crate) struct Output {
    buffer: usize,
    size: usize,
    /// Where the format strings are.
    data: Option<Arc<Data>>,
    context: Arc<Context>,
}

impl Output {
    /// Stages an empty buffer and has it printed afterwards. Gives its device address.
    pub fn stage(
        recorder: &mut Recorder,
        context: &Arc<Context>,
        data: Option<Arc<Data>>,
    ) -> Result<u64> {
        let chosen = context.options.printf_buffer_bytes;
        let size = chosen.map_or(Limits::PRINTF_BUFFER_BYTES, |size| size as usize);
        let size = size
            .saturating_mul(RECORD_OVERHEAD)
            .clamp(LEAST_BYTES, i32::MAX as usize);
        let (block, offset) = recorder.stage(size)?;
        recorder.declare_block(&block, offset..offset + size, true);
        let buffer = block.host_address() + offset;
        // SAFETY: the staged range is mapped, long enough, and no one else's.
        unsafe { (buffer as *mut [u8; printf::HEADER_BYTES]).write(printf::header(size as u32)) };
        recorder.epilogues.push(Epilogue::Print(Self {
            buffer,
            size,
            data,
            context: context.clone(),
        }));
        Ok(block.address + offset as u64)
    }

    pub fn print(&self) {
        // SAFETY: the batch still holds its staging, and the device has finished with it.
        let records = unsafe { std::slice::from_raw_parts(self.buffer as *const u8, self.size) };
        let data = printf::ProgramData {
            bytes: self.data.as_ref().map_or(&[], |data| &data.contents),
            address: self.data.as_ref().map_or(0, |data| data.address),
        };
        let text = printf::render(records, data);
        let word = |at: usize| records[at..].first_chunk().copied().map(u32::from_le_bytes);
        let complete = word(0) <= word(4);
        if text.is_empty() && complete {
            return;
        }
        match self.context.options.printf_callback.clone() {
            Some(callback) => {
                (self.context.callbacks).post(Box::new(move || callback(&text, complete)));
            }
            None => system::write_to_standard_output(&text),
        }
    }
}
