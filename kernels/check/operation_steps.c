/* The operations around a product: copies, registers and tensor memory. */
#include "kernels/check/steps.h"

/* ldmatrix and stmatrix */

/* In the order of the key `matrix`. */
enum matrix { M8N8, M16N16, M8N16, M16N8 };
enum { PLAIN = 1 << 0, TRANS = 1 << 1 };

static const struct matrix_form {
    enum key operation;
    enum matrix shape;
    unsigned isas, transposes;
    int most;
} matrix_forms[] = {
    {KEY_LDMATRIX, M8N8, ISA_NVIDIA, PLAIN | TRANS, 4},
    {KEY_LDMATRIX, M16N16, ISA_SINCE_SM100, TRANS, 2},
    {KEY_LDMATRIX, M8N16, ISA_SINCE_SM100, PLAIN, 4},
    {KEY_STMATRIX, M8N8, ISA_SINCE_SM90, PLAIN | TRANS, 4},
    {KEY_STMATRIX, M16N8, ISA_SINCE_SM100, TRANS, 4},
};

static bool matrix_form(const struct reading *reading, const struct matrix_form *form,
                        const char *name, const char *shape, struct rejection *why)
{
    const int count = reading_get(reading, form->operation, 1);
    const unsigned asked = reading_get(reading, KEY_TRANS, false) ? TRANS : PLAIN;
    if (reading_has(reading, KEY_TRANS) && !(form->transposes & asked))
        return reject(why, RULE_MATRIX_COPY, "%s.%s %s transposes", name, shape,
                      asked == TRANS ? "never" : "always");
    return (is_power_of_two(count) && count <= form->most) ||
           reject(why, RULE_MATRIX_COPY, "%s.%s moves %s matrices", name, shape,
                  form->most == 2 ? "1 or 2" : "1, 2 or 4");
}

static bool matrix_copy(const struct reading *reading, enum key operation, struct rejection *why)
{
    const enum matrix shape = reading_get(reading, KEY_MATRIX, M8N8);
    const char *name = key_info(operation).knob.key, *word = key_info(KEY_MATRIX).knob.words[shape];
    for (size_t i = 0; i < G_N_ELEMENTS(matrix_forms); i++) {
        const struct matrix_form *form = &matrix_forms[i];
        if (form->operation == operation && form->shape == shape &&
            target_is(reading->target, form->isas))
            return matrix_form(reading, form, name, word, why);
    }
    return reject(why, RULE_MATRIX_COPY, "%s has no %s.%s", reading->target->name, name, word);
}

static bool ldmatrix(const struct reading *reading, struct rejection *why)
{
    return !reading_has(reading, KEY_LDMATRIX) || matrix_copy(reading, KEY_LDMATRIX, why);
}

static bool stmatrix(const struct reading *reading, struct rejection *why)
{
    return !reading_has(reading, KEY_STMATRIX) || matrix_copy(reading, KEY_STMATRIX, why);
}

/* A form that is named without an operation must suit one of the two. */
static bool either_copy(const struct reading *reading, struct rejection *why)
{
    return !reading_has(reading, KEY_MATRIX) || reading_has(reading, KEY_LDMATRIX) ||
           reading_has(reading, KEY_STMATRIX) ||
           matrix_copy(reading,
                       reading_get(reading, KEY_MATRIX, 0) == M16N8 ? KEY_STMATRIX : KEY_LDMATRIX,
                       why);
}

static bool mat_shape(const struct reading *reading, struct rejection *why)
{
    const int *shape = reading_value(reading, KEY_MAT_SHAPE)->numbers;
    const int depth = reading_piece(reading);
    return !reading_has(reading, KEY_MAT_SHAPE) ||
           (shape[AXIS_M] == SWIZZLE_ROWS && shape[AXIS_N] == SWIZZLE_ROWS &&
            shape[AXIS_K] == depth) ||
           reject(why, RULE_MAT_SHAPE, "a matrix is 8 rows of 16 bytes: 8,8,%d for %s", depth,
                  tt_dtype_name(reading->types.a));
}

/* Asynchronous copies */

