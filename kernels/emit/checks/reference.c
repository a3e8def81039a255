/* The reference product: a CTA computes a square tile, and each thread a small square of that. */
#include "kernels/emit/checks/parts.h"

enum {
    SQUARE = 4,
    SQUARES = REFERENCE_TILE / SQUARE,
    DEPTH = 16,                     /* of K at a time */
    LINE = REFERENCE_TILE + SQUARE, /* sums, padded against bank conflicts */
    PANEL = DEPTH * LINE,
};
static_assert(CHECK_THREADS == SQUARES * SQUARES, "one square a thread");
static_assert(sizeof(double) * 2 * PANEL <= REFERENCE_SHARED_BYTES, "room for both inputs");

struct reference_tile {
    ir_value matrix;    /* in the batch */
    ir_value origin[2]; /* its first row in A, and its first column in B */
};

/* Copies DEPTH x REFERENCE_TILE of an input to shared memory, with zeros beyond its edges. */
static void stage_input(struct ir *ir, const struct tt_problem *problem, enum tt_operand input,
                        const struct reference_tile *tile, ir_value k_origin, ir_value panel)
{
    const enum tt_dtype dtype = problem->dtype[input];
    const int words = input == TT_A ? REFERENCE_A : REFERENCE_B;
    ir_value extent = word(ir, input == TT_A ? REFERENCE_M : REFERENCE_N);
    ir_value start =
        element_address(ir, word(ir, words + INPUT_ADDRESS),
                        ir_mul(ir, tile->matrix, word(ir, words + INPUT_BATCH_STRIDE)), dtype);
    ir_value line = ir_rem(ir, hw_thread_index(ir), DEPTH);
    ir_value k = ir_add(ir, k_origin, wide(ir, line));
    for (int step = 0; step < REFERENCE_TILE; step += CHECK_THREADS / DEPTH) {
        ir_value place = ir_add(ir, ir_div(ir, hw_thread_index(ir), DEPTH), step);
        ir_value along = ir_add(ir, tile->origin[input], wide(ir, place));
        ir_value inside = ir_and(ir, ir_lt(ir, along, extent), ir_lt(ir, k, word(ir, REFERENCE_K)));
        /* Loading element 0 instead of branching lets all the loads overlap. */
        ir_value index = ir_select(ir, inside, index_in_input(ir, words, along, k), ir_i64(ir, 0));
        ir_value address = element_address(ir, start, index, dtype);
        ir_value value = element_widen(ir, ir_load(ir, element_type(ir, dtype), address), dtype);
        ir_store(ir,
                 element_address(ir, panel, ir_add(ir, ir_mul(ir, line, LINE), place),
                                 problem->accumulator),
                 ir_select(ir, inside, value, LLVMConstNull(LLVMTypeOf(value))));
    }
}

/* Sums each panel apart before adding it in, which keeps the rounding error of long sums low. */
static void multiply_panels(struct ir *ir, enum tt_dtype dtype, const ir_value lines[2],
                            ir_value sums[SQUARE][SQUARE])
{
    ir_type type = LLVMGetAllocatedType(sums[0][0]), vector = LLVMVectorType(type, SQUARE);
    ir_value parts[SQUARE][SQUARE];
    for (int k = 0; k < DEPTH; k++) {
        ir_value offset = ir_i32(ir, (int64_t)k * LINE);
        ir_value a = ir_load(ir, vector, element_address(ir, lines[TT_A], offset, dtype));
        ir_value b = ir_load(ir, vector, element_address(ir, lines[TT_B], offset, dtype));
        for (int i = 0; i < SQUARE * SQUARE; i++) {
            ir_value *part = &parts[i / SQUARE][i % SQUARE];
            *part = ir_multiply_add(ir, ir_element(ir, a, i / SQUARE),
                                    ir_element(ir, b, i % SQUARE), k ? *part : LLVMConstNull(type));
        }
    }
    for (int i = 0; i < SQUARE * SQUARE; i++)
        accumulate(ir, sums[i / SQUARE][i % SQUARE], parts[i / SQUARE][i % SQUARE]);
}

static void store_square(struct ir *ir, enum tt_dtype dtype, ir_value matrix, ir_value top,
                         ir_value left, ir_value sums[SQUARE][SQUARE])
{
    ir_value m = word(ir, REFERENCE_M), n = word(ir, REFERENCE_N);
    for (int i = 0; i < SQUARE * SQUARE; i++) {
        ir_value row = ir_add(ir, top, i / SQUARE), column = ir_add(ir, left, i % SQUARE);
        ir_value index = ir_add(ir, ir_mul(ir, ir_add(ir, ir_mul(ir, matrix, m), row), n), column);
        IR_IF (ir, ir_and(ir, ir_lt(ir, row, m), ir_lt(ir, column, n)))
            ir_store(ir, element_address(ir, word(ir, REFERENCE_OUTPUT), index, dtype),
                     ir_get(ir, sums[i / SQUARE][i % SQUARE]));
    }
}

static void compute_tile(struct ir *ir, const struct tt_problem *problem,
                         const struct reference_tile *tile)
{
    const enum tt_dtype dtype = problem->accumulator;
    ir_value row = ir_mul(ir, ir_div(ir, hw_thread_index(ir), SQUARES), SQUARE);
    ir_value column = ir_mul(ir, ir_rem(ir, hw_thread_index(ir), SQUARES), SQUARE);
    const ir_value panels[] = {ir_shared_base(ir),
                               element_address(ir, ir_shared_base(ir), ir_i32(ir, PANEL), dtype)};
    const ir_value lines[] = {element_address(ir, panels[TT_A], row, dtype),
                              element_address(ir, panels[TT_B], column, dtype)};
    ir_value sums[SQUARE][SQUARE];
    for (int i = 0; i < SQUARE * SQUARE; i++)
        sums[i / SQUARE][i % SQUARE] =
            ir_variable(ir, "sum", LLVMConstNull(element_sum_type(ir, dtype)));
    IR_FOR (ir, k, ir_i64(ir, 0), word(ir, REFERENCE_K), ir_i64(ir, DEPTH)) {
        for (enum tt_operand input = TT_A; input <= TT_B; input++)
            stage_input(ir, problem, input, tile, k.index, panels[input]);
        hw_sync_cta(ir);
        multiply_panels(ir, dtype, lines, sums);
        hw_sync_cta(ir);
    }
    store_square(ir, dtype, tile->matrix, ir_add(ir, tile->origin[TT_A], wide(ir, row)),
                 ir_add(ir, tile->origin[TT_B], wide(ir, column)), sums);
}

void check_emit_reference(struct ir *ir, const struct tt_problem *problem)
{
    begin(ir, CHECK_REFERENCE, REFERENCE_WORDS);
    ir_value down = ir_ceil_div(ir, word(ir, REFERENCE_M), REFERENCE_TILE);
    ir_value across = ir_ceil_div(ir, word(ir, REFERENCE_N), REFERENCE_TILE);
    ir_value tiles = ir_mul(ir, ir_mul(ir, down, across), word(ir, REFERENCE_BATCH));
    IR_FOR (ir, number, wide(ir, hw_cta_index(ir)), tiles, wide(ir, hw_cta_count(ir))) {
        ir_value band = ir_div(ir, number.index, across);
        const struct reference_tile tile = {
            .matrix = ir_div(ir, band, down),
            .origin = {ir_mul(ir, ir_rem(ir, band, down), REFERENCE_TILE),
                       ir_mul(ir, ir_rem(ir, number.index, across), REFERENCE_TILE)},
        };
        compute_tile(ir, problem, &tile);
    }
    ir_function_end(ir);
}
