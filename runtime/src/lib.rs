//! OpenCL's objects, on Vulkan.
