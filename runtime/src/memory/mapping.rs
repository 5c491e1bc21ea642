//! Maps and unmaps.
//!
//! Where the host sees the device's memory, a mapping is that memory. Otherwise it is a copy, in
//! the application's own memory or in a pinned block, and map and unmap are transfers.

use std::sync::Arc;

use opencl_sys::*;

use super::{HostAccess, Memory};
use crate::command::Location;
use crate::engine::Engine;
use crate::geometry::{Extent, Layout};
use crate::vulkan::{Block, Placement};
use crate::{Command, Event, Place, Queue, Request, Result, ensure, error};

/// What the application may do with a mapping.
#[derive(Clone, Copy)]
pub struct MapAccess(cl_map_flags);

impl MapAccess {
    pub fn new(flags: cl_map_flags) -> Result<Self> {
        let both = CL_MAP_READ | CL_MAP_WRITE;
        let valid = flags & !both == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
        ensure!(valid, CL_INVALID_VALUE, "{flags:#x} are no valid map flags");
        Ok(Self(flags))
    }

    /// Whether the mapping starts with the object's contents.
    fn fetches(self) -> bool {
        self.0 != CL_MAP_WRITE_INVALIDATE_REGION
    }

    /// Without any flag, the safe guess is that it does.
    fn writes(self) -> bool {
        self.0 != CL_MAP_READ
    }
}

/// A region that is mapped.
#[derive(Clone)]
pub struct Mapping {
    /// Where the application finds it.
    pub layout: Layout,
    pub(super) extent: Extent,
    access: MapAccess,
    /// The region, without a reference to its object.
    region: Region,
    /// The copy that the application works on, unless it has the memory itself.
    copy: Option<Place>,
}

#[derive(Clone, Copy)]
enum Region {
    Bytes(Layout),
    Pixels([usize; 3]),
}

impl Mapping {
    /// A mapping of a block's bytes at `address`, in pages apart from the block's own.
    pub(super) fn apart(address: usize, offset: usize, size: usize, access: MapAccess) -> Self {
        let extent = Extent::linear(size);
        let layout = Layout::packed(address, extent);
        Self {
            layout,
            extent,
            access,
            region: Region::Bytes(Layout::packed(offset, extent)),
            copy: Some(Place(Location::Host(layout))),
        }
    }

    /// The offset of the first byte, if the region is in linear memory.
    pub(super) fn bytes(&self) -> Option<Layout> {
        match self.region {
            Region::Bytes(layout) => Some(layout),
            Region::Pixels(_) => None,
        }
    }

    /// The command that makes the mapping of `region` valid, unless it is the memory itself.
    pub(super) fn fetch(&self, region: Place) -> Option<Command> {
        let copy = self.copy.clone()?;
        Some(match self.access.fetches() {
            true => self.transfer(region, copy),
            false => Command::Nothing,
        })
    }

    /// The command that ends the mapping of `region`.
    pub(super) fn store(&self, region: Place) -> Command {
        match self.copy.clone().filter(|_| self.access.writes()) {
            Some(copy) => self.transfer(copy, region),
            None => region
                .memory()
                .cloned()
                .map_or(Command::Nothing, Command::Hold),
        }
    }

    fn transfer(&self, source: Place, target: Place) -> Command {
        Command::Copy {
            source,
            target,
            extent: self.extent,
        }
    }
}

