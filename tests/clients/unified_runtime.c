// Uses oneAPI's Unified Runtime as SYCL does: an out-of-order queue, a sub-buffer, an image, a
// sampler, unified shared memory, and a SPIR-V kernel, which is read from standard input.

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unified-runtime/ur_api.h>

#define MUST(call)                                                                                 \
    do {                                                                                           \
        ur_result_t result = call;                                                                 \
        if (result != UR_RESULT_SUCCESS) {                                                         \
            printf("error %d from %s\n", result, #call);                                           \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

enum { ITEMS = 4, WORDS = 128, FIRST = 64, MOST = 8 };

static ur_device_handle_t find_device(void) {
    ur_adapter_handle_t adapters[MOST];
    uint32_t adapter_count = 0;
    MUST(urLoaderInit(0, NULL));
    MUST(urAdapterGet(MOST, adapters, &adapter_count));
    for (uint32_t adapter = 0; adapter < adapter_count; adapter++) {
        ur_platform_handle_t platforms[MOST];
        uint32_t count = 0;
        urPlatformGet(adapters[adapter], 0, NULL, &count);
        if (count == 0 || count > MOST) continue;
        MUST(urPlatformGet(adapters[adapter], count, platforms, NULL));
        for (uint32_t platform = 0; platform < count; platform++) {
            char name[256];
            MUST(urPlatformGetInfo(platforms[platform], UR_PLATFORM_INFO_NAME, 256, name, NULL));
            if (strcmp(name, "Clinker") != 0) continue;
            ur_device_handle_t device;
            MUST(urDeviceGet(platforms[platform], UR_DEVICE_TYPE_ALL, 1, &device, NULL));
            return device;
        }
    }
    puts("Clinker is not among the platforms");
    exit(1);
}

static ur_kernel_handle_t read_kernel(ur_context_handle_t context) {
    static char module[1 << 16];
    size_t length = fread(module, 1, sizeof module, stdin);
    ur_program_handle_t program;
    ur_kernel_handle_t kernel;
    MUST(urProgramCreateWithIL(context, module, length, NULL, &program));
    MUST(urProgramBuild(context, program, "-cl-opt-disable -igc_opts 'A=1,B=2'"));
    MUST(urKernelCreate(program, "gather", &kernel));
    return kernel;
}

// An image of three pixels, so that the last work-item depends on the sampler.
static ur_mem_handle_t make_image(ur_context_handle_t context) {
    uint32_t pixels[] = {1, 2, 3};
    ur_image_format_t format = {UR_IMAGE_CHANNEL_ORDER_R, UR_IMAGE_CHANNEL_TYPE_UNSIGNED_INT32};
    ur_image_desc_t shape = {UR_STRUCTURE_TYPE_IMAGE_DESC, NULL, UR_MEM_TYPE_IMAGE2D, 3, 1, 1};
    ur_mem_flags_t flags = UR_MEM_FLAG_READ_ONLY | UR_MEM_FLAG_ALLOC_COPY_HOST_POINTER;
    ur_mem_handle_t image;
    MUST(urMemImageCreate(context, flags, &format, &shape, pixels, &image));
    return image;
}

int main(void) {
    ur_device_handle_t device = find_device();
    ur_context_handle_t context;
    ur_queue_handle_t queue;
    ur_queue_properties_t out_of_order = {UR_STRUCTURE_TYPE_QUEUE_PROPERTIES, NULL,
                                          UR_QUEUE_FLAG_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    MUST(urContextCreate(1, &device, NULL, &context));
    MUST(urQueueCreate(context, device, &out_of_order, &queue));

    ur_mem_handle_t buffer, part;
    ur_buffer_region_t region = {UR_STRUCTURE_TYPE_BUFFER_REGION, NULL, 4 * FIRST, 4 * ITEMS};
    MUST(urMemBufferCreate(context, UR_MEM_FLAG_READ_WRITE, 4 * WORDS, NULL, &buffer));
    MUST(urMemBufferPartition(buffer, UR_MEM_FLAG_READ_WRITE, UR_BUFFER_CREATE_TYPE_REGION, &region,
                              &part));

    ur_sampler_handle_t sampler;
    ur_sampler_desc_t modes = {UR_STRUCTURE_TYPE_SAMPLER_DESC, NULL, false,
                               UR_SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE,
                               UR_SAMPLER_FILTER_MODE_NEAREST};
    MUST(urSamplerCreate(context, &modes, &sampler));

    void *shared, *on_device;
    ur_event_handle_t copied, launched;
    MUST(urUSMSharedAlloc(context, device, NULL, NULL, 4 * ITEMS, &shared));
    MUST(urUSMDeviceAlloc(context, device, NULL, NULL, 4 * ITEMS, &on_device));
    memcpy(shared, (uint32_t[]){5, 6, 7, 8}, 4 * ITEMS);
    MUST(urEnqueueUSMMemcpy(queue, false, on_device, shared, 4 * ITEMS, 0, NULL, &copied));

    uint32_t factor = 10;
    ur_structure_type_t tag = UR_STRUCTURE_TYPE_EXP_KERNEL_ARG_PROPERTIES;
    ur_exp_kernel_arg_properties_t arguments[] = {
        {tag, NULL, UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ, 0, 8, {.memObjTuple = {part}}},
        {tag, NULL, UR_EXP_KERNEL_ARG_TYPE_MEM_OBJ, 1, 8, {.memObjTuple = {make_image(context)}}},
        {tag, NULL, UR_EXP_KERNEL_ARG_TYPE_SAMPLER, 2, 8, {.sampler = sampler}},
        {tag, NULL, UR_EXP_KERNEL_ARG_TYPE_POINTER, 3, 8, {.pointer = on_device}},
        {tag, NULL, UR_EXP_KERNEL_ARG_TYPE_VALUE, 4, 4, {.value = &factor}},
    };
    size_t offset = 0, size = ITEMS;
    MUST(urEnqueueKernelLaunchWithArgsExp(queue, read_kernel(context), 1, &offset, &size, NULL, 5,
                                          arguments, NULL, 1, &copied, &launched));

    uint32_t words[WORDS];
    MUST(urEnqueueMemBufferRead(queue, buffer, true, 0, sizeof words, words, 1, &launched, NULL));
    printf("%u %u %u %u\n", words[FIRST], words[FIRST + 1], words[FIRST + 2], words[FIRST + 3]);
    return memcmp(words + FIRST, (uint32_t[]){15, 26, 37, 38}, 4 * ITEMS) != 0;
}
