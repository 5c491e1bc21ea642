//! Memory objects. Buffers and images are one type, since either can be a view of a buffer.
//!
//! An object without a parent has a replica on each device that has used it. In a context with
//! several devices the contents follow the commands: see [`Memory::make_resident`].

mod allocation;
mod buffer;
mod flags;
mod format;
mod image;
mod mapping;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

pub(crate) use allocation::Allocations;
pub use allocation::{Allocation, AllocationKind};
pub use flags::{HostAccess, MemoryFlags};
pub use format::Format;
pub use image::ImageShape;
pub use mapping::{MapAccess, Mapping};
use opencl_sys::{CL_INVALID_CONTEXT, CL_MEM_USE_HOST_PTR, cl_mem_properties};
use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::callbacks::{Callback, DestructorList, Destructors};
use crate::engine::Engine;
use crate::geometry::{Extent, Layout};
use crate::stream::Side;
use crate::vulkan::{self, Block, TexelView};
use crate::{Context, Header, Result, ensure};

pub struct Memory {
    pub header: Header,
    pub flags: MemoryFlags,
    /// The list that the object was created with.
    pub property_list: Vec<cl_mem_properties>,
    pub size: usize,
    /// The application's memory behind the object, with `CL_MEM_USE_HOST_PTR`; otherwise zero.
    pub host_pointer: usize,
    /// Absent for a buffer.
    pub shape: Option<ImageShape>,
    /// One for each device of the context.
    replicas: SmallVec<[OnceLock<Replica>; 1]>,
    /// A bit for each replica that has the current contents. None is set until there are any.
    current: AtomicU64,
    mappings: Mutex<Vec<Mapping>>,
    /// The latest pinned copy that was too large for the pool. Pinning is slower than the transfer.
    pinned_copy: Mutex<Option<Arc<Block>>>,
    destructors: DestructorList,
    /// The object that this is a view of, and the offset in it.
    pub parent: Option<(Arc<Memory>, usize)>,
    /// Dropped last, so that its destructor callbacks find the memory freed.
    pub context: Arc<Context>,
}

/// What an object is on one device.
enum Replica {
    /// A block, and the offset in it.
    Block(Arc<Block>, usize),
    /// An image's own pixels, or a stand-in that kernels use for pixels that are in a buffer.
    Image(Arc<vulkan::Image>),
    /// A 1D image's view of its buffer, or of a stand-in if the buffer is not aligned for a view.
    Texels(TexelView, Option<(Arc<Block>, usize)>),
}

impl Memory {
    fn new(context: Arc<Context>, flags: MemoryFlags, size: usize, pointer: usize) -> Self {
        context.free_abandoned();
        Self {
            header: Header::default(),
            replicas: context.engines.iter().map(|_| OnceLock::new()).collect(),
            context,
            flags,
            property_list: Vec::new(),
            size,
            host_pointer: if flags.has(CL_MEM_USE_HOST_PTR) {
                pointer
            } else {
                0
            },
            shape: None,
            current: AtomicU64::new(0),
            mappings: Mutex::default(),
            pinned_copy: Mutex::default(),
            destructors: DestructorList::default(),
            parent: None,
        }
    }

    /// A view of `size` bytes of this object.
    fn view(self: &Arc<Self>, flags: MemoryFlags, offset: usize, size: usize) -> Result<Self> {
        let flags = flags.inherit(self.flags)?;
        let mut view = Self::new(
            self.context.clone(),
            flags,
            size,
            self.host_pointer + offset,
        );
        view.parent = Some((self.clone(), offset));
        Ok(view)
    }

    /// The object that owns the contents, and this one's offset in it.
    pub(crate) fn root(&self) -> (&Self, usize) {
        match &self.parent {
            None => (self, 0),
            Some((parent, offset)) => {
                let (root, base) = parent.root();
                (root, base + offset)
            }
        }
    }

    pub fn check_context(&self, context: &Arc<Context>) -> Result<()> {
        let shared = Arc::ptr_eq(&self.context, context);
        ensure!(
            shared,
            CL_INVALID_CONTEXT,
            "a memory object is of another context"
        );
        Ok(())
    }

    pub fn add_destructor(&self, callback: Callback) {
        self.destructors.push(callback);
    }

    fn position(&self, engine: &Engine) -> usize {
        let mut engines = self.context.engines.iter();
        let position = engines.position(|own| std::ptr::eq(*own, engine));
        position.expect("commands and their objects share a context")
    }

