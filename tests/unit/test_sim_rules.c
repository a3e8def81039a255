/* The simulator on small kernels of its own: what it refuses, reports and computes. */
#include "kernels/sim/floats.h"
#include "tests/unit/support_sim.h"

#include <math.h>

enum { BUFFER_BYTES = 256, SHARED_BYTES = 1024 };

#define ASM(text) "call void asm sideeffect \"" text ";\", \"\"()\n"
#define GLOBAL(offset)                     \
    "%at = add i64 %buffer, " #offset "\n" \
    "%p = inttoptr i64 %at to ptr addrspace(1)\n"
#define FIRST_WARP_ONLY                   \
    "%first = icmp ult i32 %thread, 32\n" \
    "br i1 %first, label %stay, label %leave\nleave:\nret void\nstay:\n"

struct bench {
    struct sim *sim;
    struct tt_launch launch;
    struct tt_error error;
};

static int set_up(void **state)
{
    struct bench *bench = g_new0(struct bench, 1);
    bench->sim = sim_new(target_find("sm_90", nullptr), 1);
    bench->launch = (struct tt_launch){
        .ctas = 1,
        .threads = 64,
        .shared_bytes = SHARED_BYTES,
        .word_count = 1,
        .words = {sim_allocate(bench->sim, BUFFER_BYTES)},
    };
    *state = bench;
    return 0;
}

static int tear_down(void **state)
{
    struct bench *bench = *state;
    sim_free(bench->sim);
    g_free(bench);
    return 0;
}

/* The body has %buffer, %thread and %mine, which points to the thread's own i32 in the buffer. */
static bool run(struct bench *bench, const char *body)
{
    g_autofree char *ir =
        g_strdup_printf("declare void @puts()\n"
                        "define void @kernel(%si64 %%buffer) {\n"
                        "%%thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
                        "%%base = inttoptr i64 %%buffer to ptr addrspace(1)\n"
                        "%%mine = getelementptr i32, ptr addrspace(1) %%base, i32 %%thread\n"
                        "%s\nret void\n}",
                        bench->launch.map_count ? "ptr %map, " : "", body);
    return simulate_ir(bench->sim, ir, "kernel", &bench->launch, &bench->error);
}

static void assert_runs(struct bench *bench, const char *body)
{
    if (!run(bench, body))
        fail_msg("%s", bench->error.message);
}

static void assert_fails(struct bench *bench, const char *body, const char *message)
{
    assert_false(run(bench, body));
    assert_int_equal(bench->error.status, TT_KERNEL);
    assert_contains(bench->error.message, message);
}

static uint32_t *buffer_of(struct bench *bench)
{
    return sim_map(bench->sim, bench->launch.words[0], BUFFER_BYTES);
}

static void what_is_unknown_is_refused(void **state)
{
    assert_fails(*state, ASM("trap"), "does not know the operation 'trap'");
    assert_fails(*state, ASM("bar.sync 0, 64, 1"), "operation 'bar.sync %, %, %'");
    assert_fails(*state, ASM("bar.sync 0; trap"), "does not know");
    assert_fails(*state, ASM("bar.sync %"), "does not know the operands of");
    assert_fails(*state, ASM("bar.sync $3"), "does not know the operands of");
    assert_fails(*state, "call i32 @llvm.nvvm.read.ptx.sreg.smid()", "sreg.smid");
    assert_fails(*state, "call void @puts()", "operation 'puts'");
    assert_fails(*state, "store i8 0, ptr null", "address space");
    assert_fails(*state, "nonsense", "not valid IR");
}

static void bad_global_addresses_are_reported(void **state)
{
    struct bench *bench = *state;
    assert_runs(bench, GLOBAL(252) "store i32 0, ptr addrspace(1) %p");
    assert_fails(bench, GLOBAL(256) "store i32 0, ptr addrspace(1) %p",
                 "writes 4 bytes at offset 256 of a global allocation of 256");
    assert_fails(bench, GLOBAL(-4) "load i32, ptr addrspace(1) %p", "in no allocation");
    assert_fails(bench, GLOBAL(8) "load <4 x i32>, ptr addrspace(1) %p", "not aligned to 16");
    assert_fails(bench, GLOBAL(256) "atomicrmw add ptr addrspace(1) %p, i32 1 monotonic",
                 "writes 4 bytes");
    sim_release(bench->sim, bench->launch.words[0]);
    assert_fails(bench, "load i32, ptr addrspace(1) %mine", "in no allocation");
}

