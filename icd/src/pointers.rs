//! The pointer parameters of entry points.
//!
//! Only a C caller makes these, and by doing so promises that each is NULL or points at as much as
//! the specification says. That is why using them is safe.

use std::ffi::{CStr, c_char, c_void};

use crate::prelude::*;

/// An address that is only passed on: user data, or memory that a command uses later.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Address(pub usize);

/// Points at one value, or at the first of a list that has a terminator.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub const NULL: Self = Self(std::ptr::null());

    /// # Safety
    /// The pointer is NULL, or an entry point's parameter for such a value.
    pub unsafe fn new(pointer: *mut c_void) -> Self {
        Self(pointer.cast())
    }

    /// # Safety
    /// The parameter is really one for results.
    pub unsafe fn into_out(self) -> Out<T> {
        Out(self.0.cast_mut())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get(self) -> Option<T> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// The value of a parameter that may not be NULL.
    pub fn require(self, name: &str) -> Result<T> {
        self.get()
            .ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is NULL"))
    }

    /// The values from here on, without end. There are none for NULL.
    ///
    /// # Safety
    /// None is taken past the list's terminator.
    pub unsafe fn words(self) -> impl Iterator<Item = T> {
        let places = (0..).map(move |index| Self(self.0.wrapping_add(index)));
        places.map_while(Self::get)
    }

    /// The array that starts here, unless the pointer is NULL.
    ///
    /// # Safety
    /// `count` is the length that the specification gives the array.
    pub unsafe fn array<'a>(self, count: usize) -> Option<&'a [T]> {
        // SAFETY: the caller vouches for the length.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, count) })
    }
}

impl In<c_char> {
    pub fn unsigned(self) -> In<u8> {
        In(self.0.cast())
    }

    pub fn bytes<'a>(self) -> Option<&'a [u8]> {
        // SAFETY: strings end in NUL.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes())
    }

    /// The text, which is empty for NULL.
    pub fn text(self) -> String {
        String::from_utf8_lossy(self.bytes().unwrap_or_default()).into_owned()
    }
}

/// A list of names and values that ends with a zero.
pub struct Properties<T> {
    /// The list as it was given, with its terminator. Empty for NULL.
    pub list: Vec<T>,
}

impl<T: Copy + Default + PartialEq + std::fmt::LowerHex> In<T> {
    /// Reads a list of properties. A name that is not `known`, or is repeated, gets `code`.
    pub fn properties(self, known: &[T], code: cl_int) -> Result<Properties<T>> {
        let mut list = Vec::new();
        // SAFETY: the list goes on until a name is zero.
        let mut words = unsafe { self.words() };
        while let Some(name) = words.next() {
            let repeated = list.iter().step_by(2).any(|earlier| *earlier == name);
            list.push(name);
            if name == T::default() {
                break;
            }
            ensure!(known.contains(&name), code, "property {name:#x} is unknown");
            ensure!(!repeated, code, "property {name:#x} is given twice");
            list.extend(words.next());
        }
        Ok(Properties { list })
    }
}

impl<T: Copy + PartialEq> Properties<T> {
    pub fn get(&self, name: impl Into<T>) -> Option<T> {
        let (name, mut pairs) = (name.into(), self.list.chunks_exact(2));
        pairs.find(|pair| pair[0] == name).map(|pair| pair[1])
    }
}

/// Where one result goes, if the caller wants it.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    /// # Safety
    /// The pointer is NULL, or an entry point's parameter for such a result.
    pub unsafe fn new(pointer: *mut c_void) -> Self {
        Self(pointer.cast())
    }

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set(&self, value: T) {
        // SAFETY: see the module's comment.
        unsafe { self.set_element(0, value) };
    }

    /// Sets an element of the array that starts here, unless the pointer is NULL.
    ///
    /// # Safety
    /// `index` is below the length that the specification gives the array.
    pub unsafe fn set_element(&self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: the caller vouches for the index.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }
}

/// A count, and a pointer to that many values.
#[derive(Clone, Copy)]
pub struct List<T>(u32, In<T>);

impl<T: Copy> List<T> {
    pub const EMPTY: Self = Self(0, In::NULL);

    /// # Safety
    /// The pointer is NULL, or points at `count` values that outlive the list.
    pub unsafe fn join(count: u32, first: *mut c_void) -> Self {
        Self(count, In(first.cast()))
    }

