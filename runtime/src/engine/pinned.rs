//! The host addresses that the application knows and the device can reach: mappings and imports.
//!
//! A transfer to or from one is a device copy. That needs no staging, and is ordered with the other
//! commands that use the memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::RwLock;

use crate::vulkan::Block;

#[derive(Default)]
pub(crate) struct Registry(RwLock<Blocks>);

#[derive(Default)]
struct Blocks {
    by_address: BTreeMap<usize, Weak<Block>>,
    /// How many there were when the dead were last removed.
    survivors: usize,
}

impl Registry {
    /// Adds a mapped block, for as long as it lives.
    pub fn insert(&self, block: &Arc<Block>) {
        let start = block.host_address();
        let blocks = &mut *self.0.write();
        let is_dead = |_: &usize, block: &mut Weak<Block>| block.strong_count() == 0;
        let sweeps = blocks.by_address.len() > 2 * blocks.survivors + 16;
        let swept = if sweeps {
            0..usize::MAX
        } else {
            start..start + block.size
        };
        blocks.by_address.extract_if(swept, is_dead).count();
        if sweeps {
            blocks.survivors = blocks.by_address.len();
        }
        blocks.by_address.insert(start, Arc::downgrade(block));
    }

    /// The block that holds all of a range.
    pub fn find(&self, range: &Range<usize>) -> Option<Arc<Block>> {
        let blocks = self.0.read();
        let (start, block) = blocks.by_address.range(..=range.start).next_back()?;
        block
            .upgrade()
            .filter(|block| range.end - start <= block.size)
    }
}