static void bad_shared_addresses_are_reported(void **state)
{
    assert_runs(*state, "store i32 0, ptr addrspace(3) inttoptr (i32 2044 to ptr addrspace(3))");
    assert_fails(*state, "store i32 0, ptr addrspace(3) inttoptr (i32 2048 to ptr addrspace(3))",
                 "writes 4 bytes at offset 1024 of shared memory, which has 1024");
    assert_fails(*state, "load i32, ptr addrspace(3) null", "offset -1024");
    assert_fails(*state, ASM("mapa.shared::cluster.u32 0, 1024, 1"), "rank 1 in a cluster of 1");
    assert_fails(*state, ASM("mbarrier.arrive.shared::cta.b64 _, [1032]"),
                 "mbarrier.arrive: CTA 0 has no initialised barrier at offset 8");
}

static void a_deadlock_says_who_waits_for_what(void **state)
{
    assert_fails(*state, FIRST_WARP_ONLY ASM("bar.sync 1, 64"),
                 "deadlock: CTA 0, threads 0-31 wait in bar.sync");
    static const char too_few_arrive[] =
        "call void asm \"mbarrier.init.shared::cta.b64 [1040], 70;\", \"\"()\n"
        "call void asm \"bar.sync 0;\", \"\"()\n"
        "call void asm \"mbarrier.arrive.shared::cta.b64 _, [1040];\", \"\"()\n"
        "call i1 asm \"mbarrier.try_wait.parity.shared::cta.b64 $0, [1040], 0;\", \"=b\"()";
    assert_fails(
        *state, too_few_arrive,
        "threads 0-63 wait in mbarrier.try_wait at offset 16, whose phase 0 lacks 6 of 70");
    assert_runs(*state, FIRST_WARP_ONLY ASM("bar.sync 0")); /* exited warps do not count */
}

static void lanes_must_meet_at_the_same_instruction(void **state)
{
    assert_fails(*state,
                 "%odd = trunc i32 %thread to i1\nbr i1 %odd, label %a, label %b\n"
                 "a:\n" ASM("bar.sync 0") "ret void\nb:\n" ASM("bar.sync 0"),
                 "32 threads must run this together");
}

static void a_shuffle_keeps_to_its_segment(void **state)
{
    /* Lane 3 of each 8. */
    assert_runs(
        *state,
        "%got = call i32 @llvm.nvvm.shfl.sync.idx.i32(i32 -1, i32 %thread, i32 3, i32 6175)\n"
        "store i32 %got, ptr addrspace(1) %mine");
    for (int thread = 0; thread < 64; thread++)
        assert_int_equal(buffer_of(*state)[thread], thread / 8 * 8 + 3);
}

static void a_butterfly_exchanges_lanes(void **state)
{
    assert_runs(
        *state,
        "call void @llvm.nvvm.bar.warp.sync(i32 -1)\n"
        "%got = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %thread, i32 5, i32 31)\n"
        "store i32 %got, ptr addrspace(1) %mine");
    for (int thread = 0; thread < 64; thread++)
        assert_int_equal(buffer_of(*state)[thread], thread ^ 5);
}

static void tf32_ties_round_away_from_zero(void **state)
{
    static const uint32_t given[] = {0x3f800fff, 0x3f801000, 0xbf801000, 0x3f803000};
    static const uint32_t expected[] = {0x3f800000, 0x3f802000, 0xbf802000, 0x3f804000};
    memcpy(buffer_of(*state), given, sizeof given);
    assert_runs(*state, "%wide = load float, ptr addrspace(1) %mine\n"
                        "%got = call i32 @llvm.nvvm.f2tf32.rna(float %wide)\n"
                        "store i32 %got, ptr addrspace(1) %mine");
    assert_memory_equal(buffer_of(*state), expected, sizeof expected);
}