static bool wrong_copy_size(const struct target *target, struct rejection *why)
{
    g_autoptr(GString) sizes = g_string_new(nullptr);
    for (int bytes = 1; why->explain && bytes <= BANK_WIDEST_ACCESS; bytes++) {
        if (target->async_copy_sizes >> bytes & 1)
            g_string_append_printf(sizes, "%s%d", sizes->len ? ", " : "", bytes);
    }
    return reject(why, RULE_ASYNC_COPY, "the sizes of %s's copies are %s bytes", target->name,
                  sizes->str);
}

static bool async_copy(const struct reading *reading, struct rejection *why)
{
    enum { CACHE_ALL, CACHE_GLOBAL };
    const struct target *target = reading->target;
    if (!reading_has(reading, KEY_CP_ASYNC))
        return true;
    const int bytes = reading_get(reading, KEY_CP_ASYNC, 0);
    if (!target->async_copy_sizes)
        return reject(why, RULE_ASYNC_COPY, "%s copies to shared memory only through registers",
                      target->name);
    if (bytes > BANK_WIDEST_ACCESS || !(target->async_copy_sizes >> bytes & 1))
        return wrong_copy_size(target, why);
    return reading_get(reading, KEY_CACHE, CACHE_ALL) != CACHE_GLOBAL || bytes == 16 ||
           reject(why, RULE_ASYNC_COPY, "cp.async.cg copies only 16 bytes");
}

enum { TMA_MAX_RANK = 5, IM2COL_LEAST_RANK = 3 };

/* The rank that the keys name or imply. */
static int tma_rank_of(const struct reading *reading)
{
    const struct value *box = reading_value(reading, KEY_TMA_BOX);
    const int implied = box->given ? box->count : reading_get(reading, KEY_IM2COL_OFFSETS, 1) + 2;
    return reading_get(reading, KEY_TMA_RANK, implied);
}

static bool tma_rank(const struct reading *reading, struct rejection *why)
{
    const int rank = tma_rank_of(reading);
    return (rank >= 1 && rank <= TMA_MAX_RANK) ||
           reject(why, RULE_TMA, "a TMA tensor has 1 to %d dimensions", TMA_MAX_RANK);
}

static bool tma_mode(const struct reading *reading, struct rejection *why)
{
    const int rank = tma_rank_of(reading);
    const bool has_offsets = reading_get(reading, KEY_IM2COL_OFFSETS, 0) > 0;
    if (!reading_get(reading, KEY_TMA_MODE, has_offsets))
        return !has_offsets || reject(why, RULE_TMA, "only the im2col mode takes offsets");
    if (rank < IM2COL_LEAST_RANK)
        return reject(why, RULE_TMA, "im2col needs at least %d dimensions", IM2COL_LEAST_RANK);
    return reading_get(reading, KEY_IM2COL_OFFSETS, rank - 2) == rank - 2 ||
           reject(why, RULE_TMA, "im2col takes two offsets fewer than its %d dimensions", rank);
}

static bool tma_box(const struct reading *reading, struct rejection *why)
{
    const struct value *box = reading_value(reading, KEY_TMA_BOX);
    if (!box->given)
        return true;
    if (box->count != tma_rank_of(reading))
        return reject(why, RULE_TMA, "tma_box must have tma_rank numbers");
    int bits = 0; /* of a row, which is the last dimension */
    for (int i = 0; i < box->count; i++) {
        bits = box->numbers[i] * reading_bits(reading);
        if (box->numbers[i] > TMA_MAX_BOX_ROWS)
            return reject(why, RULE_TMA, "a box is at most %d long", TMA_MAX_BOX_ROWS);
    }
    const int swizzle = reading_get(reading, KEY_SWIZZLE, 0);
    if (bits % (SWIZZLE_PIECE_BYTES * 8))
        return reject(why, RULE_TMA, "a box's rows must be multiples of %d bytes",
                      SWIZZLE_PIECE_BYTES);
    return !swizzle || bits <= swizzle * 8 ||
           reject(why, RULE_TMA, "a box's rows must not be longer than the swizzle's %d bytes",
                  swizzle);
}

static bool setmaxnreg(const struct reading *reading, struct rejection *why)
{
    enum { LEAST = 24, MOST = 256 };
    const int count = reading_get(reading, KEY_SETMAXNREG, LEAST);
    return (count >= LEAST && count <= MOST && count % REGISTER_STEP == 0) ||
           reject(why, RULE_SETMAXNREG, "setmaxnreg takes a multiple of %d from %d to %d",
                  REGISTER_STEP, LEAST, MOST);
}

