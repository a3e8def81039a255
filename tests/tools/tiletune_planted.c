/*
 * A tiletune whose compiler plants faults, to show that verification catches each of them.
 *
 * The linker routes compile_product() and invariance_check() here. $PLANTED_FAULT names the fault.
 * It goes into the configs that have the keys in $PLANTED_IN, or into all.
 */
#include "kernels/compile.h"

#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
GBytes *__real_compile_product(const struct plan *plan, enum code_form form,
                               struct tt_error *error);
GBytes *__wrap_compile_product(const struct plan *plan, enum code_form form,
                               struct tt_error *error);
bool __real_invariance_check(struct plan *plan, struct rejection *why);
bool __wrap_invariance_check(struct plan *plan, struct rejection *why);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

#define WAIT "griddepcontrol\\.wait;"
#define ROUND(n) "cvt.rn.bf16.f32 h, \\" #n "; cvt.f32.bf16 \\" #n ", h; "

/* These capture the result, and the first two inputs. */
#define PTX_FMA(type) "fma\\.rn\\." type "\\s+(%\\w+), (%\\w+), (%\\w+),"
#define IR_FMA(type) \
    "%(\\S+) = call " type " @llvm\\.fma\\.f\\d+\\(" type " (\\S+), " type " (\\S+),"
#define IR_TO_TF32(n)                                                 \
    "%i" #n ".\\1 = call i32 @llvm.nvvm.f2tf32.rna(float \\" #n ")\n" \
    "%f" #n ".\\1 = bitcast i32 %i" #n ".\\1 to float\n"

/* Edits of the PTX, or of the IR that a simulator runs. The spin ends after three seconds. */
static const struct {
    const char *name, *pattern, *replacement;
} edits[] = {
    {"no-wait", WAIT, ""},
    {"fault", WAIT, "\\0 { .reg .b64 z; mov.b64 z, 8; st.global.u64 [z], z; }"},
    {"spin", WAIT,
     "\\0 { .reg .b64 t, end; .reg .pred p; mov.u64 end, %globaltimer; add.u64 end, end, "
     "3000000000; "
     "spin: mov.u64 t, %globaltimer; setp.lt.u64 p, t, end; @p bra spin; }"},
    /* Needs split_k, and no swap: the parts are rounded on their way to the CTA that sums them. */
    {"bf16-sums", "st\\.shared\\.v2\\.[bf]32[^{]*\\{(%\\w+), (%\\w+)\\}",
     "{ .reg .b16 h; " ROUND(1) ROUND(2) "} \\0"},
    /* These need family=simt. */
    {"tf32-for-f32", PTX_FMA("f32") "(.*;)",
     "{ .reg .b32 a, b; cvt.rna.tf32.f32 a, \\2; cvt.rna.tf32.f32 b, \\3; fma.rn.f32 \\1, a, b, "
     "\\4 }"},
    {"tf32-for-f32", IR_FMA("float"),
     IR_TO_TF32(2) IR_TO_TF32(3) "%\\1 = call float @llvm.fma.f32(float %f2.\\1, float %f3.\\1,"},
    {"f32-for-f64", PTX_FMA("f64") "(.*;)",
     "{ .reg .f32 n; .reg .f64 a; cvt.rn.f32.f64 n, \\2; cvt.f64.f32 a, n; fma.rn.f64 \\1, a, \\3, "
     "\\4 }"},
    {"f32-for-f64", IR_FMA("double"),
     "%n.\\1 = fptrunc double \\2 to float\n%a.\\1 = fpext float %n.\\1 to double\n"
     "%\\1 = call double @llvm.fma.f64(double %a.\\1, double \\3,"},
};

static GBytes *edit(GBytes *code, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, nullptr);
    char *text = g_regex_replace(regex, g_bytes_get_data(code, nullptr),
                                 (gssize)g_bytes_get_size(code), 0, replacement, 0, nullptr);
    g_bytes_unref(code);
    return g_bytes_new_take(text, strlen(text));
}

static void spoil_plan(struct plan *plan, const char *fault)
{
    if (g_str_equal(fault, "half-output"))
        plan->problem.n /= 2;
    if (g_str_equal(fault, "short-k"))
        plan->k_tiles--;
    if (g_str_equal(fault, "out-of-bounds")) /* needs store_slots=0 */
        plan->problem.ld[TT_C] += 8;
#define X(id, name)                          \
    if (g_str_equal(fault, "without-" name)) \
        plan->problem.epilogue &= ~(uint32_t)TT_##id;
    TT_EPILOGUE_STEPS(X)
#undef X
    if (g_str_equal(fault, "silu-for-gelu"))
        plan->problem.epilogue ^= TT_GELU | TT_SILU;
    if (g_str_equal(fault, "compiler-abort"))
        abort();
}

/* Null if the plan is to be left sound. */
static const char *fault_for(const struct plan *plan)
{
    const char *keys = g_getenv("PLANTED_IN");
    struct pins pins = {};
    const bool meant =
        (!keys || pins_parse(&pins, keys, nullptr)) && pins_allow(&pins, &plan->config);
    return meant ? g_getenv("PLANTED_FAULT") : nullptr;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
bool __wrap_invariance_check(struct plan *plan, struct rejection *why)
{
    return __real_invariance_check(plan, why) || g_strcmp0(fault_for(plan), "any-order") == 0;
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
GBytes *__wrap_compile_product(const struct plan *plan, enum code_form form, struct tt_error *error)
{
    const char *fault = fault_for(plan);
    if (!fault)
        return __real_compile_product(plan, form, error);
    struct plan spoiled = *plan;
    spoil_plan(&spoiled, fault);
    GBytes *code = __real_compile_product(&spoiled, form, error);
    for (size_t i = 0; code && i < G_N_ELEMENTS(edits); i++) {
        if (g_str_equal(fault, edits[i].name))
            code = edit(code, edits[i].pattern, edits[i].replacement);
    }
    return code;
}
