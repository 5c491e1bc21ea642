//! Compiles OpenCL programs to Vulkan SPIR-V.
