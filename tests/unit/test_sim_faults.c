/* Faults planted in the IR of real kernels: the simulator must catch each, under every seed. */
#include "tests/unit/support_sim.h"

#ifdef __SANITIZE_ADDRESS__ /* one order of the warps reaches all of the code */
enum { SEEDS = 1 };
#else
enum { SEEDS = 3 };
#endif

#define TMA_STORES "store_slots=1 instr_shape=64,128,16 block=64,128,64"
#define SHIFTS_REGISTERS "instr_shape=64,192,16 warps_per_cta=8,1 block=256,192,64"
#define MMA(loader) \
    "family=mma instr_shape=16,8,16 warps_per_cta=2,2 tiles_per_warp=2,4 loader=" loader
#define CALL(text) "call void asm sideeffect \"" text ".*"

struct fault {
    const char *name, *keys;
    const char *pattern, *replacement; /* for g_regex_replace() */
    const char *symptom;
};

static const struct fault faults[] = {
    /* The descriptors' high word, with the mode for 64 bytes in place of 128. */
    {"wrong swizzle", "", "i32 1073741888,", "i32 -2147483584,", "wrong"},
    {"wrong stride between atoms", "", "i32 1073741888,", "i32 1073741856,", "wrong"},
    {"wrong transposition", "", "1, 1, 0, 0;", "1, 1, 0, 1;", "wrong"},
    {"wrong stmatrix", TMA_STORES, "x4\\.shared", "x4.trans.shared", "wrong"},

    {"no wait for a full stage", "",
     "call i1 asm sideeffect \"mbarrier.try_wait.*(?=(?:\\n.*){1,12}wgmma.fence)", "and i1 1, 1",
     "CTA"},
    {"no wait for an empty stage", "",
     "call i1 asm sideeffect \"mbarrier.try_wait.*(?=(?:\\n.*){1,12}expect_tx)", "and i1 1, 1",
     "too many arrivals"},
    {"no wait for the last wgmma", "", CALL("wgmma.wait_group.*i32 0\\)"), "", "in flight"},
    {"no commit of wgmma", "", CALL("wgmma.commit_group"), "", "in flight"},
    {"no wgmma fence", "", CALL("wgmma.fence"), "", "wgmma.fence must come first"},
    {"no wait for TMA stores", TMA_STORES, CALL("cp.async.bulk.wait_group"), "", "cp.async.bulk"},
    {"no proxy fence", TMA_STORES, CALL("fence.proxy"), "", "no fence.proxy.async"},
    {"no barrier among the writers", TMA_STORES, CALL("bar.sync \\$0"), "", "cp.async.bulk"},
    {"no barrier after initialising", "cluster=2,2", CALL("barrier.cluster"), "",
     "no initialised barrier"},
    {"no wait for partial sums", "split_k=2",
     "call i1 asm sideeffect \"mbarrier.try_wait.*(?=(?:\\n.*){1,16}mapa)(?!(?:\\n.*){1,16}wgmma)",
     "and i1 1, 1", "has exited"},
    {"no wait until partial sums are delivered", "split_k=2",
     "call i1 asm sideeffect \"mbarrier.try_wait.*(?=(?:\\n.*){1,5}ret void)", "and i1 1, 1",
     "has exited"},
    {"no wait for the previous kernel", "", CALL("griddepcontrol.wait"), "",
     "griddepcontrol.wait must come first"},

    {"early release of a stage", "stages=3", "(wgmma.wait_group.*)i32 1\\)", "\\1i32 2)", "wrong"},
    {"early release of a shared stage", "stages=3 cluster=2,1", "(wgmma.wait_group.*)i32 1\\)",
     "\\1i32 2)", "wrong"},
    {"early exit from a cluster", "cluster=2,1", "(icmp ult i32 %lap\\d*), 2", "\\1, 0",
     "has exited"},

    {"no wait for cp.async", MMA("async"), CALL("cp.async.wait_group"), "", "wrong"},
    {"too short a wait for cp.async", MMA("async stages=3"), "(cp.async.wait_group.*)i32 1\\)",
     "\\1i32 2)", "wrong"},
    {"no commit of cp.async", MMA("async"), CALL("cp.async.commit_group"), "", "wrong"},
    {"no barrier after cp.async", MMA("async"), CALL("bar.sync"), "", "wrong"},
    {"no wait before the stages are reused", MMA("async stages=4 store_slots=1"),
     CALL("cp.async.wait_group.*i32 0\\)"), "", "in flight"},
    {"no zero fill", MMA("async"), "(cp.async.cg.*i32 16, i32) %\\w+\\)", "\\1 16)",
     "global allocation"},
    {"no barrier after storing a stage", MMA("registers"), CALL("bar.sync"), "", "wrong"},
    {"no barrier within a warp", MMA("async store_slots=1"), "call void @llvm.nvvm.bar.warp.sync.*",
     "", "wrong"},
    {"wrong ldmatrix", MMA("async"), "(ldmatrix\\S*)\\.shared", "\\1.trans.shared", "wrong"},
    {"wrong order of mma's registers", MMA("tma"), "\\{\\$4, \\$5, \\$6,", "{$4, $6, $5,", "wrong"},

    {"no bound on columns", "", "i32 204,", "i32 999,", "wrong"},
    {"bound that includes padding", "", "i32 204,", "i32 208,", "wrong"},
    {"no bound on rows", "", "(trunc i64 )%m to", "\\g<1>192 to", "global allocation"},

    {"no release of stages", "", CALL("mbarrier.arrive.shared"), "", "deadlock"},
    {"too many bytes expected", "", "(expect_tx.*i32) %\\w+\\)", "\\1 16400)",
     "lacks 0 of 1 arrivals and 16 bytes"},
    {"too few bytes expected", "", "(expect_tx.*i32) %\\w+\\)", "\\1 8192)", "CTA"},
    {"registers over budget", SHIFTS_REGISTERS, "(setmaxnreg.inc.*i32) \\d+", "\\1 256",
     "wait in setmaxnreg.inc"},
};

static void is_caught(void **state)
{
    const struct fault *fault = *state;
    const struct plan plan =
        sample_plan(tt_problem_dense(130, 204, 330, TT_BF16, "nt"), fault->keys);
    g_autofree char *sound = product_ir(&plan);
    g_autoptr(GRegex) regex = g_regex_new(fault->pattern, 0, 0, nullptr);
    g_autofree char *faulty = g_regex_replace(regex, sound, -1, 0, fault->replacement, 0, nullptr);
    if (strcmp(sound, faulty) == 0)
        fail_msg("the kernel has nothing like %s", fault->pattern);

    struct tt_error error = {};
    if (!simulate_product(&plan, sound, 0, &error))
        fail_msg("without the fault: %s", error.message);
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        assert_false(simulate_product(&plan, faulty, seed, &error));
        assert_contains(error.message, fault->symptom);
    }
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(faults)];
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        tests[i] = (struct CMUnitTest){
            .name = faults[i].name, .test_func = is_caught, .initial_state = (void *)&faults[i]};
    }
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
