//! A compiled program on one device: its variables, and the code of its kernels.

use std::sync::Arc;

use clinker_compiler as compiler;
use parking_lot::Mutex;

use crate::Result;
use crate::engine::Engine;
use crate::geometry::{Extent, Layout};
use crate::kernel::Variants;
use crate::stream::{Side, Weight};
use crate::vulkan::Block;

pub(crate) struct Executable {
    pub compiled: Arc<compiler::Program>,
    pub engine: &'static Engine,
    /// One for each kernel.
    pub variants: Vec<Variants>,
    data: Mutex<Option<Arc<Data>>>,
    /// The same program on sub-devices of this one.
    heirs: Mutex<Vec<Arc<Self>>>,
}

/// A program's variables and constants on the device.
pub(crate) struct Data {
    pub block: Arc<Block>,
    pub address: u64,
    /// The first bytes as they were at the start, where `printf` finds its strings.
    pub contents: Vec<u8>,
}

impl Executable {
    pub fn new(compiled: Arc<compiler::Program>, engine: &'static Engine) -> Arc<Self> {
        Arc::new(Self {
            variants: compiled
                .kernels()
                .iter()
                .map(|_| Variants::default())
                .collect(),
            compiled,
            engine,
            data: Mutex::default(),
            heirs: Mutex::default(),
        })
    }

    /// The program on its own device, or on a sub-device of that.
    pub fn on(self: &Arc<Self>, engine: &'static Engine) -> Arc<Self> {
        let mut heirs = self.heirs.lock();
        let mut known = std::iter::once(self).chain(&*heirs);
        if let Some(found) = known.find(|it| std::ptr::eq(it.engine, engine)) {
            return found.clone();
        }
        let heir = Self::new(self.compiled.clone(), engine);
        heirs.push(heir.clone());
        heir
    }

    /// The program's data, which is made when a kernel first needs it.
    pub fn data(&self) -> Result<Arc<Data>> {
        let mut data = self.data.lock();
        match &*data {
            Some(data) => Ok(data.clone()),
            None => Ok(data.insert(Arc::new(self.create_data()?)).clone()),
        }
    }

    fn create_data(&self) -> Result<Data> {
        let (engine, description) = (self.engine, self.compiled.data());
        let block = engine.block((description.size + description.align) as usize)?;
        let address = block.address.next_multiple_of(description.align);
        let offset = (address - block.address) as usize;
        let contents = description.contents_at(address);

        if contents.len() < description.size as usize {
            let all = Extent::linear(description.size as usize);
            let target = Side::packed(block.clone(), offset, all);
            (engine.stream).record(Weight::Light, |recorder, _| {
                recorder.fill(&target, all, &[0])
            })?;
        }
        if !contents.is_empty() {
            let extent = Extent::linear(contents.len());
            let source = Layout::packed(contents.as_ptr() as usize, extent);
            engine.initialize(source, &Side::packed(block.clone(), offset, extent), extent)?;
        }
        Ok(Data {
            block,
            address,
            contents,
        })
    }
}