/* Tensor memory */

static bool tmem_allocation(const struct reading *reading, struct rejection *why)
{
    enum { LEAST = 32 };
    const int columns = reading_get(reading, KEY_TMEM_COLUMNS, LEAST);
    return (is_power_of_two(columns) && columns >= LEAST && columns <= TMEM_COLUMNS) ||
           reject(why, RULE_TENSOR_MEMORY, "tmem_columns must be a power of two from %d to %d",
                  LEAST, TMEM_COLUMNS);
}

static bool tmem_copy(const struct reading *reading, struct rejection *why)
{
    /* By the words of tmem_copy: a bit for each word of tmem_multicast that goes with it. */
    static const struct {
        unsigned multicasts;
        const char *text;
    } shapes[] = {{1, "none"},
                  {1, "none"},
                  {1, "none"},
                  {2 | 4, "warpx2_02_13 or warpx2_01_23"},
                  {8, "warpx4"}};
    if (!reading_has(reading, KEY_TMEM_COPY) || !reading_has(reading, KEY_TMEM_MULTICAST))
        return true;
    const int shape = reading_get(reading, KEY_TMEM_COPY, 0);
    return (shapes[shape].multicasts >> reading_get(reading, KEY_TMEM_MULTICAST, 0) & 1) ||
           reject(why, RULE_TMEM_COPY, "the multicast of tcgen05.cp.%s must be %s",
                  key_info(KEY_TMEM_COPY).knob.words[shape], shapes[shape].text);
}

/* In the order of the key `tmem_access`. */
static const struct {
    int registers; /* of one repetition */
    bool has_offset;
} tmem_accesses[] = {{1, false}, {1, false}, {2, false}, {4, false}, {1, true}};

static bool tmem_registers(const struct reading *reading, struct rejection *why)
{
    enum { MOST = 128 };
    const int least = tmem_accesses[reading_get(reading, KEY_TMEM_ACCESS, 0)].registers;
    const int count = reading_get(reading, KEY_TMEM_REGISTERS, least);
    return (is_power_of_two(count) && count >= least && count <= MOST) ||
           reject(why, RULE_TMEM_ACCESS,
                  "this shape moves a power of two of registers, from %d to %d", least, MOST);
}

static bool tmem_offset(const struct reading *reading, struct rejection *why)
{
    const bool needed = tmem_accesses[reading_get(reading, KEY_TMEM_ACCESS, 0)].has_offset;
    return !reading_has(reading, KEY_TMEM_ACCESS) ||
           reading_get(reading, KEY_TMEM_OFFSET, needed) == needed ||
           reject(why, RULE_TMEM_ACCESS, "16x32bx2 needs an offset, and no other shape takes one");
}

const struct step operation_steps[] = {
    {ldmatrix, SUSPECTS(KEY_LDMATRIX, KEY_TRANS, KEY_MATRIX)},
    {stmatrix, SUSPECTS(KEY_STMATRIX, KEY_TRANS, KEY_MATRIX)},
    {either_copy, SUSPECTS(KEY_TRANS, KEY_MATRIX)},
    {mat_shape, SUSPECTS(KEY_MAT_SHAPE)},
    {async_copy, SUSPECTS(KEY_CP_ASYNC, KEY_CACHE)},
    {tma_rank, SUSPECTS(KEY_TMA_RANK, KEY_TMA_BOX, KEY_IM2COL_OFFSETS)},
    {tma_mode, SUSPECTS(KEY_IM2COL_OFFSETS, KEY_TMA_RANK, KEY_TMA_MODE)},
    {tma_box, SUSPECTS(KEY_TMA_BOX, KEY_TMA_RANK)},
    {setmaxnreg, SUSPECTS(KEY_SETMAXNREG)},
    {tmem_allocation, SUSPECTS(KEY_TMEM_COLUMNS)},
    {tmem_copy, SUSPECTS(KEY_TMEM_MULTICAST)},
    {tmem_registers, SUSPECTS(KEY_TMEM_REGISTERS)},
    {tmem_offset, SUSPECTS(KEY_TMEM_OFFSET)},
    {},
};