static void mma_multiplies_rows_by_columns(void **state)
{
    /* A[row][k] is 4 * row + k, and B[k][column] is 4 * column + k. */
    assert_runs(*state, FIRST_WARP_ONLY
                "%x = uitofp i32 %thread to double\n"
                "%d = call {double, double} asm \"mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 "
                "{$0, $1}, {$2}, {$3}, {$4, $5};\", \"=d,=d,d,d,d,d\""
                "(double %x, double %x, double 0.0, double 7.0)\n"
                "%odd = extractvalue {double, double} %d, 1\n"
                "%twice = call double @llvm.fma.f64(double %odd, double 2.0, double 0.0)\n"
                "%got = fptoui double %twice to i32\n"
                "store i32 %got, ptr addrspace(1) %mine");
    for (int lane = 0; lane < 32; lane++) {
        int sum = 7;
        for (int k = 0; k < 4; k++)
            sum += (lane / 4 * 4 + k) * ((lane % 4 * 2 + 1) * 4 + k);
        assert_int_equal(buffer_of(*state)[lane], 2 * sum);
    }
    assert_fails(*state, ASM("mma.sync.aligned.m8n8k8.row.col.f32.f16.f16.f32 {0}, {0}, {0}, {0}"),
                 "f16 has no shape m8n8k8");
}

/* Each thread copies its own i32 to %slot, which is at %place. */
#define COPY(source_bytes)                                                             \
    "%offset = shl i32 %thread, 2\n"                                                   \
    "%place = add i32 %offset, 1024\n"                                                 \
    "%slot = inttoptr i32 %place to ptr addrspace(3)\n"                                \
    "call void asm \"cp.async.ca.shared.global.L2::128B [$0], [$1], 4, " #source_bytes \
    ";\", \"r,l\"(i32 %place, ptr addrspace(1) %mine)\n"
#define COMMIT ASM("cp.async.commit_group")
#define AWAIT(pending) ASM("cp.async.wait_group " #pending)
#define COPY_BACK "%got = load i32, ptr addrspace(3) %slot\nstore i32 %got, ptr addrspace(1) %mine"

static uint32_t copied(struct bench *bench, const char *body)
{
    memset(buffer_of(bench), 0x11, BUFFER_BYTES);
    assert_runs(bench, body);
    return buffer_of(bench)[9];
}

static void a_copy_lands_at_its_wait(void **state)
{
    assert_int_equal(copied(*state, COPY(4) COMMIT AWAIT(0) COPY_BACK), 0x11111111);
    assert_int_equal(copied(*state, COPY(3) COMMIT COMMIT AWAIT(1) COPY_BACK), 0x111111);
    assert_int_equal(copied(*state, COPY(4) COMMIT AWAIT(1) COPY_BACK), UINT32_MAX);
    assert_int_equal(copied(*state, COPY(4) AWAIT(0) COPY_BACK), UINT32_MAX);
    assert_runs(*state, ASM("cp.async.cg.shared.global [1024], [0], 16, 0"));
    assert_fails(*state, ASM("cp.async.cg.shared.global [1024], [0], 16, 1"), "in no allocation");
    assert_fails(*state, ASM("cp.async.cg.shared.global [1024], [0], 8, 0"), "cannot copy 8");
    assert_fails(*state, COPY(4) "store i32 7, ptr addrspace(3) %slot", "in flight");
}

static void ldmatrix_deals_out_rows_or_columns(void **state)
{
    uint16_t *elements = (uint16_t *)buffer_of(*state);
    for (int transposed = 0; transposed < 2; transposed++) {
        for (int i = 0; i < BUFFER_BYTES / 2; i++)
            elements[i] = (uint16_t)i;
        g_autofree char *body =
            g_strconcat(COPY(4) COMMIT AWAIT(0) ASM("bar.sync 0") FIRST_WARP_ONLY
                        "%step = shl i32 %thread, 4\n"
                        "%line = add i32 %step, 1024\n"
                        "%both = call {i32, i32} asm \"ldmatrix.sync.aligned.m8n8.x2",
                        transposed ? ".trans" : "",
                        ".shared.b16 {$0, $1}, [$2];\", \"=r,=r,r\"(i32 %line)\n"
                        "%got = extractvalue {i32, i32} %both, 1\n"
                        "store i32 %got, ptr addrspace(1) %mine",
                        nullptr);
        assert_runs(*state, body);
        for (int i = 0; i < 64; i++)
            assert_int_equal(elements[i], 64 + (transposed ? i % 8 * 8 + i / 8 : i));
    }
}

static void moving_a_nan_keeps_its_bits(void **state)
{
    memset(buffer_of(*state), 0xff, BUFFER_BYTES);
    assert_runs(*state, "%nan = load bfloat, ptr addrspace(1) %mine\n" FIRST_WARP_ONLY
                        "%bits = bitcast bfloat %nan to i16\n"
                        "%wide = zext i16 %bits to i32\n"
                        "store i32 %wide, ptr addrspace(1) %mine");
    assert_int_equal(buffer_of(*state)[0], 0xffff);
}