impl Memory {
    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }

    /// Takes the application's last reference. Some applications unmap just after that and others
    /// never, so a mapped object stays until its unmap or [`crate::Context::free_abandoned`].
    pub fn abandon(self: Arc<Self>) {
        if self.map_count() > 0 {
            self.context.abandoned.lock().push(self.clone());
        }
    }

    /// Maps a region of this object. Gives where it will be, and the command's event.
    pub fn map(
        self: &Arc<Self>,
        queue: &Arc<Queue>,
        (place, extent): (Place, Extent),
        access: MapAccess,
        request: Request<'_>,
    ) -> Result<(Layout, Option<Arc<Event>>)> {
        if access.0 & CL_MAP_READ != 0 {
            self.flags.check_host_access(HostAccess::Read)?;
        }
        if access.0 & !CL_MAP_READ != 0 {
            self.flags.check_host_access(HostAccess::Write)?;
        }
        let region = match place.0 {
            Location::Buffer(_, layout) => Region::Bytes(layout),
            Location::Image(_, origin) => Region::Pixels(origin),
            _ => unreachable!("the region is this object's"),
        };
        let (layout, copy) = self.choose_mapping(queue, region, extent)?;
        let mapping = Mapping {
            layout,
            extent,
            access,
            region,
            copy,
        };
        let command = mapping.fetch(place).unwrap_or_else(|| Command::Expose {
            memory: self.clone(),
            writes: access.writes(),
        });
        let event = queue.enqueue(&command, request)?;
        self.mappings.lock().push(mapping);
        Ok((layout, event))
    }

    fn choose_mapping(
        &self,
        queue: &Queue,
        region: Region,
        extent: Extent,
    ) -> Result<(Layout, Option<Place>)> {
        let engine = queue.engine;
        let relative = match region {
            Region::Bytes(layout) => layout,
            Region::Pixels(origin) => self.image_shape()?.own_layout(0)?.at(origin),
        };
        if matches!(region, Region::Bytes(_)) && self.context.engines.len() == 1 {
            let (block, offset) = self.block(engine)?;
            let start = block.mapping.map(|base| base + offset);
            if let Some(start) =
                start.filter(|&it| self.host_pointer == 0 || self.host_pointer == it)
            {
                engine.pinned.insert(block);
                return Ok((relative.at([start, 0, 0]), None));
            }
        }
        if self.host_pointer != 0 {
            let layout = relative.at([self.host_pointer, 0, 0]);
            return Ok((layout, Some(Place(Location::Host(layout)))));
        }
        let block = self.pinned_block(engine, extent.bytes())?;
        let layout = Layout::packed(block.host_address(), extent);
        let copy = Location::Block(block, Layout::packed(0, extent));
        Ok((layout, Some(Place(copy))))
    }

    /// Idle host memory for the copy behind a mapping.
    fn pinned_block(&self, engine: &Engine, size: usize) -> Result<Arc<Block>> {
        let mut kept = self.pinned_copy.lock();
        let suits = |block: &&Arc<Block>| {
            Arc::strong_count(block) == 1
                && block.size >= size
                && block.is_on(engine.vulkan)
                && engine.stream.is_retired(block.usage.conflict(true))
        };
        if let Some(block) = kept.as_ref().filter(suits) {
            return Ok(block.clone());
        }
        *kept = None;
        let block = engine.allocate(|| Block::idle(engine.vulkan, Placement::Host, size));
        let block = Arc::new(block.map_err(|it| it.with_code(CL_MAP_FAILURE))?);
        engine.pinned.insert(&block);
        *kept = (!block.returns_to_pool()).then(|| block.clone());
        Ok(block)
    }

    /// Ends the mapping at `address`.
    pub fn unmap(
        self: &Arc<Self>,
        queue: &Arc<Queue>,
        address: usize,
        request: Request<'_>,
    ) -> Result<Option<Arc<Event>>> {
        let command = |mapping: &Mapping| {
            mapping.store(Place(match mapping.region {
                Region::Bytes(layout) => Location::Buffer(self.clone(), layout),
                Region::Pixels(origin) => Location::Image(self.clone(), origin),
            }))
        };
        let event = unmap(&self.mappings, address, |mapping| {
            queue.enqueue(&command(mapping), request)
        })?;
        if self.map_count() == 0 {
            let mut abandoned = self.context.abandoned.lock();
            abandoned.retain(|other| !Arc::ptr_eq(other, self));
        }
        Ok(event)
    }
}

/// Takes the mapping at `address` off a list, unless `enqueue` fails.
///
/// Mappings at one address cannot be told apart, so each unmap writes back what any of them may
/// have written: the largest writable one leaves last.
pub(super) fn unmap<T>(
    mappings: &parking_lot::Mutex<Vec<Mapping>>,
    address: usize,
    enqueue: impl FnOnce(&Mapping) -> Result<T>,
) -> Result<T> {
    let mut list = mappings.lock();
    let size = |index: &usize| (list[*index].access.writes(), list[*index].extent.bytes());
    let here = (0..list.len()).filter(|&index| list[index].layout.start == address);
    let (least, greatest) = (here.clone().min_by_key(size), here.max_by_key(size));
    let (least, greatest) = (least.zip(greatest)).ok_or_else(|| {
        error!(
            CL_INVALID_VALUE,
            "nothing of the object is mapped at {address:#x}"
        )
    })?;
    let written = list[greatest].clone();
    let removed = list.remove(least);
    drop(list);
    enqueue(&written).inspect_err(|_| mappings.lock().push(removed))
}
