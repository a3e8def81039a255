/*
 * The doubles of hipBLASLt and rocBLAS. They multiply f32 and bf16 on the host, column-major, with
 * the numbers of AMD's headers spelled out. hipBLASLt's candidates take 15, 14 and 13 microseconds,
 * and rocBLAS takes $DOUBLE_ROCBLAS_US, or 16.
 */
#include "search/gpu/blaslt_api.h"
#include "search/hip/rocblas_api.h"
#include "tests/tools/hip_double/double.h"

#define X(name, symbol, parameters) int hipblasLt##symbol parameters;
BLASLT_FUNCTIONS(X)
#undef X
#define X(name, result, parameters) result name parameters;
ROCBLAS_FUNCTIONS(X)
#undef X
hipblaslt_get_version hipblasLtGetVersion; // NOLINT(readability-identifier-naming)

enum { CANDIDATES = 3, NOT_SUPPORTED = 7, AS_STORED = 111, TRANSPOSED = 112 };

struct matrix {
    int element_bytes; /* 0 for other types */
    int64_t rows, columns, ld, batch, stride;
    bool transposed;
    uint64_t address;
};

struct product {
    struct matrix a, b, c, bias;
    bool relu;
    float alpha, beta;
    double us;
};

static char *element(const struct matrix *matrix, int64_t batch, int64_t row, int64_t column)
{
    const int64_t index = batch * matrix->stride + (matrix->transposed ? row * matrix->ld + column
                                                                       : column * matrix->ld + row);
    return double_map(matrix->address + index * matrix->element_bytes, matrix->element_bytes);
}

/* A bf16 is the upper half of an f32. */
static float get(const struct matrix *matrix, int64_t batch, int64_t row, int64_t column)
{
    float value = 0;
    memcpy((char *)&value + sizeof value - matrix->element_bytes,
           element(matrix, batch, row, column), matrix->element_bytes);
    return value;
}

static void put(const struct matrix *matrix, int64_t batch, int64_t row, int64_t column,
                float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    if (matrix->element_bytes == 2)
        bits = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    memcpy(element(matrix, batch, row, column), &bits, matrix->element_bytes);
}

static void compute(const struct product *product, int64_t batch, int64_t row, int64_t column)
{
    const struct matrix *a = &product->a;
    double sum = 0;
    for (int64_t k = 0; k < (a->transposed ? a->rows : a->columns); k++)
        sum += (double)get(a, batch, row, k) * get(&product->b, batch, k, column);
    sum *= product->alpha;
    if (product->beta != 0)
        sum += product->beta * get(&product->c, batch, row, column);
    if (product->bias.address)
        sum += get(&product->bias, 0, row, 0);
    put(&product->c, batch, row, column, product->relu && sum < 0 ? 0 : (float)sum);
}

static double run(const void *work)
{
    const struct product *product = work;
    const struct matrix *c = &product->c;
    const int64_t count = element(c, 0, 0, 0) ? c->batch * c->columns * c->rows : 0;
    for (int64_t i = 0; i < count; i++)
        compute(product, i / c->rows / c->columns, i % c->rows, i / c->rows % c->columns);
    return product->us;
}

/* The real ones load a kernel at its first launch. */
static int queue(void *stream, const struct product *product, bool *loaded)
{
    REQUIRE(*loaded || !double_is_capturing());
    *loaded = true;
    double_queue(stream, run, product, sizeof *product);
    return 0;
}

/* ---- hipBLASLt */

static int bytes_of_hip_type(int type)
{
    return (type == 0) * 4 + (type == 14) * 2;
}

struct operation {
    int64_t attributes[5]; /* the two transposes, the epilogue, the bias and its type */
};

struct candidate {
    uint64_t algorithm[3], workspace_bytes, rest[3];
};

int hipblasLtCreate(void **handle)
{
    ENTER();
    REQUIRE(!double_is_capturing());
    *handle = g_malloc(1);
    return 0;
}

int hipblasLtGetVersion([[maybe_unused]] void *handle, int *version)
{
    ENTER();
    *version = double_version() >= 70000000 ? 100100 : 1000;
    return 0;
}

int hipblasLtMatmulPreferenceCreate(void **preference)
{
    ENTER();
    *preference = g_new0(uint64_t, 1);
    return 0;
}

int hipblasLtMatmulPreferenceSetAttribute(void *preference, int attribute, const void *value,
                                          size_t bytes)
{
    ENTER();
    REQUIRE(attribute == 1 && bytes == sizeof(uint64_t));
    memcpy(preference, value, bytes);
    return 0;
}

int hipblasLtMatmulDescCreate(void **operation, int compute_type, int scale_type)
{
    ENTER();
    if (compute_type != 2 || scale_type != 0)
        return NOT_SUPPORTED;
    *operation =
        g_memdup2(&(struct operation){{AS_STORED, AS_STORED, 1}}, sizeof(struct operation));
    return 0;
}

int hipblasLtMatmulDescSetAttribute(void *operation, int attribute, const void *value, size_t bytes)
{
    ENTER();
    if (attribute > 4)
        return NOT_SUPPORTED;
    REQUIRE(bytes == (attribute == 3 ? 8 : 4));
    memcpy(&((struct operation *)operation)->attributes[attribute], value, bytes);
    return 0;
}

int hipblasLtMatmulDescDestroy(void *operation)
{
    g_free(operation);
    return 0;
}

int hipblasLtMatrixLayoutCreate(void **layout, int type, uint64_t rows, uint64_t columns,
                                int64_t ld)
{
    ENTER();
    REQUIRE(ld >= (int64_t)rows);
    const struct matrix matrix = {bytes_of_hip_type(type), (int64_t)rows, (int64_t)columns, ld,
                                  .batch = 1};
    *layout = g_memdup2(&matrix, sizeof matrix);
    return 0;
}

