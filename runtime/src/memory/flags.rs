//! The flags of a memory object.

use opencl_sys::*;

use crate::{Result, ensure};

const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A valid combination, exactly as the application gave or inherited it.
#[derive(Clone, Copy)]
pub struct MemoryFlags(cl_mem_flags);

/// What the host does to an object's contents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HostAccess {
    Read,
    Write,
}

impl MemoryFlags {
    pub fn new(flags: cl_mem_flags) -> Result<Self> {
        let known = KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER | CL_MEM_KERNEL_READ_AND_WRITE;
        ensure!(
            flags & !known == 0,
            CL_INVALID_VALUE,
            "flags {flags:#x} have unknown bits"
        );
        let exclusive = [
            KERNEL_ACCESS,
            HOST_ACCESS,
            CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
            CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        ];
        let consistent = exclusive
            .iter()
            .all(|group| (flags & group).count_ones() <= 1);
        ensure!(
            consistent,
            CL_INVALID_VALUE,
            "flags {flags:#x} contradict each other"
        );
        Ok(Self(flags))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    /// Whether any of the given flags is set.
    pub fn has(self, flags: cl_mem_flags) -> bool {
        self.0 & flags != 0
    }

    /// Checks that a host pointer is given exactly when the flags call for one.
    pub(super) fn check_host_pointer(self, pointer: usize) -> Result<()> {
        let wanted = self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure!(
            wanted == (pointer != 0),
            CL_INVALID_HOST_PTR,
            "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only so"
        );
        Ok(())
    }

    /// The flags of an object that is a view of one with the flags `parent`.
    pub(super) fn inherit(self, parent: Self) -> Result<Self> {
        ensure!(
            !self.has(HOST_POINTER),
            CL_INVALID_VALUE,
            "host pointer flags are inherited, and cannot be given"
        );
        let conflicts = [
            (CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY),
            (CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY),
            (CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY),
            (CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY),
            (
                CL_MEM_HOST_NO_ACCESS,
                CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
            ),
        ];
        ensure!(
            !conflicts
                .iter()
                .any(|&(had, asked)| parent.has(had) && self.has(asked)),
            CL_INVALID_VALUE,
            "flags {:#x} allow more than the parent's {:#x}",
            self.0,
            parent.0
        );
        let groups = [KERNEL_ACCESS, HOST_ACCESS, HOST_POINTER].into_iter();
        let inherited = groups.filter(|&group| !self.has(group));
        Ok(Self(
            inherited.fold(self.0, |flags, group| flags | parent.0 & group),
        ))
    }

    pub fn check_host_access(self, access: HostAccess) -> Result<()> {
        let (forbidding, verb) = match access {
            HostAccess::Read => (CL_MEM_HOST_WRITE_ONLY, "read"),
            HostAccess::Write => (CL_MEM_HOST_READ_ONLY, "write"),
        };
        ensure!(
            !self.has(forbidding | CL_MEM_HOST_NO_ACCESS),
            CL_INVALID_OPERATION,
            "the object's flags forbid the host to {verb} it"
        );
        Ok(())
    }
}
