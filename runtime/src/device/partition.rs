//! Sub-devices of a software device.
//!
//! A compute unit there is a thread of the driver's, which runs one work-group at a time. Each
//! sub-device opens a Vulkan device of its own, so they work side by side, and its dispatches have
//! no more groups than it has units. Vulkan has no way to divide a GPU.
//!
//! Like every device, a sub-device lasts as long as the process. One that the application has
//! released is handed out again when the same partition is asked for.

use std::sync::atomic::{AtomicUsize, Ordering};

use opencl_sys::*;

use super::{Device, Platform};
use crate::{Result, bail, ensure};

/// How a device is divided.
#[derive(Clone, PartialEq, Eq)]
pub enum Scheme {
    /// Into as many as fit, each with this many compute units.
    Equally(usize),
    /// Into one for each of these numbers of compute units.
    ByCounts(Vec<usize>),
}

/// What a sub-device was made from.
pub struct Partition {
    pub parent: &'static Device,
    pub scheme: Scheme,
}

impl Device {
    /// `CL_DEVICE_PARTITION_MAX_SUB_DEVICES`.
    pub fn most_sub_devices(&self) -> u32 {
        match self.limits.compute_units {
            units @ 2.. if self.adapter.is_software() => units,
            _ => 0,
        }
    }

    /// This device, its parent, and so on.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |it| Some(it.partition.as_ref()?.parent))
    }

    /// The most work-groups that may run at once.
    pub(crate) fn most_concurrent_groups(&self) -> u64 {
        match self.partition {
            Some(_) => self.limits.compute_units.into(),
            None => u64::MAX,
        }
    }

    /// The compute units of each sub-device that a scheme gives.
    pub fn divide(&self, scheme: &Scheme) -> Result<Vec<usize>> {
        let (name, units) = (&self.adapter.name, self.most_sub_devices() as usize);
        ensure!(units > 0, CL_INVALID_VALUE, "{name} cannot be partitioned");
        match scheme {
            Scheme::Equally(0) => bail!(CL_INVALID_VALUE, "a sub-device needs a compute unit"),
            &Scheme::Equally(each) if each < units => Ok(vec![each; units / each]),
            &Scheme::Equally(each) if each == units => bail!(
                CL_DEVICE_PARTITION_FAILED,
                "a sub-device of {each} compute units would be all of {name}"
            ),
            Scheme::Equally(each) => bail!(
                CL_INVALID_DEVICE_PARTITION_COUNT,
                "{name} has {units} compute units, not {each}"
            ),
            Scheme::ByCounts(counts) => {
                let total = counts.iter().fold(0, |all, it| it.saturating_add(all));
                ensure!(
                    (1..=units).contains(&total),
                    CL_INVALID_DEVICE_PARTITION_COUNT,
                    "{counts:?} do not add up to between 1 and {units} compute units"
                );
                Ok(counts.clone())
            }
        }
    }

    /// One of the sub-devices that [`Self::divide`] gave. `claim` takes it for the application,
    /// and tells whether it was free.
    pub fn sub_device(
        &'static self,
        scheme: &Scheme,
        units: usize,
        claim: impl Fn(&Self) -> bool,
    ) -> &'static Self {
        static CREATED: AtomicUsize = AtomicUsize::new(0);

        let is_alike = |child: &Self| {
            let same_scheme = |partition: &Partition| partition.scheme == *scheme;
            child.limits.compute_units as usize == units
                && child.partition.as_ref().is_some_and(same_scheme)
        };
        let mut children = self.children.lock();
        if let Some(child) = children.iter().find(|it| is_alike(it) && claim(it)) {
            return child;
        }
        let index = Platform::get().devices.len() + CREATED.fetch_add(1, Ordering::Relaxed);
        let child = Box::leak(Box::new(Self::new((index, self.adapter.clone()))));
        child.limits.compute_units = units as u32;
        child.partition = Some(Partition {
            parent: self,
            scheme: scheme.clone(),
        });
        claim(child);
        children.push(child);
        child
    }
}
