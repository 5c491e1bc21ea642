// clFFT's transforms of several radices, against the definition of the transform.
#include <clFFT.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <vector>

static bool transform_is_right(cl_context context, cl_command_queue queue, size_t length)
{
    std::vector<std::complex<float>> input(length), output(length);
    for (size_t index = 0; index < length; index++)
        input[index] = {float(index * 7 % 11), float(index * 5 % 13)};
    size_t bytes = length * sizeof input[0];
    cl_mem data = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, input.data(), nullptr);

    clfftPlanHandle plan;
    if (clfftCreateDefaultPlan(&plan, context, CLFFT_1D, &length) ||
        clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue, 0, nullptr, nullptr, &data, nullptr, nullptr) ||
        clEnqueueReadBuffer(queue, data, CL_TRUE, 0, bytes, output.data(), 0, nullptr, nullptr))
        return false;

    for (size_t frequency = 0; frequency < length; frequency += 1 + length / 50) {
        std::complex<double> sum;
        for (size_t index = 0; index < length; index++)
            sum += std::complex<double>(input[index]) * std::polar(1.0, -2 * M_PI * frequency * index / length);
        if (!(std::abs(sum - std::complex<double>(output[frequency])) < 1e-5 * length))
            return false;
    }
    return true;
}

int main()
{
    cl_platform_id platform;
    cl_device_id device;
    clfftSetupData setup;
    if (clGetPlatformIDs(1, &platform, nullptr) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) ||
        clfftInitSetupData(&setup) || clfftSetup(&setup))
        return 1;
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    for (size_t length : {16, 243, 1000, 1001, 4096, 65536}) {
        if (!transform_is_right(context, queue, length))
            return std::printf("the transform of length %zu is wrong\n", length), 1;
    }
    return clfftTeardown();
}
