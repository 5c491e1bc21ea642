//! Writes commands into one Vulkan command buffer, with the barriers and staging that they need.

use std::ops::Range;
use std::sync::Arc;

use super::hazards::{Access, Hazards, Stage};
use super::{Epilogue, Meter, Mover, Ticket};
use crate::Result;
use crate::vulkan::{Barrier, Block, CommandBuffer, Device, Image, Level, Placement};

/// The size of the blocks that small pieces of staging memory are cut from.
const STAGING_BLOCK: usize = 64 << 10;

pub(crate) struct Recorder {
    pub device: &'static Device,
    pub commands: CommandBuffer,
    pub(super) mover: Option<&'static Mover>,
    /// The ticket that blocks and images are stamped with, or zero where they are not.
    pub(super) ticket: Ticket,
    pub(super) hazards: Hazards,
    /// The accesses of the command that is about to be recorded.
    declared: Vec<Access>,
    /// What the host does once the device has finished.
    pub epilogues: Vec<Epilogue>,
    pub(super) meters: Vec<Arc<Meter>>,
    /// The block that staging memory is being cut from, and how much is gone.
    staging: Option<(Arc<Block>, usize)>,
    /// Blocks that must outlive the commands.
    kept: Vec<Arc<Block>>,
    pub(super) staged_bytes: usize,
    pub(super) writes_host_memory: bool,
    pub(super) touches_anything: bool,
}

impl Recorder {
    pub fn new(
        device: &'static Device,
        mover: Option<&'static Mover>,
        level: Level,
    ) -> Result<Self> {
        Ok(Self {
            device,
            commands: CommandBuffer::new(device, level)?,
            mover,
            ticket: 0,
            hazards: Hazards::default(),
            declared: Vec::new(),
            epilogues: Vec::new(),
            meters: Vec::new(),
            staging: None,
            kept: Vec::new(),
            staged_bytes: 0,
            writes_host_memory: false,
            touches_anything: false,
        })
    }

    /// Lets go of what finished commands needed.
    pub(super) fn release(&mut self) {
        self.kept.clear();
        self.meters.clear();
        if let Some((_, used)) = &mut self.staging {
            *used = 0;
        }
        self.staged_bytes = 0;
        self.writes_host_memory = false;
        self.touches_anything = false;
    }

    /// Declares that the next command uses a range of a block.
    pub fn declare_block(&mut self, block: &Block, bytes: Range<usize>, writes: bool) {
        if self.ticket != 0 && block.is_on(self.device) {
            block.usage.stamp(self.ticket, writes);
        }
        // Nobody can tell later that a window was written, unless its block is stamped.
        let is_seen = block.mapping.is_some() || block.window.is_some() && self.ticket == 0;
        self.writes_host_memory |= writes && is_seen;
        // Narrow stores may be emulated on whole words.
        let start = (block.address + bytes.start as u64) & !3;
        let end = (block.address + bytes.end as u64).next_multiple_of(4);
        self.declared.push(Access::addresses(start..end, writes));
    }

    pub fn declare_image(&mut self, image: &Image, writes: bool) {
        if self.ticket != 0 {
            image.usage.stamp(self.ticket, writes);
        }
        self.declared.push(Access::image(image.identity(), writes));
    }

    /// Declares that the next command may use any memory at all.
    pub fn declare_anything(&mut self, writes: bool) {
        self.touches_anything = true;
        self.writes_host_memory |= writes;
        self.declared.push(Access::anything(writes));
    }

    /// Makes the next command wait for those that conflict with what it has declared.
    pub fn order(&mut self, stage: Stage) {
        if let Some(barrier) = self.hazards.admit(stage, &self.declared) {
            self.commands.barrier(barrier);
        }
        self.declared.clear();
    }

    /// Gives a meter a share of the time that these commands take, if they are run only once.
    pub fn charge(&mut self, meter: &Arc<Meter>) {
        if self.ticket != 0 {
            self.meters.push(meter.clone());
        }
    }

    /// Makes everything after this point wait for everything before it.
    pub fn full_barrier(&mut self) {
        self.commands.barrier(Barrier::Full);
        self.hazards.clear();
    }

    /// Runs finished commands of [`Level::Replay`], apart from everything else.
    pub fn replay(&mut self, replay: &CommandBuffer) {
        self.full_barrier();
        self.commands.execute(replay);
        self.full_barrier();
        self.touches_anything = true;
        self.writes_host_memory = true;
    }

    /// Host memory for the commands, which the host may write now and read in an epilogue.
    /// Gives a block and an offset in it, aligned for any type.
    pub fn stage(&mut self, size: usize) -> Result<(Arc<Block>, usize)> {
        let size = size.next_multiple_of(128);
        self.staged_bytes += size;
        if size > STAGING_BLOCK / 2 {
            let block = Arc::new(Block::idle(self.device, Placement::Host, size)?);
            self.kept.push(block.clone());
            return Ok((block, 0));
        }
        let (block, used) = match &mut self.staging {
            Some((block, used)) if *used + size <= STAGING_BLOCK => (block, used),
            full => {
                let fresh = Block::idle(self.device, Placement::Host, STAGING_BLOCK)?;
                self.kept.extend(full.take().map(|(block, _)| block));
                let (block, used) = full.insert((Arc::new(fresh), 0));
                (block, used)
            }
        };
        *used += size;
        Ok((block.clone(), *used - size))
    }

    /// Stages a copy of some bytes.
    pub fn stage_bytes(&mut self, bytes: &[u8]) -> Result<(Arc<Block>, usize)> {
        let (block, offset) = self.stage(bytes.len())?;
        let target = (block.host_address() + offset) as *mut u8;
        // SAFETY: the staged range is mapped, long enough, and no one else's.
        unsafe { target.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok((block, offset))
    }

    /// Device memory for the next few commands.
    pub fn temporary(&mut self, size: usize) -> Result<Arc<Block>> {
        if self.ticket != 0 {
            return Ok(Arc::new(Block::new(self.device, Placement::Device, size)?));
        }
        // These commands are not ordered with the block's other owners.
        let block = Arc::new(Block::idle(self.device, Placement::Device, size)?);
        self.kept.push(block.clone());
        Ok(block)
    }
}