    /// The values of a list that may be empty, in which case the pointer is NULL too.
    pub fn optional(&self, name: &str) -> Result<&[T]> {
        let Self(count, first) = *self;
        ensure!(
            (count == 0) == first.is_null(),
            CL_INVALID_VALUE,
            "the list of {name} has {count} entries at {:?}",
            first.0
        );
        // SAFETY: this is the array's length.
        Ok(unsafe { first.array(count as usize) }.unwrap_or_default())
    }

    pub fn required(&self, name: &str) -> Result<&[T]> {
        let values = self.optional(name)?;
        ensure!(
            !values.is_empty(),
            CL_INVALID_VALUE,
            "the list of {name} is empty"
        );
        Ok(values)
    }
}

/// Room for a list of results, and for their number.
pub struct ListOut<T> {
    capacity: u32,
    first: Out<T>,
    count: Out<cl_uint>,
}

impl<T> ListOut<T> {
    /// # Safety
    /// `first` is NULL or has room for `capacity` values, and `count` is NULL or has room for one.
    pub unsafe fn join(capacity: u32, first: *mut c_void, count: *mut c_void) -> Self {
        Self {
            capacity,
            first: Out(first.cast()),
            count: Out(count.cast()),
        }
    }

    /// How many values the caller takes, or nothing if it only wants their number.
    pub fn capacity(&self) -> Option<usize> {
        (!self.first.is_null()).then_some(self.capacity as usize)
    }

    pub fn check_has_room(&self) -> Result<()> {
        ensure!(
            self.capacity() != Some(0),
            CL_INVALID_VALUE,
            "the list has no room"
        );
        Ok(())
    }

    pub fn check_asks_something(&self) -> Result<()> {
        let asks = !self.first.is_null() || !self.count.is_null();
        ensure!(
            asks,
            CL_INVALID_VALUE,
            "neither the list nor its length is asked for"
        );
        self.check_has_room()
    }

    pub fn set_count(&self, count: usize) {
        self.count.set(count as cl_uint);
    }

    /// Gives all the values, or if the caller only wants their number, makes none of them.
    pub fn fill_whole(&self, name: &str, values: impl ExactSizeIterator<Item = T>) -> Result<()> {
        let count = values.len();
        match self.capacity() {
            None => self.set_count(count),
            Some(room) if room < count => {
                bail!(CL_INVALID_VALUE, "{count} {name} do not fit in {room}")
            }
            Some(_) => self.fill(values),
        }
        Ok(())
    }

    /// Gives as many values as fit, and the number of all.
    pub fn fill(&self, values: impl IntoIterator<Item = T>) {
        let mut count = 0;
        for value in values {
            if count < self.capacity as usize {
                // SAFETY: the index is below the capacity.
                unsafe { self.first.set_element(count, value) };
            }
            count += 1;
        }
        self.set_count(count);
    }
}

/// A size, and a pointer to that many bytes.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub size: usize,
    first: In<u8>,
}

impl Bytes {
    /// # Safety
    /// The pointer is NULL, or points at `size` bytes that outlive the result.
    pub unsafe fn join(size: usize, first: *mut c_void) -> Self {
        let first = In(first.cast());
        Self { size, first }
    }

    pub fn is_null(&self) -> bool {
        self.first.is_null()
    }

    pub fn get(&self) -> Option<&[u8]> {
        // SAFETY: this is the array's length, and none is longer than an allocation can be.
        isize::try_from(self.size)
            .ok()
            .and_then(|_| unsafe { self.first.array(self.size) })
    }

    /// The bytes as a value of a type that any bits are valid for, if they have its size.
    pub fn value<T: Copy>(&self) -> Option<T> {
        let fits = self.size == size_of::<T>();
        fits.then(|| In(self.first.0.cast::<T>()).get())?
    }
}

/// A fill's pattern, whose pointer comes before its size.
pub struct PatternBytes(Bytes);

impl PatternBytes {
    /// # Safety
    /// As for [`Bytes::join`].
    pub unsafe fn join(first: *mut c_void, size: usize) -> Self {
        // SAFETY: the caller's promise is the same.
        Self(unsafe { Bytes::join(size, first) })
    }

    /// The pattern, which must divide the `size` bytes from `start`.
    pub fn for_range(&self, start: usize, size: usize) -> Result<clinker_runtime::Pattern> {
        let bytes =
            (self.0.get()).ok_or_else(|| error!(CL_INVALID_VALUE, "the pattern is NULL"))?;
        clinker_runtime::Pattern::new(bytes, start, size)
    }
}
