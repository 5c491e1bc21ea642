//! The one typed writer that every query answers through.

use std::ffi::{CString, c_void};

use clinker_runtime::{Error, Extension};

use crate::prelude::*;

/// The last three parameters of a query.
pub struct Answer {
    capacity: usize,
    value: *mut c_void,
    size: Out<usize>,
}

impl Answer {
    /// # Safety
    /// `value` is NULL or has room for `capacity` bytes, and `size` is NULL or has room for a size.
    pub unsafe fn join(capacity: usize, value: *mut c_void, size: *mut c_void) -> Self {
        Self {
            capacity,
            value,
            // SAFETY: the caller vouches for the pointer.
            size: unsafe { Out::new(size) },
        }
    }

    /// The size of the caller's room, if it has given any.
    pub fn capacity(&self) -> Option<usize> {
        (!self.value.is_null()).then_some(self.capacity)
    }

    /// Reports a size, and gives the caller's room for that many bytes if it has given any.
    fn room(&self, size: usize) -> Result<Option<*mut u8>> {
        let capacity = self.capacity;
        let fits = self.value.is_null() || size <= capacity;
        ensure!(
            fits,
            CL_INVALID_VALUE,
            "the answer needs {size} bytes, not {capacity}"
        );
        self.size.set(size);
        Ok(Some(self.value.cast::<u8>()).filter(|room| !room.is_null()))
    }

    pub fn list<T: Copy>(self, values: &[T]) -> Result<()> {
        let size = size_of_val(values);
        if let Some(room) = self.room(size)? {
            // SAFETY: the room is the caller's, and large enough.
            unsafe { room.copy_from_nonoverlapping(values.as_ptr().cast(), size) };
        }
        Ok(())
    }

    pub fn value<T: Copy>(self, value: T) -> Result<()> {
        self.list(&[value])
    }

    pub fn uint(self, value: cl_uint) -> Result<()> {
        self.value(value)
    }

    pub fn ulong(self, value: cl_ulong) -> Result<()> {
        self.value(value)
    }

    pub fn size(self, value: usize) -> Result<()> {
        self.value(value)
    }

    pub fn boolean(self, value: bool) -> Result<()> {
        self.value(cl_bool::from(value))
    }

    /// An empty list.
    pub fn nothing(self) -> Result<()> {
        self.list::<u8>(&[])
    }

    pub fn text(self, text: impl AsRef<[u8]>) -> Result<()> {
        self.list(&[text.as_ref(), b"\0"].concat())
    }

    /// An array of pointers to strings.
    pub fn pointers(self, strings: &'static [CString]) -> Result<()> {
        self.list(&strings.iter().map(|it| it.as_ptr()).collect::<Vec<_>>())
    }

    /// The names of extensions, between spaces.
    pub fn names(self, extensions: &[Extension]) -> Result<()> {
        let names: Vec<_> = extensions.iter().map(|it| it.name).collect();
        self.text(names.join(" "))
    }

    pub fn names_and_versions(self, extensions: &[Extension]) -> Result<()> {
        let entry = |extension: &Extension| {
            let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
            name[..extension.name.len()].copy_from_slice(extension.name.as_bytes());
            let version = extension.version;
            cl_name_version { version, name }
        };
        self.list(&extensions.iter().map(entry).collect::<Vec<_>>())
    }

    /// Copies each part to where the caller's array of pointers says, skipping NULL ones.
    ///
    /// # Safety
    /// The query is one whose value is such an array, with room behind each pointer.
    pub unsafe fn scatter(self, parts: &[Vec<u8>]) -> Result<()> {
        let Some(room) = self.room(parts.len() * size_of::<*mut u8>())? else {
            return Ok(());
        };
        for (index, part) in parts.iter().enumerate() {
            // SAFETY: the array has a pointer for each part, and the caller vouches for those.
            unsafe {
                let target = room.cast::<*mut u8>().add(index).read_unaligned();
                if !target.is_null() {
                    target.copy_from_nonoverlapping(part.as_ptr(), part.len());
                }
            }
        }
        Ok(())
    }
}

/// The error for a query that does not exist.
pub fn unknown(query: cl_uint) -> Error {
    error!(CL_INVALID_VALUE, "{query:#x} is no known query")
}
