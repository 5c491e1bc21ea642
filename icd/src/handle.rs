//! Handles, and the reference counts that applications see.
//!
//! A handle points at the [`Header`] inside a runtime object. While its count is above zero, it
//! owns one strong reference to that object. It stays usable for as long as anything else keeps the
//! object alive, so a query can return it, and it can be retained again.

use std::marker::PhantomData;
use std::mem::{ManuallyDrop, offset_of};
use std::sync::atomic::Ordering;

use clinker_runtime::{
    CommandBuffer, Event, Header, Kernel, MutableCommand, Program, Sampler, Semaphore,
};

use crate::dispatch;
use crate::prelude::*;

/// A kind of object that has handles.
pub trait Object: Sized {
    const NAME: &'static str;
    /// The error for a handle that is not of this kind. It serves as the header's tag, too.
    const INVALID: cl_int;
    const HEADER_OFFSET: usize;

    fn header(&self) -> &Header;

    /// The context that hears of failed calls on the object.
    fn context(handle: Handle<Self>) -> Option<Arc<Context>>;
}

/// A kind of object that lives in an `Arc`.
pub trait Counted: Object {}

macro_rules! objects {
    ($($type:ty, $name:literal, $invalid:expr, $context:expr;)+) => {$(
        impl Object for $type {
            const NAME: &'static str = $name;
            const INVALID: cl_int = $invalid;
            const HEADER_OFFSET: usize = offset_of!($type, header);

            fn header(&self) -> &Header {
                &self.header
            }

            fn context(handle: Handle<Self>) -> Option<Arc<Context>> {
                let context: fn(&Arc<Self>) -> &Arc<Context> = $context;
                Some(context(&*handle.get().ok()?).clone())
            }
        }

        impl Counted for $type {}
    )+};
}

objects! {
    Context, "context", CL_INVALID_CONTEXT, |it| it;
    Queue, "command queue", CL_INVALID_COMMAND_QUEUE, |it| &it.context;
    Memory, "memory object", CL_INVALID_MEM_OBJECT, |it| &it.context;
    Sampler, "sampler", CL_INVALID_SAMPLER, |it| &it.context;
    Program, "program", CL_INVALID_PROGRAM, |it| &it.context;
    Kernel, "kernel", CL_INVALID_KERNEL, |it| &it.program.context;
    Event, "event", CL_INVALID_EVENT, |it| &it.context;
    Semaphore, "semaphore", CL_INVALID_SEMAPHORE_KHR, |it| &it.context;
    CommandBuffer, "command buffer", CL_INVALID_COMMAND_BUFFER_KHR, |it| &it.queue.context;
    MutableCommand, "command", CL_INVALID_MUTABLE_COMMAND_KHR, |it| &it.kernel.program.context;
}

impl Object for Device {
    const NAME: &'static str = "device";
    const INVALID: cl_int = CL_INVALID_DEVICE;
    const HEADER_OFFSET: usize = offset_of!(Device, header);

    fn header(&self) -> &Header {
        &self.header
    }

    fn context(_: Handle<Self>) -> Option<Arc<Context>> {
        None
    }
}

/// NULL, or a handle of any kind: that it is a `T` is checked when it is used.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

fn tag<T: Object>() -> u32 {
    u32::from_be_bytes(*b"CLK\0") ^ T::INVALID as u32
}

impl<T> Handle<T> {
    pub const NULL: Self = Self(0, PhantomData);

    /// A handle that was passed as a number or an untyped pointer.
    ///
    /// # Safety
    /// The address is zero, or the application gave it as a handle.
    pub unsafe fn from_address(address: usize) -> Self {
        Self(address, PhantomData)
    }

    pub fn address(self) -> usize {
        self.0
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }
}

impl<T: Object> Handle<T> {
    /// The handle of an object, which adds no reference.
    pub fn of(object: &T) -> Self {
        let header = object.header();
        if header.tag.load(Ordering::Acquire) != tag::<T>() {
            dispatch::install(header);
            header.tag.store(tag::<T>(), Ordering::Release);
        }
        let address = std::ptr::from_ref(object).expose_provenance();
        Self(address + T::HEADER_OFFSET, PhantomData)
    }

    fn object(self) -> Result<*const T> {
        let plausible = self.0 != 0 && self.0.is_multiple_of(align_of::<Header>());
        // SAFETY: every handle that an application holds points at a header.
        let header = plausible.then(|| unsafe { &*(self.0 as *const Header) });
        ensure!(
            header.is_some_and(|header| header.tag.load(Ordering::Acquire) == tag::<T>()),
            T::INVALID,
            "{:#x} is no {}",
            self.0,
            T::NAME
        );
        Ok((self.0 - T::HEADER_OFFSET) as *const T)
    }

    pub fn check(self) -> Result<()> {
        self.object().map(drop)
    }

    pub fn context(self) -> Option<Arc<Context>> {
        T::context(self)
    }
}

impl Handle<Device> {
    pub fn device(self) -> Result<&'static Device> {
        // SAFETY: the tag shows that this is a device, and devices are never freed.
        Ok(unsafe { &*self.object()? })
    }

    pub fn optional_device(self) -> Result<Option<&'static Device>> {
        (!self.is_null()).then(|| self.device()).transpose()
    }
}

impl<T: Counted> Handle<T> {
    /// Hands a new object to the application.
    pub fn publish(object: Arc<T>) -> Self {
        let handle = Self::of(&object);
        if object.header().references.fetch_add(1, Ordering::AcqRel) == 0 {
            std::mem::forget(object);
        }
        handle
    }

    /// Borrows the object for the length of a call.
    pub fn get(self) -> Result<ManuallyDrop<Arc<T>>> {
        // SAFETY: the tag shows that this is a `T` in an `Arc`, whose count is left as it is.
        Ok(ManuallyDrop::new(unsafe { Arc::from_raw(self.object()?) }))
    }

    pub fn cloned(self) -> Result<Arc<T>> {
        self.get().map(|object| Arc::clone(&object))
    }

    pub fn retain(self) -> Result<()> {
        self.cloned().map(Self::publish).map(drop)
    }

    /// Takes away one reference. Gives the object if that was the application's last.
    pub fn release(self) -> Result<Option<Arc<T>>> {
        let object = self.get()?;
        let references = &object.header().references;
        let fewer = |count: u32| count.checked_sub(1);
        match references.fetch_update(Ordering::AcqRel, Ordering::Acquire, fewer) {
            Ok(1) => Ok(Some(ManuallyDrop::into_inner(object))),
            Ok(_) => Ok(None),
            Err(_) => bail!(T::INVALID, "the {} has been released already", T::NAME),
        }
    }

    pub fn reference_count(self) -> Result<cl_uint> {
        Ok(self.get()?.header().references.load(Ordering::Acquire))
    }
}