static uint32_t last_writer(uint32_t seed)
{
    struct bench bench = {.sim = sim_new(target_find("sm_90", nullptr), seed),
                          .launch = {.ctas = 1, .threads = 256, .word_count = 1}};
    bench.launch.words[0] = sim_allocate(bench.sim, BUFFER_BYTES);
    assert_runs(&bench, "store i32 %thread, ptr addrspace(1) %base");
    const uint32_t thread = *buffer_of(&bench);
    sim_free(bench.sim);
    return thread;
}

static void the_seed_decides_the_order(void **)
{
    uint32_t warps = 0;
    for (uint32_t seed = 0; seed < 8; seed++) {
        assert_int_equal(last_writer(seed), last_writer(seed));
        warps |= 1U << last_writer(seed) / 32;
    }
    assert_true(__builtin_popcount(warps) >= 3);
}

static void an_overlapping_launch_must_wait(void **state)
{
    static const char read[] = "load i32, ptr addrspace(1) %mine";
    static const char write[] = "store i32 0, ptr addrspace(1) %mine";
    struct bench *bench = *state;
    bench->launch.overlaps = true;
    assert_runs(bench, read);
    assert_runs(bench, read);
    assert_fails(bench, write, "writes global memory that the previous kernel may still be using");
    assert_runs(bench, ASM("griddepcontrol.wait") "store i32 0, ptr addrspace(1) %mine");
    assert_fails(bench, read, "griddepcontrol.wait must come first");
    buffer_of(bench); /* a copy in between ends the overlap */
    assert_runs(bench, write);
    buffer_of(bench);
    assert_runs(bench, read);
}

static void launches_have_the_drivers_limits(void **state)
{
    struct bench *bench = *state;
    struct tt_launch *launch = &bench->launch;
    const struct tt_launch sound = *launch;
    launch->threads = 1056;
    assert_fails(bench, "", "1056 threads");
    *launch = sound;
    launch->shared_bytes = 228 << 10;
    assert_fails(bench, "", "sm_90 allows 232448");
    *launch = sound;
    launch->cluster = 2;
    assert_fails(bench, "", "whole clusters");
    *launch = sound;
    launch->word_count = 2;
    assert_fails(bench, "", "takes 0 tensor maps and 1 words");
}

/* Of the buffer, as 4 rows of 32 elements. */
static struct tt_tensor_map *add_map(struct bench *bench)
{
    bench->launch.map_count = 1;
    bench->launch.maps[0] = (struct tt_tensor_map){
        bench->launch.words[0], {4, 32, 32, TT_BF16, 1}, {.columns = 32, .rows = 4, .swizzle = 64}};
    return &bench->launch.maps[0];
}

static void tensor_maps_have_the_drivers_limits(void **state)
{
    add_map(*state)->address += 8;
    assert_fails(*state, "", "tensor map 0: its address");
    add_map(*state)->matrix.ld = 36;
    assert_fails(*state, "", "stride, 72 bytes");
    add_map(*state)->box.rows = 257;
    assert_fails(*state, "", "box is 257x32");
    add_map(*state)->box.columns = 64;
    assert_fails(*state, "", "its swizzle spans 64");
    add_map(*state);
    assert_fails(*state,
                 "call void asm \"cp.async.bulk.prefetch.tensor.2d.L2.global [$0, {4, 0}];\", "
                 "\"l\"(ptr %map)",
                 "column 4, which is not aligned");
}

static void tma_swizzles_and_fills_with_zeros(void **state)
{
    /* The box starts one unit to the left of the matrix. Rows 2 and 3 swap neighbouring units. */
    static const uint32_t expected[] = {0, 1, 2, 3, 0, 5, 6, 7, 9, 0, 11, 10, 13, 0, 15, 14};
    add_map(*state);
    for (uint32_t i = 0; i < BUFFER_BYTES / 4; i++)
        buffer_of(*state)[i] = 1 + i / 4;
    assert_runs(
        *state,
        "%leads = icmp eq i32 %thread, 0\n"
        "br i1 %leads, label %load, label %wait\n"
        "load:\n"
        "call void asm \"mbarrier.init.shared::cta.b64 [2040], 1;\", \"\"()\n"
        "call void asm \"mbarrier.arrive.expect_tx.shared::cta.b64 _, [2040], 256;\", \"\"()\n"
        "call void asm \"cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::"
        "bytes [1024], [$0, {-8, 0}], [2040];\", \"l\"(ptr %map)\n"
        "br label %wait\n"
        "wait:\n"
        "call void asm \"bar.sync 0;\", \"\"()\n"
        "call i1 asm \"mbarrier.try_wait.parity.shared::cta.b64 $0, [2040], 0;\", \"=b\"()\n"
        "%box = inttoptr i32 1024 to ptr addrspace(3)\n"
        "%from = getelementptr i32, ptr addrspace(3) %box, i32 %thread\n"
        "%got = load i32, ptr addrspace(3) %from\n"
        "store i32 %got, ptr addrspace(1) %mine");
    for (uint32_t i = 0; i < BUFFER_BYTES / 4; i++)
        assert_int_equal(buffer_of(*state)[i], expected[i / 4]);
}

