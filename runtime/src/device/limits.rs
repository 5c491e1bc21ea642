//! OpenCL's limits, as they follow from Vulkan's.

use crate::vulkan::Adapter;
use crate::worker::PROCESSORS;

pub struct Limits {
    pub compute_units: u32,
    pub global_memory: u64,
    pub allocation: u64,
    pub local_memory: u64,
    pub work_group_size: usize,
    pub work_item_sizes: [usize; 3],
    /// The most work-groups of one dispatch, along each axis.
    pub(crate) group_counts: [u32; 3],
    /// The width of 1D and 2D images.
    pub image_width: usize,
    pub image_height: usize,
    pub image_3d_side: usize,
    pub image_layers: usize,
    pub image_buffer_pixels: usize,
    pub read_images: u32,
    pub write_images: u32,
}

impl Limits {
    /// The alignment of every buffer and sub-buffer, in bytes.
    pub const BUFFER_ALIGNMENT: usize = 128;
    /// The total size of a kernel's arguments.
    pub const PARAMETER_BYTES: usize = 4096;
    pub const PRINTF_BUFFER_BYTES: usize = 1 << 20;

    pub(super) fn new(adapter: &Adapter) -> Self {
        const MEBIBYTE: u64 = 1 << 20;
        let vulkan = &adapter.properties.limits;
        // Leaves room for alignment, and for what the driver keeps beside the data.
        let largest = adapter.largest_allocation.saturating_sub(MEBIBYTE);
        let allocation = largest
            .min(adapter.memory_size() / 2)
            .min(isize::MAX as u64);
        let allocation = allocation / MEBIBYTE * MEBIBYTE;
        // An allocation must be able to take 1 GiB or a quarter of the memory.
        let global_memory = match allocation < 1 << 30 {
            true => adapter.memory_size().min(4 * allocation),
            false => adapter.memory_size(),
        };
        let usual_units = if adapter.is_software() {
            *PROCESSORS as u32
        } else {
            8
        };
        let work_group_size = vulkan.max_compute_work_group_invocations.min(1024) as usize;
        let side = (vulkan.max_image_dimension1_d).min(vulkan.max_image_dimension2_d) as usize;
        Self {
            compute_units: adapter.compute_units.unwrap_or(usual_units),
            global_memory,
            allocation,
            local_memory: vulkan.max_compute_shared_memory_size.into(),
            work_group_size,
            work_item_sizes: (vulkan.max_compute_work_group_size)
                .map(|size| work_group_size.min(size as usize)),
            group_counts: vulkan.max_compute_work_group_count,
            image_width: side,
            image_height: image_height(side, allocation as usize),
            image_3d_side: vulkan.max_image_dimension3_d as usize,
            image_layers: vulkan.max_image_array_layers as usize,
            image_buffer_pixels: u64::from(vulkan.max_texel_buffer_elements).min(allocation / 16)
                as usize,
            read_images: vulkan.max_per_stage_descriptor_sampled_images.min(128),
            write_images: vulkan.max_per_stage_descriptor_storage_images.min(64),
        }
    }

    /// Whether the limits reach the full profile's minima.
    pub fn are_full_profile(&self) -> bool {
        self.local_memory >= 32 << 10
            && self.image_height >= 8192
            && self.image_3d_side >= 2048
            && self.image_layers >= 2048
            && self.read_images >= 128
            && self.write_images >= 8
    }
}

/// Programs expect the largest 2D image to exist with four bytes to a pixel. Rows are given up for
/// that, but none that the specification requires.
fn image_height(side: usize, allocation: usize) -> usize {
    const REQUIRED: usize = 16_384;
    // Drivers pad an image to whole tiles.
    const TILE_ROWS: usize = 256;
    let rows = allocation / (4 * side) / TILE_ROWS * TILE_ROWS;
    rows.max(REQUIRED).min(side)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_image_fits_an_allocation_unless_the_specification_demands_more() {
        assert_eq!(image_height(32_768, 4093 << 20), 32_512);
        assert_eq!(image_height(32_768, 4 << 30), 32_768);
        assert_eq!(image_height(16_384, 1023 << 20), 16_384);
        assert_eq!(image_height(4096, 32 << 20), 4096);
    }
}
