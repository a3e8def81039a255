/*
 * Takes the first AMD GPU once through every operation of a device, and prints what comes of it.
 *
 *     hip_walk CODE-OBJECT [CTAS]
 */
#include "search/gpu/gpu_device.h"

#include <stdio.h>

static void walk(struct device *device, GBytes *binary, int ctas)
{
    const struct device_ops *ops = device->ops;
    const uint64_t address = ops->allocate(device, 1 << 30);
    if (!address && device->failure.status == TT_OK) {
        puts("no room");
        return;
    }
    ops->set(device, address, 0, 1 << 20);
    struct device_kernel *kernel = ops->load(device, binary, "kernel");
    g_bytes_unref(binary);

    const struct tt_problem problem = tt_problem_dense(8, 8, 8, TT_BF16, "nt");
    const struct tt_call call = {{address, address, address}, .workspace = address};
    const struct vendor_offer offer = ops->vendor_offer(device, &problem);
    printf("%d candidates from '%s'\n", offer.candidates, offer.library);
    for (int i = 0; i < offer.candidates; i++)
        ops->vendor_launch(device, i, &call);

    ops->begin_graph(device);
    ops->launch(device, kernel, &(struct tt_launch){.ctas = ctas, .threads = 64, .word_count = 1});
    struct device_graph *graph = ops->end_graph(device);
    ops->mark(device, 0);
    ops->replay(device, graph);
    ops->mark(device, 1);
    char items[4][2];
    ops->read(device, items, address, sizeof *items, 100, G_N_ELEMENTS(items));
    printf("%.1f us\n", ops->elapsed_us(device, 0, 1));
    ops->free_graph(device, graph);
    ops->unload(device, kernel);
    ops->release(device, address);
}

int main(int argc, char **argv)
{
    char *code = nullptr;
    size_t bytes = 0;
    if (argc < 2 || !g_file_get_contents(argv[1], &code, &bytes, nullptr))
        return 2;
    struct tt_error error = {};
    struct device *device = gpu_device_open(&hip_maker, GPU_DEFAULT, &error);
    if (device) {
        printf("%s: %.0f GB/s\n", device->info.id, 1e-9 * device->info.gpu.bytes_per_second);
        walk(device, g_bytes_new_take(code, bytes),
             argc > 2 ? (int)g_ascii_strtoll(argv[2], nullptr, 10) : 1);
        error = device->failure;
    }
    static const char *const kinds[] = {[TT_OK] = "done",
                                        [TT_NEGATIVE] = "absent",
                                        [TT_ENVIRONMENT] = "environment",
                                        [TT_NO_MEMORY] = "memory",
                                        [TT_KERNEL] = "kernel"};
    printf("%s: %s\n", kinds[error.status], error.message);
    return 0;
}
