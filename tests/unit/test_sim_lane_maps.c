/*
 * The simulator's MFMA and WMMA against lane maps from AMD's calculator and from Triton. Matrices
 * are dealt to the lanes as those maps say, and the result must lie where they say.
 */
#include "kernels/sim/floats.h"
#include "tests/unit/support_amd.h"
#include "tests/unit/support_sim.h"

#include <jansson.h>

enum { A, B, C, D, MATRICES };
enum { LANE_BYTES = 64, MATRIX_BYTES = 64 * LANE_BYTES };

/* The columns of intrinsics.tsv. */
enum { TARGET, INTRINSIC, SIGNATURE, MNEMONIC = 10, PLAIN_ARGUMENTS };

struct trial {
    const struct target *target;
    enum tt_dtype dtypes[MATRICES];
    char **columns;
    const json_t *maps;
};

static char *reference_path(const char *name)
{
    const char *folder = g_getenv("TILETUNE_TEST_DATA");
    return g_build_filename(folder ? folder : "", "reference", "amd", name, nullptr);
}

static int number(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static uint64_t encode(int value, enum tt_dtype dtype)
{
    switch (dtype) {
    case TT_F64: {
        uint64_t bits = 0;
        memcpy(&bits, &(double){value}, sizeof bits);
        return bits;
    }
    case TT_F32:
    case TT_TF32: {
        uint32_t bits = 0;
        memcpy(&bits, &(float){(float)value}, sizeof bits);
        return bits;
    }
    case TT_F16:
        return sim_to_f16((float)value);
    case TT_BF16:
        return sim_to_bf16((float)value);
    default:
        break;
    }
    const int fraction_bits = tt_dtype_precision(dtype) - 1;
    if (fraction_bits < 0 || value == 0)
        return (uint32_t)value;
    const int bias = (64 >> fraction_bits) - (dtype == TT_E4M3 || dtype == TT_E5M2);
    return (value < 0) << 7 | (bias + abs(value) - 1) << fraction_bits;
}

/*
 * From -2 to 2, or from 0 where opposite signs add inexactly. Unsigned inputs reach past 127, where
 * a signed reading would differ.
 */
static int element(const struct trial *trial, int matrix, const int at[3])
{
    uint32_t hash = ((matrix * 16 + at[0]) * 128 + at[1]) * 128 + at[2];
    for (int round = 0; round < 2; round++)
        hash = (hash ^ hash >> 15) * 0x9e3779b1;
    const int least = target_adds_exactly(trial->target, trial->dtypes[A]) ? -2 : 0;
    return (int)(hash >> 8) % 5 + (trial->dtypes[matrix] == TT_U8 ? 126 : least);
}

static int expected_sum(const struct trial *trial, const int at[3])
{
    int sum = element(trial, C, at);
    for (int k = 0; k < number(trial->maps, "k"); k++)
        sum += element(trial, A, (int[]){at[0], at[1], k}) *
               element(trial, B, (int[]){at[0], k, at[2]});
    return sum;
}

static void apply_bases(const json_t *bases, int index, int at[3])
{
    for (size_t bit = 0; bit < json_array_size(bases); bit++) {
        for (int axis = 0; axis < 3 && index >> bit & 1; axis++)
            at[axis] ^= (int)json_integer_value(json_array_get(json_array_get(bases, bit), axis));
    }
}

/* Writes A, B or C into the lanes' registers, or compares D with them. */
static void visit(const struct trial *trial, int matrix, uint8_t *memory)
{
    const json_t *map = json_object_get(trial->maps, (const char *[]){"a", "b", "d", "d"}[matrix]);
    const size_t bytes = number(map, "bits") / 8, count = number(map, "count");
    for (size_t i = 0; i < trial->target->warp_threads * count; i++) {
        int at[3] = {};
        apply_bases(json_object_get(map, "lane"), (int)(i / count), at);
        apply_bases(json_object_get(map, "elem"), (int)(i % count), at);
        uint8_t *place = memory + (size_t)matrix * MATRIX_BYTES + i / count * LANE_BYTES +
                         i % count * number(map, "stride") * bytes;
        const uint64_t bits =
            encode(matrix == D ? expected_sum(trial, at) : element(trial, matrix, at),
                   trial->dtypes[matrix]);
        if (matrix != D)
            memcpy(place, &bits, bytes);
        else if (memcmp(place, &bits, bytes) != 0)
            fail_msg("%s on %s: lane %zu, element %zu", trial->columns[INTRINSIC],
                     trial->target->name, i / count, i % count);
    }
}

/* The reference's plain arguments are for signed integers and for E4M3. */
static const char *modifier(const struct trial *trial, char **arguments, int index)
{
    if (strstr(trial->columns[INTRINSIC], "iu8") && (index == 0 || index == 2))
        return trial->dtypes[index / 2] == TT_S8 ? "true" : "false";
    if (strstr(trial->columns[INTRINSIC], "f8f6f4") && index >= 3)
        return index <= 4 && trial->dtypes[index - 3] == TT_E5M2 ? "1" : "0";
    return arguments[index];
}

static char *kernel_of(const struct trial *trial)
{
    g_auto(GStrv) types = g_strsplit_set(trial->columns[SIGNATURE], "(,)", -1);
    g_auto(GStrv) arguments = g_strsplit(trial->columns[PLAIN_ARGUMENTS], ", ", -1);
    GString *ir = g_string_new("define amdgpu_kernel void @kernel(i64 %buffer) {\n"
                               "%lane = call i32 @llvm.amdgcn.workitem.id.x()\n"
                               "%base = inttoptr i64 %buffer to ptr addrspace(1)\n");
    for (int matrix = A; matrix <= D; matrix++)
        g_string_append_printf(ir,
                               "%%at%c = getelementptr [64 x [%d x i8]], ptr addrspace(1) %%base, "
                               "i32 %d, i32 %%lane\n",
                               'A' + matrix, LANE_BYTES, matrix);
    g_autoptr(GString) list = g_string_new(nullptr);
    for (int i = 0; arguments[i]; i++) {
        const char *type = types[1 + i], *name = arguments[i];
        g_string_append_printf(list, "%s%s ", i ? "," : "", type);
        if (g_ascii_isupper(*name))
            g_string_append_printf(ir, "%%%s = load %s, ptr addrspace(1) %%at%s\n", name, type,
                                   name);
        g_string_append_printf(list, "%s%s", g_ascii_isupper(*name) ? "%" : "",
                               g_ascii_isupper(*name) ? name : modifier(trial, arguments, i));
    }
    g_string_replace(list, " immarg", "", 0);
    g_string_append_printf(
        ir, "%%D = call %s @%s(%s)\nstore %s %%D, ptr addrspace(1) %%atD\nret void\n}", types[0],
        trial->columns[INTRINSIC], list->str, types[0]);
    return g_string_free(ir, false);
}

static void run_trial(struct sim *sim, const struct trial *trial)
{
    const uint64_t buffer = sim_allocate(sim, (uint64_t)MATRICES * MATRIX_BYTES);
    uint8_t *memory = sim_map(sim, buffer, (uint64_t)MATRICES * MATRIX_BYTES);
    for (int matrix = A; matrix <= C; matrix++)
        visit(trial, matrix, memory);
    const struct tt_launch launch = {
        .ctas = 1, .threads = trial->target->warp_threads, .word_count = 1, .words = {buffer}};
    g_autofree char *ir = kernel_of(trial);
    struct tt_error error = {};
    if (!simulate_ir(sim, ir, "kernel", &launch, &error))
        fail_msg("%s on %s: %s", trial->columns[INTRINSIC], trial->target->name, error.message);
    visit(trial, D, memory);
}

/* The line for an intrinsic, whose name there has the suffix for overloaded types. */
static char **find_columns(const char *table, const struct target *target, const char *name)
{
    for (int overloaded = 0; overloaded < 2; overloaded++) {
        g_autofree char *start =
            g_strdup_printf("\n%s\t%s%s", target->name, name, overloaded ? ".v" : "\t");
        const char *found = strstr(table, start);
        g_autofree char *line = found ? g_strndup(found + 1, strcspn(found + 1, "\n")) : nullptr;
        if (line)
            return g_strsplit(line, "\t", -1);
    }
    fail_msg("%s does not select on %s", name, target->name);
    return nullptr;
}

static const json_t *find_maps(const json_t *file, const char *mnemonic)
{
    const json_t *all = json_object_get(file, "instructions");
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *maps = json_array_get(all, i);
        if (strcmp(json_string_value(json_object_get(maps, "name")), mnemonic) == 0)
            return maps;
    }
    fail_msg("no lane map of %s", mnemonic);
    return nullptr;
}

