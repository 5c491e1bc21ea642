//! Writes lowered IR as Vulkan SPIR-V.
