//! Transfers that the host carries out while its caller waits.
//!
//! One thread cannot copy as fast as the bus, so several take pieces in turn. Each has two staging
//! blocks, and copies one on the host while the device copies the other.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Engine;
use crate::geometry::{Extent, Layout, Origin, copy_on_host};
use crate::stream::{Recorder, Side, Ticket, Weight};
use crate::vulkan::{Block, Placement};
use crate::worker::{COPIERS, PROCESSORS};
use crate::{Result, trace};

/// Transfers up to this size are staged inside a batch instead.
pub(crate) const STAGED_BYTES: usize = 256 << 10;

/// The largest piece that stays in the processor's cache.
const PIECE_BYTES: usize = 2 << 20;

/// The work that makes waking another thread worth its delay.
const BYTES_PER_THREAD: usize = 1 << 20;

type Piece = (Origin, Extent);

/// Hands out the next piece of a region.
type Pieces<'a> = &'a (dyn Fn() -> Option<Piece> + Sync);

/// Runs `work` on as many threads as the region deserves, this one included. It gets the pieces
/// and their greatest size.
fn share(
    extent: Extent,
    most_bytes: usize,
    work: impl Fn(Pieces<'_>, usize) -> Result<()> + Sync,
) -> Result<()> {
    let threads = (extent.bytes() / BYTES_PER_THREAD).clamp(1, (*PROCESSORS).min(8));
    let piece_bytes = (extent.bytes() / (4 * threads)).next_power_of_two();
    let piece_bytes = piece_bytes.clamp(STAGED_BYTES, most_bytes);
    let pieces = Mutex::new(extent.pieces(piece_bytes));
    let work = || work(&|| pieces.lock().next(), piece_bytes);
    if threads == 1 {
        return work();
    }
    let mut results = vec![Ok(()); threads - 1];
    let own = COPIERS.in_place_scope(|scope| {
        for result in &mut results {
            scope.spawn(|_| *result = work());
        }
        work()
    });
    results.into_iter().fold(own, Result::and)
}

/// A staging block, and the piece that the device is copying to or from it.
#[derive(Default)]
struct Slot {
    block: Option<Arc<Block>>,
    pending: Option<(Piece, Ticket)>,
}

impl Engine {
    /// Gives new memory its first contents. The source is not needed afterwards.
    pub fn initialize(&self, source: Layout, target: &Side, extent: Extent) -> Result<()> {
        let source = Side::Host(source);
        if self.write_at_once(&source, target, extent) {
            return Ok(());
        }
        if extent.bytes() <= STAGED_BYTES {
            let ticket = (self.stream).record(Weight::Light, |recorder, _| {
                recorder.copy(&source, target, extent)
            })?;
            self.stream.keep_up(ticket);
            return Ok(());
        }
        self.transfer(&source, target, extent)
    }

    fn side_conflict(&self, side: &Side, writes: bool) -> Ticket {
        match side {
            Side::Host(_) => 0,
            Side::Block(block, _) => self.conflict(&block.usage, writes),
            Side::Image(image, _) => self.conflict(&image.usage, writes),
        }
    }

    /// Whether the host can make a small write right now, since no command uses the target.
    pub fn can_write_at_once(&self, target: &Side, extent: Extent) -> bool {
        extent.bytes() <= BYTES_PER_THREAD
            && target.writable_on_host().is_some()
            && self.stream.is_retired(self.side_conflict(target, true))
    }

    /// Makes such a write, and tells whether it was one.
    pub fn write_at_once(&self, source: &Side, target: &Side, extent: Extent) -> bool {
        let sides = source.on_host().zip(target.writable_on_host());
        let Some((from, to)) = sides.filter(|_| self.can_write_at_once(target, extent)) else {
            return false;
        };
        // SAFETY: the source is valid until the command completes, and the target is idle.
        unsafe { copy_on_host(from, to, extent) };
        // Writes through a window are buffered, and another thread may be the one that submits.
        std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        true
    }

    /// Copies a region that the host sees at least one side of.
    pub fn transfer(&self, source: &Side, target: &Side, extent: Extent) -> Result<()> {
        let conflict = self.side_conflict(source, false);
        (self.stream).wait(conflict.max(self.side_conflict(target, true)))?;
        let _span = trace::span("transfer", "transfer");
        if target.on_host().is_none() && self.write_at_once(source, target, extent) {
            return Ok(());
        }
        let staged = matches!(source, Side::Host(_)) || matches!(target, Side::Host(_));
        // The C library writes a long copy past the cache. That gains unless the target starts a
        // little further into its page than the source, as memory from `malloc` does.
        let most_direct = match target {
            Side::Host(_) => PIECE_BYTES,
            _ => usize::MAX,
        };
        match (source.on_host(), target.on_host()) {
            (Some(source), Some(target)) => share(extent, most_direct, |pieces, _| {
                while let Some((origin, piece)) = pieces() {
                    // SAFETY: both sides are valid until the command completes, and are idle.
                    unsafe { copy_on_host(source.at(origin), target.at(origin), piece) };
                }
                Ok(())
            }),
            (Some(_), None) | (None, Some(_)) if !staged => {
                let copy = |recorder: &mut Recorder, _| recorder.copy(source, target, extent);
                self.transfers
                    .wait(self.transfers.record(Weight::Light, copy)?)
            }
            (Some(host), None) => share(extent, PIECE_BYTES, |pieces, size| {
                self.relay(pieces, size, host, target, Direction::ToDevice)
            }),
            (None, Some(host)) => share(extent, PIECE_BYTES, |pieces, size| {
                self.relay(pieces, size, host, source, Direction::ToHost)
            }),
            (None, None) => unreachable!("copies within a device are recorded"),
        }
    }

    /// One thread's share of a transfer between the host and the device.
    fn relay(
        &self,
        pieces: Pieces<'_>,
        piece_bytes: usize,
        host: Layout,
        device: &Side,
        direction: Direction,
    ) -> Result<()> {
        let copy_staged = |block: &Block, (origin, piece): Piece| {
            let staged = Layout::packed(block.host_address(), piece);
            let (source, target) = direction.order(host.at(origin), staged);
            // SAFETY: the host side is valid until the command completes, and the block is idle.
            unsafe { copy_on_host(source, target, piece) };
        };
        let drain = |slot: &mut Slot| -> Result<()> {
            if let (Some((piece, ticket)), Some(block)) = (slot.pending.take(), &slot.block) {
                self.transfers.wait(ticket)?;
                if direction == Direction::ToHost {
                    copy_staged(block, piece);
                }
            }
            Ok(())
        };
        let start = |slot: &mut Slot, (origin, piece): Piece| -> Result<()> {
            let block = match &mut slot.block {
                Some(block) => block,
                none => none.insert(Block::idle(self.vulkan, Placement::Host, piece_bytes)?.into()),
            };
            if direction == Direction::ToDevice {
                copy_staged(block, (origin, piece));
            }
            let staged = Side::packed(block.clone(), 0, piece);
            let (source, target) = direction.order(staged, device.at(origin));
            let ticket = (self.transfers).record(Weight::Light, |recorder, _| {
                recorder.copy(&source, &target, piece)
            })?;
            self.transfers.flush(ticket);
            slot.pending = Some(((origin, piece), ticket));
            Ok(())
        };

        let (mut older, mut newer) = (Slot::default(), Slot::default());
        let mut result = Ok(());
        while let Some(piece) = result.as_ref().ok().and_then(|()| pieces()) {
            result = drain(&mut older).and_then(|()| start(&mut older, piece));
            std::mem::swap(&mut older, &mut newer);
        }
        result.and(drain(&mut older)).and(drain(&mut newer))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    ToDevice,
    ToHost,
}

impl Direction {
    /// Gives the source and the target, from the side nearer the host and that nearer the device.
    fn order<T>(self, near_host: T, near_device: T) -> (T, T) {
        match self {
            Self::ToDevice => (near_host, near_device),
            Self::ToHost => (near_device, near_host),
        }
    }
}
