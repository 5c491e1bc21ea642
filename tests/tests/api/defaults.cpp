// Uses opencl.hpp's default context and queue, which it releases while the process exits, and
// makes OpenCL calls of its own from an exit handler.

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <cstdio>
#include <cstdlib>

static cl::Buffer whole;
static size_t stride;

static int element(size_t index) {
    int value = -1;
    cl::enqueueReadBuffer(whole, CL_TRUE, index * stride, sizeof value, &value);
    return value;
}

int main() {
    std::atexit([] {
        try {
            std::printf("at exit: %d\n", element(3));
        } catch (const cl::Error &error) {
            std::printf("at exit: error %d\n", error.err());
        }
    });

    stride = cl::Device::getDefault().getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8;
    whole = cl::Buffer(CL_MEM_READ_WRITE, 4 * stride);
    cl::Program program("kernel void store(global int *out, int value) { *out = value; }", true);
    cl::KernelFunctor<cl::Buffer, int> store(program, "store");
    for (int index = 0; index < 4; index++) {
        cl_buffer_region region = {index * stride, sizeof(int)};
        cl_mem_flags flags = whole.getInfo<CL_MEM_FLAGS>();
        cl::Buffer part = whole.createSubBuffer(flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
        store(cl::EnqueueArgs(cl::NDRange(1)), part, index);
    }
    std::printf("%d %d %d %d\n", element(0), element(1), element(2), element(3));
}
