//! Records copies and fills between blocks, images and small amounts of host memory.

use std::sync::Arc;

use super::hazards::Stage;
use super::mover::{Cargo, REACH};
use super::{Epilogue, Recorder};
use crate::Result;
use crate::geometry::{Extent, Layout, Origin, copy_on_host};
use crate::vulkan::{Block, CommandBuffer, Image};

/// The most that is written from the command buffer itself, which saves a trip to host memory.
const INLINE_BYTES: usize = 4 << 10;

/// What a kernel moves over the bus in the time that the copy engine needs to take over from it.
const TAKE_OVER_BYTES: usize = 4 << 10;

/// The most temporary memory that one step of a copy or fill takes.
const TEMPORARY_BYTES: usize = 16 << 20;

/// One end of a transfer, on one device.
#[derive(Clone)]
pub(crate) enum Side {
    /// Host memory that the device cannot reach, which is valid until the command completes.
    Host(Layout),
    Block(Arc<Block>, Layout),
    Image(Arc<Image>, Origin),
}

impl Side {
    pub fn packed(block: Arc<Block>, offset: usize, extent: Extent) -> Self {
        Self::Block(block, Layout::packed(offset, extent))
    }

    /// The side of a part of the region.
    pub fn at(&self, origin: Origin) -> Self {
        match self {
            Self::Host(layout) => Self::Host(layout.at(origin)),
            Self::Block(block, layout) => Self::Block(block.clone(), layout.at(origin)),
            Self::Image(image, start) => {
                let start = [0, 1, 2].map(|axis| start[axis] + origin[axis]);
                Self::Image(image.clone(), start)
            }
        }
    }

    /// Where the host sees the region, if it does.
    pub fn on_host(&self) -> Option<Layout> {
        match self {
            Self::Host(layout) => Some(*layout),
            Self::Block(block, layout) => Some(layout.at([block.mapping?, 0, 0])),
            Self::Image(..) => None,
        }
    }

    /// Where the host can write the region, if it can. Reading there may be very slow.
    pub fn writable_on_host(&self) -> Option<Layout> {
        match self {
            Self::Block(block, layout) => Some(layout.at([block.mapping.or(block.window)?, 0, 0])),
            _ => self.on_host(),
        }
    }
}

impl Recorder {
    /// Declares that the next command uses a region.
    pub fn declare(&mut self, side: &Side, extent: Extent, writes: bool) {
        match side {
            Side::Host(_) => {}
            Side::Block(block, layout) => self.declare_block(block, layout.span(extent), writes),
            Side::Image(image, _) => self.declare_image(image, writes),
        }
    }

    fn order_copy(&mut self, source: &Side, target: &Side, extent: Extent) {
        self.declare(source, extent, false);
        self.declare(target, extent, true);
        self.order(Stage::Transfer);
    }

    /// Copies a region. A host source is read now, and a host target is written in an epilogue.
    pub fn copy(&mut self, source: &Side, target: &Side, extent: Extent) -> Result<()> {
        match (source, target) {
            (Side::Host(host), _) => return self.upload(*host, target, extent),
            (_, Side::Host(host)) => return self.download(source, *host, extent),
            (Side::Block(from, from_layout), Side::Block(to, to_layout)) => {
                if Arc::ptr_eq(from, to) && from_layout == to_layout {
                    // Still ordered, since this is how a buffer is read into its own host pointer.
                    self.declare(target, extent, true);
                    self.order(Stage::Transfer);
                    return Ok(());
                }
                let widest = from_layout
                    .span(extent)
                    .len()
                    .max(to_layout.span(extent).len());
                let crosses_bus = from.mapping.is_some() || to.mapping.is_some();
                // The copy engine is best on the bus, unless it would first have to take over.
                let follows_kernel = widest <= TAKE_OVER_BYTES && self.hazards.are_all_kernels();
                let suits = widest > extent.bytes() || !crosses_bus || follows_kernel;
                if let Some(mover) = self.mover.filter(|_| suits) {
                    if widest > REACH {
                        return self.copy_in_halves(source, target, extent);
                    }
                    let cargo = Cargo::Bytes(from, *from_layout);
                    return mover.record(self, &cargo, (to, *to_layout), extent);
                }
                self.order_copy(source, target, extent);
                (self.commands).copy((from, *from_layout), (to, *to_layout), extent);
            }
            (Side::Block(block, layout), Side::Image(image, origin))
                if CommandBuffer::suits_image(block, *layout, image) =>
            {
                self.order_copy(source, target, extent);
                (self.commands).copy_to_image((block, *layout), (image, *origin), extent);
            }
            (Side::Image(image, origin), Side::Block(block, layout))
                if CommandBuffer::suits_image(block, *layout, image) =>
            {
                self.order_copy(source, target, extent);
                (self.commands).copy_to_block((image, *origin), (block, *layout), extent);
            }
            (Side::Image(from, from_origin), Side::Image(to, to_origin))
                if from.kind == to.kind =>
            {
                self.order_copy(source, target, extent);
                (self.commands).copy_images((from, *from_origin), (to, *to_origin), extent);
            }
            _ => return self.copy_through_temporary(source, target, extent),
        }
        Ok(())
    }