int hipblasLtMatrixLayoutSetAttribute(void *layout, int attribute, const void *value, size_t bytes)
{
    ENTER();
    struct matrix *matrix = layout;
    REQUIRE((attribute == 0 && bytes == 4) || (attribute == 1 && bytes == 8));
    memcpy(attribute ? &matrix->stride : &matrix->batch, value, bytes);
    return 0;
}

int hipblasLtMatrixLayoutDestroy(void *layout)
{
    g_free(layout);
    return 0;
}

int hipblasLtMatmulAlgoGetHeuristic([[maybe_unused]] void *handle, void *operation, void *a,
                                    [[maybe_unused]] void *b, void *c, void *d, void *preference,
                                    int most, void *results, int *count)
{
    ENTER();
    REQUIRE(c == d && most >= CANDIDATES && *(uint64_t *)preference == 32 << 20);
    const bool has_epilogue = ((struct operation *)operation)->attributes[2] < 8;
    *count =
        has_epilogue && ((struct matrix *)a)->element_bytes && ((struct matrix *)c)->element_bytes
            ? CANDIDATES
            : 0;
    for (int i = 0; i < *count; i++)
        ((struct candidate *)results)[i] = (struct candidate){.algorithm = {i, 0xa160}};
    return 0;
}

static struct matrix placed(const void *layout, uint64_t address, int64_t operation)
{
    REQUIRE(operation == AS_STORED || operation == TRANSPOSED);
    struct matrix matrix = *(const struct matrix *)layout;
    matrix.address = address;
    matrix.transposed = operation == TRANSPOSED;
    return matrix;
}

int hipblasLtMatmul([[maybe_unused]] void *handle, void *operation, const void *alpha, uint64_t a,
                    void *a_layout, uint64_t b, void *b_layout, const void *beta, uint64_t c,
                    void *c_layout, uint64_t d, void *d_layout, const void *algorithm,
                    uint64_t workspace, size_t workspace_bytes, void *stream)
{
    static bool loaded[CANDIDATES];
    ENTER();
    const uint64_t *choice = algorithm;
    REQUIRE(c == d && c_layout == d_layout && choice[1] == 0xa160);
    double_map(workspace, workspace_bytes);
    const int64_t *attributes = ((struct operation *)operation)->attributes;
    const struct product product = {
        .a = placed(a_layout, a, attributes[0]),
        .b = placed(b_layout, b, attributes[1]),
        .c = placed(c_layout, c, AS_STORED),
        .bias = {bytes_of_hip_type((int)attributes[4]),
                 .address = attributes[2] & 4 ? attributes[3] : 0},
        .relu = attributes[2] & 2,
        .alpha = *(const float *)alpha,
        .beta = *(const float *)beta,
        .us = 15 - (double)choice[0],
    };
    return queue(stream, &product, &loaded[choice[0]]);
}

/* ---- rocBLAS */

struct rocblas {
    void *stream;
    uint64_t workspace;
    bool loaded;
};

int rocblas_get_version_string(char *version, size_t bytes)
{
    ENTER();
    g_strlcpy(version, double_version() >= 70000000 ? "5.1.0.62d0a1f4b3-dirty" : "4.3.0.8ebd6c11",
              bytes);
    return 0;
}

int rocblas_create_handle(void **handle)
{
    ENTER();
    *handle = g_new0(struct rocblas, 1);
    return 0;
}

int rocblas_set_stream(void *handle, void *stream)
{
    ENTER();
    ((struct rocblas *)handle)->stream = stream;
    return 0;
}

int rocblas_set_workspace(void *handle, uint64_t address, size_t bytes)
{
    ENTER();
    REQUIRE(!double_is_capturing());
    double_map(address, bytes);
    ((struct rocblas *)handle)->workspace = address;
    return 0;
}

static int bytes_of_rocblas_type(int type)
{
    return (type == 151) * 4 + (type == 168) * 2;
}

#define PARAMETERS(x) uint64_t x, int x##_type, int x##_ld, int64_t x##_stride
#define MATRIX(x, rows, columns, operation)                                                \
    placed(&(struct matrix){bytes_of_rocblas_type(x##_type), rows, columns, x##_ld, batch, \
                            .stride = x##_stride},                                         \
           x, operation)

int rocblas_gemm_strided_batched_ex(void *handle, int a_operation, int b_operation, int m, int n,
                                    int k, const void *alpha, PARAMETERS(a), PARAMETERS(b),
                                    const void *beta, PARAMETERS(c), PARAMETERS(d), int batch,
                                    int compute_type, int algorithm, int32_t solution,
                                    uint32_t flags)
{
    ENTER();
    struct rocblas *library = handle;
    REQUIRE(library->workspace && !algorithm && !solution && !flags);
    REQUIRE(c == d && c_type == d_type && c_ld == d_ld && c_stride == d_stride);
    if (compute_type != 151 || !bytes_of_rocblas_type(a_type) || !bytes_of_rocblas_type(c_type))
        return NOT_SUPPORTED;
    const char *us = g_getenv("DOUBLE_ROCBLAS_US");
    const struct product product = {
        .a = MATRIX(a, k, k, a_operation), /* only its depth is read */
        .b = MATRIX(b, k, k, b_operation),
        .c = MATRIX(c, m, n, AS_STORED),
        .alpha = *(const float *)alpha,
        .beta = *(const float *)beta,
        .us = us ? g_ascii_strtod(us, nullptr) : 16,
    };
    return queue(library->stream, &product, &library->loaded);
}
