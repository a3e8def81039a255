/* Our declarations of the CUDA driver and of cuBLASLt must agree with NVIDIA's own headers. */
#include "kernels/runtime/cuda_api.h"
#include "search/cuda/cublaslt_api.h"
#include "tests/unit/support.h"

#include <glib.h>

#if __has_include(<cublasLt.h>)

#include <cublasLt.h>
#include <cuda.h>

#define SAME_PLACE(ours, our_member, theirs, their_member) \
    assert_int_equal(offsetof(struct ours, our_member), offsetof(theirs, their_member))

static void test_constants(void **state G_GNUC_UNUSED)
{
#define X(name, value) assert_int_equal(name, value);
    TT_CUDA_CONSTANTS(X)
    CUBLASLT_CONSTANTS(X)
#undef X
}

/* Each must be declared under this very name: a macro would mean that it has a newer version. */
static void test_function_names(void **state G_GNUC_UNUSED)
{
#undef cuEventElapsedTime /* its second version came only with CUDA 12.8, and is called the same \
                           */
    extern int cuEventElapsedTime(void); // NOLINT(readability-identifier-naming)
#define X(name, result, parameters)                \
    assert_string_equal(#name, G_STRINGIFY(name)); \
    assert_int_equal(sizeof(&(name)), sizeof(void *));
    TT_CUDA_FUNCTIONS(X)
    CUBLASLT_FUNCTIONS(X)
#undef X
}

static void test_structs(void **state G_GNUC_UNUSED)
{
    assert_int_equal(sizeof(struct tt_cuda_tensor_map), sizeof(CUtensorMap));
    assert_int_equal(_Alignof(struct tt_cuda_tensor_map) % _Alignof(CUtensorMap), 0);

    assert_int_equal(sizeof(struct tt_cuda_launch_attribute), sizeof(CUlaunchAttribute));
    SAME_PLACE(tt_cuda_launch_attribute, value[0], CUlaunchAttribute,
               value.programmaticStreamSerializationAllowed);
    SAME_PLACE(tt_cuda_launch_attribute, value[2], CUlaunchAttribute, value.clusterDim.z);

    assert_int_equal(sizeof(struct tt_cuda_launch_config), sizeof(CUlaunchConfig));
    SAME_PLACE(tt_cuda_launch_config, block, CUlaunchConfig, blockDimX);
    SAME_PLACE(tt_cuda_launch_config, shared_bytes, CUlaunchConfig, sharedMemBytes);
    SAME_PLACE(tt_cuda_launch_config, stream, CUlaunchConfig, hStream);
    SAME_PLACE(tt_cuda_launch_config, attributes, CUlaunchConfig, attrs);
    SAME_PLACE(tt_cuda_launch_config, attribute_count, CUlaunchConfig, numAttrs);

    assert_int_equal(sizeof(struct tt_cuda_copy), sizeof(CUDA_MEMCPY2D));
    SAME_PLACE(tt_cuda_copy, from.memory_type, CUDA_MEMCPY2D, srcMemoryType);
    SAME_PLACE(tt_cuda_copy, from.device, CUDA_MEMCPY2D, srcDevice);
    SAME_PLACE(tt_cuda_copy, from.pitch, CUDA_MEMCPY2D, srcPitch);
    SAME_PLACE(tt_cuda_copy, to.host, CUDA_MEMCPY2D, dstHost);
    SAME_PLACE(tt_cuda_copy, to.pitch, CUDA_MEMCPY2D, dstPitch);
    SAME_PLACE(tt_cuda_copy, width, CUDA_MEMCPY2D, WidthInBytes);

    assert_int_equal(sizeof(struct cublaslt_candidate), sizeof(cublasLtMatmulHeuristicResult_t));
    SAME_PLACE(cublaslt_candidate, algorithm, cublasLtMatmulHeuristicResult_t, algo);
}

#define TESTS                                                                \
    cmocka_unit_test(test_constants), cmocka_unit_test(test_function_names), \
        cmocka_unit_test(test_structs)

#else

static void test_needs_headers(void **state G_GNUC_UNUSED)
{
    print_message("CUDA_HOME has no include/cublasLt.h\n");
    skip();
}

#define TESTS cmocka_unit_test(test_needs_headers)

#endif

int main(void)
{
    const struct CMUnitTest tests[] = {TESTS};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