    /// Brings a region nearer to the mover's reach.
    fn copy_in_halves(&mut self, source: &Side, target: &Side, all: Extent) -> Result<()> {
        let (mut origin, mut first) = ([0; 3], [all.width, all.height, all.depth]);
        let mut second = first;
        let axis = first.iter().rposition(|&size| size > 1).unwrap_or(0);
        // Cutting a row at a power of two keeps it aligned.
        origin[axis] = first[axis].next_power_of_two() / 2;
        (first[axis], second[axis]) = (origin[axis], second[axis] - origin[axis]);
        self.copy(source, target, first.into())?;
        self.copy(&source.at(origin), &target.at(origin), second.into())
    }

    /// Makes the copies that Vulkan forbids out of two that it allows.
    fn copy_through_temporary(&mut self, source: &Side, target: &Side, all: Extent) -> Result<()> {
        let block = self.temporary(all.bytes().min(TEMPORARY_BYTES))?;
        for (origin, piece) in all.pieces(TEMPORARY_BYTES) {
            let middle = Side::packed(block.clone(), 0, piece);
            self.copy(&source.at(origin), &middle, piece)?;
            self.copy(&middle, &target.at(origin), piece)?;
        }
        Ok(())
    }

    fn upload(&mut self, host: Layout, target: &Side, extent: Extent) -> Result<()> {
        let size = extent.bytes();
        if let Side::Block(block, layout) = target
            && extent == Extent::linear(size)
            && size <= INLINE_BYTES
            && CommandBuffer::is_word_range(block, layout.start, size)
        {
            self.declare(target, extent, true);
            self.order(Stage::Transfer);
            // SAFETY: a host side is valid until its command completes.
            let bytes = unsafe { std::slice::from_raw_parts(host.start as *const u8, size) };
            self.commands.update(block, layout.start, bytes);
            return Ok(());
        }
        let (block, offset) = self.stage(size)?;
        let staged = Layout::packed(block.host_address() + offset, extent);
        // SAFETY: a host side is valid until its command completes, and the staging is ours.
        unsafe { copy_on_host(host, staged, extent) };
        self.copy(&Side::packed(block, offset, extent), target, extent)
    }

    fn download(&mut self, source: &Side, target: Layout, extent: Extent) -> Result<()> {
        let (block, offset) = self.stage(extent.bytes())?;
        let staged = Layout::packed(block.host_address() + offset, extent);
        self.copy(source, &Side::packed(block, offset, extent), extent)?;
        self.epilogues.push(Epilogue::Download {
            staged,
            target,
            extent,
        });
        Ok(())
    }

    /// Fills a region of device memory with a pattern whose size is a power of two.
    pub fn fill(&mut self, target: &Side, extent: Extent, pattern: &[u8]) -> Result<()> {
        if let Side::Block(block, layout) = target
            && extent == Extent::linear(extent.bytes())
        {
            return self.fill_range(block, layout.start, extent.width, pattern);
        }
        let size = extent.bytes().min(TEMPORARY_BYTES);
        let block = self.temporary(size)?;
        self.fill_range(&block, 0, size, pattern)?;
        for (origin, piece) in extent.pieces(TEMPORARY_BYTES) {
            let source = Side::packed(block.clone(), 0, piece);
            self.copy(&source, &target.at(origin), piece)?;
        }
        Ok(())
    }

    fn fill_range(
        &mut self,
        block: &Arc<Block>,
        start: usize,
        size: usize,
        pattern: &[u8],
    ) -> Result<()> {
        if let Some(mover) = self.mover
            && pattern.len() <= 16
            && CommandBuffer::is_word_range(block, start, size)
        {
            let cargo = Cargo::Pattern(std::array::from_fn(|index| pattern[index % pattern.len()]));
            return Extent::linear(size)
                .pieces(REACH)
                .try_for_each(|([offset, ..], piece)| {
                    mover.record(
                        self,
                        &cargo,
                        (block, Layout::packed(start + offset, piece)),
                        piece,
                    )
                });
        }
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let repeats_word = pattern.chunks(4).all(|chunk| word.starts_with(chunk));
        let words = size & !3;
        let mut filled = 0;
        if repeats_word && words > 0 && CommandBuffer::is_word_range(block, start, words) {
            self.declare_block(block, start..start + words, true);
            self.order(Stage::Transfer);
            (self.commands).fill(block, start, words, u32::from_ne_bytes(word));
            filled = words;
        }
        if filled < size {
            let seed = (size - filled).min(INLINE_BYTES * 4);
            let bytes = pattern.repeat(seed.div_ceil(pattern.len()));
            let extent = Extent::linear(seed);
            let source = Side::Host(Layout::packed(bytes.as_ptr() as usize, extent));
            let target = Side::packed(block.clone(), start + filled, extent);
            self.copy(&source, &target, extent)?;
            filled += seed;
        }
        // What is filled so far doubles with each copy.
        while filled < size {
            let extent = Extent::linear(filled.min(size - filled));
            let source = Side::packed(block.clone(), start, extent);
            self.copy(&source, &source.at([filled, 0, 0]), extent)?;
            filled += extent.width;
        }
        Ok(())
    }
}
