#include "kernels/runtime/cuda.h"

#include <stdio.h>

bool tt_cuda_open(struct tt_driver *driver, struct tt_error *error)
{
    static const char *const files[] = {"libcuda.so.1", nullptr};
    static const struct tt_symbol symbols[] = {
#define X(name, cuda, hip, parameters) {#cuda, offsetof(struct tt_driver, name)},
        TT_DRIVER_FUNCTIONS(X)
#undef X
#define X(name, result, parameters) {#name, offsetof(struct tt_driver, cuda.name)},
            TT_CUDA_FUNCTIONS(X)
#undef X
    };
    if (!tt_library_open(files, symbols, sizeof symbols / sizeof *symbols, driver, error))
        return tt_error_prefix(error, "NVIDIA needs a driver for CUDA 12.4 or later");
    return tt_driver_check(driver, driver->init(0), "NVIDIA's driver did not start", error);
}

int tt_cuda_target(const struct tt_driver *driver, int device, char target[16])
{
    int major = 0, minor = 0;
    int result =
        driver->device_attribute(&major, TT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    if (result == TT_DRIVER_SUCCESS)
        result = driver->device_attribute(&minor, TT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                          device);
    snprintf(target, 16, "sm_%d%d", major, minor);
    return result;
}

static int swizzle_mode(int bytes)
{
    switch (bytes) {
    case 32:
        return TT_CU_TENSOR_MAP_SWIZZLE_32B;
    case 64:
        return TT_CU_TENSOR_MAP_SWIZZLE_64B;
    case 128:
        return TT_CU_TENSOR_MAP_SWIZZLE_128B;
    default:
        return TT_CU_TENSOR_MAP_SWIZZLE_NONE;
    }
}

/* TMA only moves bits, except that it rounds to tf32, which wgmma would do by cutting off. */
static int element_kind(enum tt_dtype dtype)
{
    switch (tt_dtype_bits(dtype)) {
    case 8:
        return TT_CU_TENSOR_MAP_DATA_TYPE_UINT8;
    case 16:
        return TT_CU_TENSOR_MAP_DATA_TYPE_UINT16;
    case 64:
        return TT_CU_TENSOR_MAP_DATA_TYPE_UINT64;
    default:
        return dtype == TT_TF32 ? TT_CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                                : TT_CU_TENSOR_MAP_DATA_TYPE_UINT32;
    }
}

static int encode(const struct tt_cuda *cuda, const struct tt_tensor_map *map,
                  struct tt_cuda_tensor_map *encoded)
{
    const uint64_t extents[] = {map->matrix.columns, map->matrix.rows, map->matrix.batch};
    const uint64_t row_bytes = map->matrix.ld * tt_dtype_bits(map->matrix.dtype) / 8;
    const uint64_t strides[] = {row_bytes, row_bytes * map->matrix.rows};
    const uint32_t box[] = {map->box.columns, map->box.rows, 1}, steps[] = {1, 1, 1};
    void *address = (void *)map->address; // NOLINT(performance-no-int-to-ptr): as the API takes it
    const int promotion = map->box.reads_ahead ? TT_CU_TENSOR_MAP_L2_PROMOTION_L2_256B
                                               : TT_CU_TENSOR_MAP_L2_PROMOTION_NONE;
    return cuda->cuTensorMapEncodeTiled(
        encoded, element_kind(map->matrix.dtype), map->matrix.batch > 1 ? 3 : 2, address, extents,
        strides, box, steps, TT_CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_mode(map->box.swizzle),
        promotion, TT_CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

static struct tt_cuda_launch_config configure(const struct tt_launch *launch, void *stream,
                                              struct tt_cuda_launch_attribute attributes[2])
{
    unsigned count = 0;
    if (launch->cluster > 1)
        attributes[count++] = (struct tt_cuda_launch_attribute){
            TT_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {launch->cluster, 1, 1}};
    if (launch->overlaps)
        attributes[count++] = (struct tt_cuda_launch_attribute){
            TT_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
    return (struct tt_cuda_launch_config){
        .grid = {launch->ctas, 1, 1},
        .block = {launch->threads, 1, 1},
        .shared_bytes = launch->shared_bytes,
        .stream = stream,
        .attributes = attributes,
        .attribute_count = count,
    };
}

bool tt_cuda_launch(const struct tt_driver *driver, const struct tt_kernel *kernel,
                    const struct tt_launch *launch, void *stream, struct tt_error *error)
{
    struct tt_cuda_tensor_map maps[TT_OPERAND_COUNT];
    void *parameters[TT_OPERAND_COUNT + TT_MAX_LAUNCH_WORDS];
    for (int i = 0; i < launch->map_count; i++) {
        if (!tt_driver_check(driver, encode(&driver->cuda, &launch->maps[i], &maps[i]),
                             "encoding a tensor map", error))
            return false;
        parameters[i] = &maps[i];
    }
    for (int i = 0; i < launch->word_count; i++)
        parameters[launch->map_count + i] = (void *)&launch->words[i];

    struct tt_cuda_launch_attribute attributes[2];
    const struct tt_cuda_launch_config config = configure(launch, stream, attributes);
    return tt_driver_check(
        driver, driver->cuda.cuLaunchKernelEx(&config, kernel->function, parameters, nullptr),
        "launching a kernel", error);
}

/* The answer depends on how multiprocessors are grouped, which the driver tells only this way. */
bool tt_cuda_resident_clusters(const struct tt_driver *driver, int shared_bytes,
                               int clusters[TT_MAX_CLUSTER + 1], struct tt_error *error)
{
    static const char empty[] =
        ".version 7.8\n.target sm_90\n.address_size 64\n.entry empty() {ret;}";
    struct tt_kernel kernel;
    if (!tt_driver_load(driver, empty, "empty", shared_bytes, &kernel, error))
        return false;
    int result = TT_DRIVER_SUCCESS;
    for (int size = 2; size <= TT_MAX_CLUSTER && result == TT_DRIVER_SUCCESS; size++) {
        const struct tt_launch launch = {
            .ctas = size, .threads = 1, .shared_bytes = shared_bytes, .cluster = size};
        struct tt_cuda_launch_attribute attributes[2];
        const struct tt_cuda_launch_config config = configure(&launch, nullptr, attributes);
        result =
            driver->cuda.cuOccupancyMaxActiveClusters(&clusters[size], kernel.function, &config);
    }
    driver->module_unload(kernel.module);
    return tt_driver_check(driver, result, "counting the clusters that fit", error);
}
