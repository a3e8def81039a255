#include "tests/unit/support_sim.h"

#include "kernels/runtime/integers.h"
#include "kernels/sim/floats.h"

#include <inttypes.h>

enum { PADDING = 0xffff };

struct plan sample_plan(struct tt_problem problem, const char *keys)
{
    struct tt_error error = {};
    struct pins plain = {}, changes = {};
    assert_true(pins_parse(&plain,
                           "instr_shape=64,64,16 warps_per_cta=4,1 tiles_per_warp=1,1 "
                           "block=64,64,64 swizzle=128 stages=2 cluster=1,1 split_k=1 group_m=1",
                           &error));
    assert_true(pins_parse(&changes, keys, &error));
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        if (pins_have(&changes, knob))
            config_set(&plain.values, knob, config_get(&changes.values, knob));
    }
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++)
        problem.ld[operand] = tt_round_up(problem.ld[operand], 8);
    struct plan plan;
    if (!plan_make_or_fail(&plan, target_find("sm_90", nullptr), &problem, &plain.values, &error))
        fail_msg("%s: %s", keys, error.message);
    return plan;
}

char *product_ir(const struct plan *plan)
{
    g_autoptr(GBytes) ir = compile_product(plan, CODE_IR, nullptr);
    assert_non_null(ir);
    return g_strndup(g_bytes_get_data(ir, nullptr), g_bytes_get_size(ir));
}

bool simulate_ir(struct sim *sim, const char *ir, const char *kernel,
                 const struct tt_launch *launch, struct tt_error *error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(ir, strlen(ir));
    struct sim_kernel *loaded = sim_load(sim, bytes, kernel, error);
    const bool ran = loaded && sim_launch(sim, loaded, launch, error);
    g_clear_pointer(&loaded, sim_unload);
    return ran;
}

static uint16_t encode(enum tt_dtype dtype, int value)
{
    return dtype == TT_F16 ? sim_to_f16((float)value) : sim_to_bf16((float)value);
}

/* Fills an input, and returns its values by line and then K. */
static int8_t *draw_input(GRand *random, const struct tt_problem *problem, enum tt_operand operand,
                          uint16_t *stored)
{
    const int64_t lines = operand == TT_A ? problem->m : problem->n, ld = problem->ld[operand];
    const bool k_major = tt_problem_k_major(problem, operand);
    int8_t *values = g_new(int8_t, lines * problem->k);
    for (int64_t i = 0; i < lines * problem->k; i++) {
        const int64_t line = i / problem->k, k = i % problem->k;
        values[i] = (int8_t)g_rand_int_range(random, -1, 2);
        stored[k_major ? line * ld + k : k * ld + line] =
            encode(problem->dtype[operand], values[i]);
    }
    return values;
}

static bool compare(const struct tt_problem *problem, const int8_t *a, const int8_t *b,
                    const uint16_t *c, struct tt_error *error)
{
    for (int64_t i = 0; i < problem->m * problem->ld[TT_C]; i++) {
        const int64_t row = i / problem->ld[TT_C], column = i % problem->ld[TT_C];
        int sum = 0;
        for (int64_t k = 0; column < problem->n && k < problem->k; k++)
            sum += a[row * problem->k + k] * b[column * problem->k + k];
        const uint16_t expected = column < problem->n ? encode(problem->dtype[TT_C], sum) : PADDING;
        if (c[i] != expected)
            return tt_fail(error, TT_NEGATIVE,
                           "wrong at row %" PRId64 ", column %" PRId64 ": 0x%04x, not 0x%04x", row,
                           column, c[i], expected);
    }
    return true;
}

static bool rewrite_first_byte(struct sim *sim, int threads, uint64_t address,
                               struct tt_error *error)
{
    static const char ir[] = "define void @rewrite(i64 %address) {\n"
                             "  %p = inttoptr i64 %address to ptr addrspace(1)\n"
                             "  %byte = load i8, ptr addrspace(1) %p\n"
                             "  store i8 %byte, ptr addrspace(1) %p\n"
                             "  ret void\n"
                             "}";
    const struct tt_launch launch = {
        .ctas = 1, .threads = threads, .word_count = 1, .words = {address}};
    return simulate_ir(sim, ir, "rewrite", &launch, error);
}

bool simulate_product(const struct plan *plan, const char *ir, uint32_t seed,
                      struct tt_error *error)
{
    const struct tt_problem *problem = &plan->problem;
    struct sim *sim = sim_new(plan->target, seed);
    struct tt_call call = {};
    uint64_t *addresses = call.operands;
    uint16_t *stored[TT_OPERAND_COUNT];
    for (enum tt_operand operand = TT_A; operand <= TT_C; operand++) {
        const uint64_t bytes = tt_matrix_bytes(tt_problem_matrix(problem, operand));
        addresses[operand] = sim_allocate(sim, bytes);
        stored[operand] = memset(sim_map(sim, addresses[operand], bytes), (uint8_t)PADDING, bytes);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree int8_t *a = draw_input(random, problem, TT_A, stored[TT_A]);
    g_autofree int8_t *b = draw_input(random, problem, TT_B, stored[TT_B]);
    const struct tt_launch launch =
        tt_recipe_bind(&plan->recipe, TT_PASS_PRODUCT, problem, &call, 2);
    const bool right =
        rewrite_first_byte(sim, plan->target->warp_threads, addresses[TT_A], error) &&
        simulate_ir(sim, ir, tt_pass_name(TT_PASS_PRODUCT), &launch, error) &&
        compare(problem, a, b, stored[TT_C], error);
    sim_free(sim);
    return right;
}