    fn replica(&self, engine: &Engine) -> Result<&Replica> {
        let slot = &self.replicas[self.position(engine)];
        if let Some(replica) = slot.get() {
            return Ok(replica);
        }
        let replica = match &self.shape {
            Some(shape) => self.create_image_replica(engine, shape)?,
            None => self.create_buffer_replica(engine)?,
        };
        Ok(slot.get_or_init(|| replica))
    }

    /// The block with the bytes of a buffer, or of an image made from one, and their offset in it.
    pub(crate) fn block(&self, engine: &Engine) -> Result<(&Arc<Block>, usize)> {
        let (root, offset) = self.root();
        match root.replica(engine)? {
            Replica::Block(block, base) => Ok((block, base + offset)),
            _ => unreachable!("the object's root is a buffer"),
        }
    }

    /// The pixels of an image that is not made from a buffer.
    pub(crate) fn pixels(&self, engine: &Engine) -> Result<&Arc<vulkan::Image>> {
        match self.root().0.replica(engine)? {
            Replica::Image(image) => Ok(image),
            _ => unreachable!("the object's root is an image"),
        }
    }

    /// All of an object without a parent.
    fn whole(&self, engine: &Engine) -> Result<(Side, Extent)> {
        if let Some(shape) = &self.shape {
            return Ok((
                Side::Image(self.pixels(engine)?.clone(), [0; 3]),
                shape.extent(),
            ));
        }
        let ((block, offset), extent) = (self.block(engine)?, Extent::linear(self.size));
        Ok((Side::packed(block.clone(), offset, extent), extent))
    }

    /// Allocates a new object without a parent, and gives it the application's contents if any.
    fn populate(&self, contents: Layout) -> Result<()> {
        let engines = &self.context.engines;
        if contents.start == 0 {
            // With several devices, the first command decides where the object is needed.
            return match engines[..] {
                [only] => self.replica(only).map(drop),
                _ => Ok(()),
            };
        }
        let fits = |engine: &&Engine| self.fits(engine.device);
        let position = engines.iter().position(fits).unwrap_or(0);
        let (target, extent) = self.whole(engines[position])?;
        self.current.store(1 << position, Ordering::Relaxed);
        if self.is_shared_virtual() || target.on_host() == Some(contents) {
            return Ok(());
        }
        engines[position].initialize(contents, &target, extent)
    }

    fn fits(&self, device: &crate::Device) -> bool {
        self.size as u64 <= device.limits.allocation
            && self
                .shape
                .is_none_or(|shape| shape.check(device, self.flags).is_ok())
    }

    /// Copies the current contents to a device that lacks them, through the host. The caller holds
    /// the context's residence lock.
    pub(crate) fn make_resident(&self, engine: &Engine, writes: bool) -> Result<()> {
        let root = self.root().0;
        let (here, current) = (
            1 << self.position(engine),
            root.current.load(Ordering::Relaxed),
        );
        if current != 0 && current & here == 0 {
            let owner = self.context.engines[current.trailing_zeros() as usize];
            let ((source, extent), (target, _)) = (root.whole(owner)?, root.whole(engine)?);
            let mut bytes = Vec::<u8>::with_capacity(extent.bytes());
            let middle = Side::Host(Layout::packed(bytes.as_mut_ptr() as usize, extent));
            owner.transfer(&source, &middle, extent)?;
            engine.transfer(&middle, &target, extent)?;
        }
        let current = if writes { here } else { current | here };
        root.current.store(current, Ordering::Relaxed);
        Ok(())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let engines = self.context.engines.iter();
        for (engine, replica) in engines.zip(&self.replicas) {
            if let Some(Replica::Block(block, _)) = replica.get() {
                // The block's next owner must wait for kernels that reached it through a pointer.
                block.usage.suspect(engine.stream.indirect());
            }
        }
        if self.destructors.is_empty() {
            return;
        }
        // The application may free its memory in a destructor, so they wait for the device.
        let list = std::mem::take(&mut self.destructors);
        let destructors = Destructors::new(list, self.context.callbacks.clone());
        let replicas = self.context.engines.iter().zip(&self.root().0.replicas);
        for (engine, replica) in replicas {
            let ticket = match replica.get() {
                Some(Replica::Block(block, _)) => engine.conflict(&block.usage, true),
                Some(Replica::Image(image)) => engine.conflict(&image.usage, true),
                _ => 0,
            };
            engine.stream.defer(&destructors, ticket);
        }
    }
}
