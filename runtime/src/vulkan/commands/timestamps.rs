//! The timestamps of one command buffer.

use ash::vk;

use super::CommandBuffer;
use crate::Result;
use crate::vulkan::garbage::Garbage;

#[derive(Default)]
pub(super) struct Queries {
    pool: Option<vk::QueryPool>,
    used: u32,
}

impl Queries {
    pub fn reset(&mut self) {
        self.used = 0;
    }
}

impl CommandBuffer {
    /// How many timestamps a buffer can hold.
    pub const TIMESTAMPS: u32 = 512;

    fn valid_timestamp_bits(&self) -> u32 {
        let family = self.owned.device.adapter.queue_family;
        family.map_or(0, |(_, family)| family.timestamp_valid_bits)
    }

    /// Notes the time at which all earlier commands are finished. Gives the timestamp's index, or
    /// nothing if the device has no timestamps.
    pub fn write_timestamp(&mut self) -> Result<Option<usize>> {
        if self.valid_timestamp_bits() == 0 {
            return Ok(None);
        }
        let pool = match self.timestamps.pool {
            Some(pool) => pool,
            None => self.create_query_pool()?,
        };
        let index = self.timestamps.used;
        assert!(index < Self::TIMESTAMPS);
        self.timestamps.used += 1;
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the buffer is recording, and the query is reset before it is written.
        unsafe {
            if index == 0 {
                (self.functions).cmd_reset_query_pool(self.handle, pool, 0, Self::TIMESTAMPS);
            }
            (self.functions).cmd_write_timestamp(self.handle, stage, pool, index);
        }
        Ok(Some(index as usize))
    }

    fn create_query_pool(&mut self) -> Result<vk::QueryPool> {
        let description = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::TIMESTAMP)
            .query_count(Self::TIMESTAMPS);
        // SAFETY: the description outlives the call.
        let pool = self.owned.create(Garbage::QueryPool, |device| unsafe {
            device.create_query_pool(&description, None)
        })?;
        Ok(*self.timestamps.pool.insert(pool))
    }

    /// The timestamps of a finished buffer, in nanoseconds from some point on the device's clock.
    pub fn read_timestamps(&self) -> Result<Vec<u64>> {
        let mut ticks = vec![0_u64; self.timestamps.used as usize];
        let Some(pool) = self.timestamps.pool.filter(|_| !ticks.is_empty()) else {
            return Ok(ticks);
        };
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: these queries were written by commands that are finished.
        unsafe { (self.functions).get_query_pool_results(pool, 0, &mut ticks, flags) }?;

        // Fixed point, since a double has too few bits for a clock that counts from 1970.
        let period = self.owned.device.adapter.properties.limits.timestamp_period;
        let period = (f64::from(period) * 2_f64.powi(24)) as u128;
        let (first, mask) = (ticks[0], u64::MAX >> (64 - self.valid_timestamp_bits()));
        for tick in &mut ticks {
            let unwrapped = u128::from(first) + u128::from(tick.wrapping_sub(first) & mask);
            *tick = ((unwrapped * period) >> 24) as u64;
        }
        Ok(ticks)
    }
}