/* Returns the number of instructions and types that were tried. */
static int try_target(const struct target *target, const json_t *file, const char *table)
{
    const enum family family = target_is(target, ISA_CDNA) ? FAMILY_MFMA : FAMILY_WMMA;
    struct sim *sim = sim_new(target, 1);
    int trials = 0;
    for (int i = 0; i < TT_DTYPE_COUNT * TT_DTYPE_COUNT * TT_DTYPE_COUNT; i++) {
        const struct types types = {i % TT_DTYPE_COUNT, i / TT_DTYPE_COUNT % TT_DTYPE_COUNT,
                                    i / TT_DTYPE_COUNT / TT_DTYPE_COUNT};
        for (const struct instruction *row = nullptr;
             tt_dtype_bits(types.a) >= 8 && (row = instruction_next(target, family, types, row));) {
            g_autofree char *name = instruction_name(row, types, row->n_least);
            g_auto(GStrv) columns = find_columns(table, target, name);
            const struct trial trial = {target,
                                        {types.a, types.b, types.accumulator, types.accumulator},
                                        columns,
                                        find_maps(file, columns[MNEMONIC])};
            run_trial(sim, &trial);
            trials++;
        }
    }
    sim_free(sim);
    return trials;
}

static void every_instruction_agrees_with_the_published_maps(void **)
{
    g_autofree char *path = reference_path("intrinsics.tsv"), *table = nullptr;
    if (!g_file_get_contents(path, &table, nullptr, nullptr)) {
        g_clear_pointer(&path, g_free);
        print_message("needs reference/amd in $TILETUNE_TEST_DATA\n");
        skip();
    }
    for (int i = 0; i < AMD_TARGET_COUNT; i++) {
        g_autofree char *name = g_strdup_printf("lane-maps/%s.json", amd_target(i)->name);
        g_autofree char *maps = reference_path(name);
        json_t *file = json_load_file(maps, 0, nullptr);
        assert_non_null(file);
        assert_true(try_target(amd_target(i), file, table) >= 8);
        json_decref(file);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_instruction_agrees_with_the_published_maps),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
