/* The simulator's rules for AMD's waves, waits and buffers, on small kernels of its own. */
#include "kernels/sim/amd/gfx11_adder.h"
#include "kernels/sim/floats.h"
#include "tests/unit/support_sim.h"

#include <math.h>

enum { THREADS = 128, BYTES = 4 * THREADS };

#define CALL(text) "call void @llvm.amdgcn." text "\n"
#define RESOURCE(records, flags)                                                              \
    "%resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) " \
    "%base, i16 0, i64 " #records ", i32 " #flags ")\n"
#define BUFFER_LOAD(scalar_offset)                                                             \
    "%result = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %resource, i32 " \
    "%offset, i32 " #scalar_offset ", i32 0)\n"
#define DIRECT_LOAD(address, bytes)                                                      \
    CALL("raw.ptr.buffer.load.lds(ptr addrspace(8) %resource, ptr addrspace(3) " address \
         ", i32 " #bytes ", i32 %offset, i32 0, i32 0, i32 0)")
#define READ_LDS "%result = load i32, ptr addrspace(3) %own\n"

struct outcome {
    bool ran;
    struct tt_error error;
    uint32_t results[THREADS];
};

/*
 * Word i of the buffer at %base holds i + 1. The body has %thread, its word's %offset there, its
 * word %own in LDS, and its wave's part of LDS, %part. It defines %result.
 */
static struct outcome run(const char *target, const char *body)
{
    g_autofree char *ir =
        g_strdup_printf("@lds = external addrspace(3) global [0 x i8]\n"
                        "define amdgpu_kernel void @kernel(i64 %%from, i64 %%to) {\n"
                        "%%thread = call i32 @llvm.amdgcn.workitem.id.x()\n"
                        "%%offset = shl i32 %%thread, 2\n"
                        "%%first = and i32 %%thread, -64\n"
                        "%%base = inttoptr i64 %%from to ptr addrspace(1)\n"
                        "%%own = getelementptr i32, ptr addrspace(3) @lds, i32 %%thread\n"
                        "%%part = getelementptr i32, ptr addrspace(3) @lds, i32 %%first\n"
                        "%s"
                        "%%results = inttoptr i64 %%to to ptr addrspace(1)\n"
                        "%%place = getelementptr i32, ptr addrspace(1) %%results, i32 %%thread\n"
                        "store i32 %%result, ptr addrspace(1) %%place\nret void\n}",
                        body);
    struct sim *sim = sim_new(target_find(target, nullptr), 1);
    const struct tt_launch launch = {.ctas = 1,
                                     .threads = THREADS,
                                     .shared_bytes = BYTES,
                                     .word_count = 2,
                                     .words = {sim_allocate(sim, BYTES), sim_allocate(sim, BYTES)}};
    uint32_t *words = sim_map(sim, launch.words[0], BYTES);
    for (int i = 0; i < THREADS; i++)
        words[i] = i + 1;
    struct outcome outcome = {};
    outcome.ran = simulate_ir(sim, ir, "kernel", &launch, &outcome.error);
    memcpy(outcome.results, sim_map(sim, launch.words[1], BYTES), BYTES);
    sim_free(sim);
    return outcome;
}

static uint32_t result_of(const char *target, const char *body, int thread)
{
    const struct outcome outcome = run(target, body);
    if (!outcome.ran)
        fail_msg("%s", outcome.error.message);
    return outcome.results[thread];
}

static void assert_fails(const char *target, const char *body, const char *message)
{
    const struct outcome outcome = run(target, body);
    assert_false(outcome.ran);
    assert_contains(outcome.error.message, message);
}

static void a_wave_has_the_targets_width(void **)
{
    static const char body[] = "%result = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %thread)\n";
    assert_int_equal(result_of("gfx942", body, 100), 64);
    assert_int_equal(result_of("gfx1100", body, 100), 96);
}

static void buffer_loads_check_their_range(void **)
{
    assert_int_equal(result_of("gfx942", RESOURCE(42, 131072) BUFFER_LOAD(0), 9), 10);
    assert_int_equal(result_of("gfx942", RESOURCE(42, 131072) BUFFER_LOAD(0), 10), UINT32_MAX);
    assert_int_equal(result_of("gfx942", RESOURCE(42, 131072) BUFFER_LOAD(0), 11), 0);
    assert_int_equal(result_of("gfx942", RESOURCE(40, 131072) BUFFER_LOAD(4), 8), 10);
    assert_int_equal(result_of("gfx942", RESOURCE(40, 131072) BUFFER_LOAD(4), 9), UINT32_MAX);
    assert_fails("gfx942", RESOURCE(1024, 131072) BUFFER_LOAD(4), "of a global allocation of 512");
    assert_fails("gfx942", RESOURCE(40, 0) BUFFER_LOAD(0), "not a raw buffer of gfx942");
    assert_fails("gfx1100", RESOURCE(40, 131072) BUFFER_LOAD(0), "not a raw buffer of gfx1100");
}

static void direct_loads_land_only_at_their_wait(void **)
{
#define LOAD RESOURCE(400, 131072) DIRECT_LOAD("%part", 4)
    assert_int_equal(result_of("gfx942", LOAD CALL("s.waitcnt(i32 0)") READ_LDS, 70), 71);
    assert_int_equal(result_of("gfx942", LOAD CALL("s.waitcnt(i32 0)") READ_LDS, 100), 0);
    assert_int_equal(result_of("gfx942", LOAD CALL("s.waitcnt(i32 1)") READ_LDS, 70), UINT32_MAX);
    assert_int_equal(result_of("gfx942", LOAD CALL("s.barrier()") READ_LDS, 70), UINT32_MAX);
    assert_fails("gfx942", RESOURCE(400, 131072) DIRECT_LOAD("%own", 4) READ_LDS,
                 "the same in the whole wave");
    assert_fails("gfx942", RESOURCE(400, 131072) DIRECT_LOAD("%part", 16) READ_LDS,
                 "gfx942 cannot load 16 bytes");
#define ASYNC                                                                                      \
    CALL("global.load.async.to.lds.b32(ptr addrspace(1) %base, ptr addrspace(3) %own, i32 0, i32 " \
         "0)")
    assert_int_equal(result_of("gfx1250", ASYNC CALL("s.wait.asynccnt(i16 0)") READ_LDS, 70), 1);
    assert_int_equal(result_of("gfx1250", ASYNC READ_LDS, 70), UINT32_MAX);
}

static void a_barrier_needs_a_wait_for_lds(void **)
{
#define EXCHANGE(wait) "store i32 7, ptr addrspace(3) %own\n" wait CALL("s.barrier()") READ_LDS
    assert_int_equal(result_of("gfx90a", EXCHANGE(CALL("s.waitcnt(i32 49279)")), 0), 7);
    assert_int_equal(result_of("gfx1200", EXCHANGE(CALL("s.wait.dscnt(i16 0)")), 0), 7);
    assert_fails("gfx90a", EXCHANGE(""), "has not waited for");
    assert_fails("gfx1100", EXCHANGE(CALL("s.waitcnt(i32 49279)")), "has not waited for");
    assert_fails("gfx1200", EXCHANGE(CALL("s.waitcnt(i32 0)")), "an instruction for each count");
}

static void gfx11_needs_the_inputs_in_both_halves(void **)
{
    assert_fails(
        "gfx1100",
        "%a = insertelement <4 x i32> zeroinitializer, i32 %thread, i32 0\n"
        "%d = call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x16.iu8.v8i32.v4i32(i1 1, <4 x i32> "
        "%a, i1 1, <4 x i32> zeroinitializer, <8 x i32> zeroinitializer, i1 0)\n"
        "%result = extractelement <8 x i32> %d, i32 0\n",
        "must hold the same A as lane 0");
}

/* sum + 3 * b0 + 8 * b1 */
static double on_gfx11(double sum, double b0, double b1)
{
    enum { ELEMENTS = GFX11_SIDE * GFX11_SIDE };
    const double a[ELEMENTS] = {3, [GFX11_SIDE] = 8}, b[ELEMENTS] = {b0, [GFX11_SIDE] = b1};
    double sums[ELEMENTS] = {sum};
    gfx11_multiply(a, b, sums);
    return sums[0];
}

/* The first two are published measurements of a gfx1151. */
static void gfx11_adds_opposite_signs_inexactly(void **)
{
    assert_true(on_gfx11(1, 8, 4) == 57);
    assert_true(on_gfx11(-1, 8, 4) == 55 + 0x1p-18);
    assert_true(on_gfx11(0, -0.0, -0.0) == 0);
    assert_true(on_gfx11(-4, 0, 0) == -4); /* so padding K with zeros changes no bits */
    assert_true(isnan(on_gfx11(1, NAN, 4)));
}

static void fnuz_floats_have_their_own_range(void **)
{
    assert_true(sim_from_input(0x7f, TT_E4M3FNUZ) == 240);
    assert_true(sim_from_input(0x81, TT_E4M3FNUZ) == -0x1p-10F);
    assert_true(sim_from_input(0xff, TT_E5M2FNUZ) == -57344);
    assert_true(sim_from_input(0x01, TT_E5M2FNUZ) == 0x1p-17F);
    assert_true(isnan(sim_from_input(0x80, TT_E4M3FNUZ)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wave_has_the_targets_width),
        cmocka_unit_test(buffer_loads_check_their_range),
        cmocka_unit_test(direct_loads_land_only_at_their_wait),
        cmocka_unit_test(a_barrier_needs_a_wait_for_lds),
        cmocka_unit_test(gfx11_needs_the_inputs_in_both_halves),
        cmocka_unit_test(gfx11_adds_opposite_signs_inexactly),
        cmocka_unit_test(fnuz_floats_have_their_own_range),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