static void tma_stores_whole_units(void **state)
{
    add_map(*state)->matrix = (struct tt_matrix){.rows = 3, .columns = 9, .ld = 32, TT_BF16, 1};
    memset(buffer_of(*state), 0, BUFFER_BYTES);
    assert_runs(*state, "call void asm \"cp.async.bulk.tensor.2d.global.shared::cta.bulk_group "
                        "[$0, {0, 0}], [1024];\", \"l\"(ptr %map)\n"
                        "call void asm \"cp.async.bulk.commit_group;\", \"\"()\n"
                        "call void asm \"cp.async.bulk.wait_group.read 0;\", \"\"()");
    for (uint32_t i = 0; i < BUFFER_BYTES / 4; i++)
        assert_int_equal(buffer_of(*state)[i], i / 16 < 3 && i % 16 < 8 ? UINT32_MAX : 0);
}

/* Every number survives, and the midpoint to the next goes to whichever of them is even. */
static void assert_rounds(float (*widen)(uint16_t), uint16_t (*narrow)(float), uint16_t infinity)
{
    for (uint16_t bits = 0; bits + 1 < infinity; bits++) {
        const float value = widen(bits), middle = value + (widen(bits + 1) - value) / 2;
        assert_int_equal(narrow(value), bits);
        assert_int_equal(narrow(-value), bits | 0x8000);
        assert_int_equal(narrow(middle), bits + bits % 2);
        assert_int_equal(narrow(nextafterf(middle, 0)), bits);
        assert_int_equal(narrow(nextafterf(middle, INFINITY)), bits + 1);
    }
    assert_true(isinf(widen(infinity)) && isnan(widen(0xffff)));
    assert_int_equal(narrow(0x1.fffffep127F), infinity);
    assert_int_equal(narrow(NAN), 0x7fff);
}

static void narrow_floats_round_to_nearest_even(void **)
{
    assert_true(sim_from_f16(0x3c00) == 1 && sim_from_f16(1) == 0x1p-24F);
    assert_true(sim_from_f16(0x7bff) == 65504 && sim_from_bf16(0xc040) == -3);
    assert_rounds(sim_from_f16, sim_to_f16, 0x7c00);
    assert_rounds(sim_from_bf16, sim_to_bf16, 0x7f80);
}

#define ON_BENCH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_BENCH(what_is_unknown_is_refused),
        ON_BENCH(bad_global_addresses_are_reported),
        ON_BENCH(bad_shared_addresses_are_reported),
        ON_BENCH(a_deadlock_says_who_waits_for_what),
        ON_BENCH(lanes_must_meet_at_the_same_instruction),
        ON_BENCH(a_shuffle_keeps_to_its_segment),
        ON_BENCH(a_butterfly_exchanges_lanes),
        ON_BENCH(tf32_ties_round_away_from_zero),
        ON_BENCH(mma_multiplies_rows_by_columns),
        ON_BENCH(a_copy_lands_at_its_wait),
        ON_BENCH(ldmatrix_deals_out_rows_or_columns),
        ON_BENCH(moving_a_nan_keeps_its_bits),
        ON_BENCH(an_overlapping_launch_must_wait),
        ON_BENCH(launches_have_the_drivers_limits),
        ON_BENCH(tensor_maps_have_the_drivers_limits),
        ON_BENCH(tma_swizzles_and_fills_with_zeros),
        ON_BENCH(tma_stores_whole_units),
        cmocka_unit_test(the_seed_decides_the_order),
        cmocka_unit_test(narrow_floats_round_to_nearest_even),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
