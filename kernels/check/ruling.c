#include "kernels/check/ruling.h"

#include <math.h>
#include <string.h>

/* Readings count their progress from zero. */
enum { PROGRESS_NO_TYPES = -2, PROGRESS_NO_SHAPE = -1 };

/* One reading */

static bool key_applies(const struct reading *reading, const struct key_info *info,
                        struct rejection *why)
{
    if (!target_is(reading->target, info->isas))
        return reject(why, RULE_AVAILABILITY, "%s does not exist on %s", info->knob.key,
                      reading->target->name);
    return (info->families & FAMILY_BIT(reading->row->family)) ||
           reject(why, RULE_AVAILABILITY, "%s does not apply to %s", info->knob.key,
                  family_name(reading->row->family));
}

/* Our own kernels may have three warps along a side; a Gluon layout may not. */
static bool key_is_linear(const struct reading *reading, enum key key, const struct key_info *info,
                          struct rejection *why)
{
    const bool gluon = reading->question->from_gluon || target_is(reading->target, ISA_AMD) ||
                       reading_is_scanline(reading);
    if (!info->powers_of_two && !(gluon && (key == KEY_WARPS_PER_CTA || key == KEY_TILES_PER_WARP)))
        return true;
    const struct value *value = reading_value(reading, key);
    for (int i = 0; i < value->count; i++) {
        if (!is_power_of_two(value->numbers[i]))
            return reject(why, RULE_POWER_OF_TWO, "%s has %d, which is no power of two",
                          info->knob.key, value->numbers[i]);
    }
    return true;
}

static bool take_keys(struct ruling *ruling)
{
    const struct reading *reading = &ruling->reading;
    for (enum key key = 0; key < KEY_COUNT; key++) {
        if (!reading_has(reading, key))
            continue;
        const struct key_info info = key_info(key);
        ruling->suspects = (struct suspects){1, {key}};
        ruling->progress = (int)key;
        /* A whole config names every knob, and leaves those of other hardware at 0. */
        const bool unused = key_is_knob(key) && reading_get(reading, key, 0) == 0;
        if ((!unused && !key_applies(reading, &info, &ruling->why)) ||
            !key_is_linear(reading, key, &info, &ruling->why))
            return false;
    }
    ruling->progress = KEY_COUNT;
    return true;
}

static bool take_steps(struct ruling *ruling, const struct step *steps)
{
    for (const struct step *step = steps; step->passes; step++, ruling->progress++) {
        if (!step->passes(&ruling->reading, &ruling->why)) {
            ruling->suspects = step->suspects;
            return false;
        }
    }
    return true;
}

static void judge_reading(struct ruling *ruling)
{
    ruling->family = ruling->reading.row->family;
    ruling->legal = take_keys(ruling) && take_steps(ruling, instruction_steps) &&
                    take_steps(ruling, layout_steps) && take_steps(ruling, operation_steps) &&
                    take_steps(ruling, tile_steps);
}

/* All readings */

struct search {
    const struct question *question;
    struct ruling best;
    double distance; /* while no row has the shape: from it to the closest one */
};

double shape_distance(const int a[3], const int b[3])
{
    double sum = 0;
    for (enum axis axis = AXIS_M; axis <= AXIS_K; axis++)
        sum += a[axis] && b[axis] ? fabs(log2((double)a[axis] / b[axis])) : 0;
    return sum;
}

static void try_reading(struct search *search, const struct reading *reading)
{
    struct ruling ruling = {.reading = *reading};
    judge_reading(&ruling);
    if (ruling.progress > search->best.progress)
        search->best = ruling;
}

/* Remembers the family that comes closest, since its shapes make the most useful message. */
static void note_miss(struct search *search, const struct reading *reading)
{
    const struct instruction *row = reading->row;
    const int closest[] = {row->m, CLAMP(reading->shape[AXIS_N], row->n_least, row->n_most),
                           row->k};
    const double distance = shape_distance(reading->shape, closest);
    if (search->best.progress > PROGRESS_NO_SHAPE || distance >= search->distance)
        return;
    search->distance = distance;
    search->best =
        (struct ruling){.reading = *reading, .family = row->family, .progress = PROGRESS_NO_SHAPE};
    search->best.reading.row = nullptr;
}

static void try_row(struct search *search, struct reading reading)
{
    const struct instruction *row = reading.row;
    const struct value *asked = reading_value(&reading, KEY_INSTR_SHAPE);
    if (asked->given) {
        memcpy(reading.shape, asked->numbers, sizeof reading.shape);
        if (!reading.shape[AXIS_K])
            reading.shape[AXIS_K] = row->k;
        if (limit_instruction(reading.target, row->family, reading.types, reading.shape,
                              &(struct rejection){}) == row)
            try_reading(search, &reading);
        else
            note_miss(search, &reading);
        return;
    }
    /* Whatever some N passes, so does the largest power of two that divides it. */
    for (int n = row->n_least; n <= row->n_most && !search->best.legal; n *= 2) {
        memcpy(reading.shape, (int[]){row->m, n, row->k}, sizeof reading.shape);
        try_reading(search, &reading);
    }
}

static struct types types_with(const struct question *question, enum tt_dtype input)
{
    const enum tt_dtype a = question_get(question, KEY_DTYPE, TT_A, (int)input);
    return (struct types){a, question_get(question, KEY_DTYPE, TT_B, (int)input),
                          question_get(question, KEY_ACC, 0, (int)tt_dtype_default_accumulator(a))};
}

static void try_family(struct search *search, enum family family)
{
    const struct question *question = search->question;
    const int inputs = question_has(question, KEY_DTYPE) ? 1 : TT_DTYPE_COUNT;
    for (int input = 0; input < inputs; input++) {
        struct reading reading = {
            question, question->target, nullptr, types_with(question, input), {}};
        while (!search->best.legal &&
               (reading.row = instruction_next(reading.target, family, reading.types, reading.row)))
            try_row(search, reading);
    }
}

/* SIMT would make nearly any question legal, so it answers only those that are meant for it. */
static unsigned families_meant(const struct question *question)
{
    if (question_has(question, KEY_FAMILY))
        return FAMILY_BIT(question_get(question, KEY_FAMILY, 0, 0));
    const bool scanline =
        question_has(question, KEY_SIZE_PER_THREAD) || question_has(question, KEY_THREADS_PER_WARP);
    const bool plain_f32 = question_get(question, KEY_DTYPE, TT_A, TT_F16) == TT_F32 &&
                           !question_has(question, KEY_INSTR_SHAPE);
    return FAMILIES_ALL & ~(scanline || plain_f32 ? 0 : FAMILY_BIT(FAMILY_SIMT));
}

/* For a question that no row fits. */
static void blame_instruction(struct ruling *ruling)
{
    const struct reading *reading = &ruling->reading;
    if (ruling->progress == PROGRESS_NO_SHAPE || reading_has(reading, KEY_FAMILY)) {
        limit_instruction(reading->target, ruling->family, reading->types, reading->shape,
                          &ruling->why);
    } else {
        g_autofree char *product = types_to_text(reading->types);
        reject(&ruling->why, RULE_INSTRUCTION, "%s has no matrix instruction for %s",
               reading->target->name, product);
    }
    if (ruling->progress == PROGRESS_NO_SHAPE)
        ruling->suspects = (struct suspects)SUSPECTS(KEY_INSTR_SHAPE);
    else
        ruling->suspects = (struct suspects)SUSPECTS(KEY_ACC, KEY_FAMILY, KEY_DTYPE);
}

/*
 * Of the legal readings of a question that leaves the shape free, the default is the one to show.
 */
static void prefer_default(struct ruling *ruling)
{
    struct ruling other = {.reading = ruling->reading};
    struct reading *reading = &other.reading;
    if (reading_has(reading, KEY_INSTR_SHAPE) ||
        !reading_default_shape(&ruling->reading, reading->shape))
        return;
    reading->row = limit_instruction(reading->target, ruling->family, reading->types,
                                     reading->shape, &other.why);
    judge_reading(&other);
    if (other.legal)
        *ruling = other;
}

struct ruling ruling_reach(const struct question *question, unsigned families, bool explain)
{
    struct search search = {
        .question = question,
        .best = {.reading = {question, question->target, nullptr, types_with(question, TT_F16), {}},
                 .family = question_get(question, KEY_FAMILY, 0, FAMILY_COUNT),
                 .progress = PROGRESS_NO_TYPES},
        .distance = INFINITY,
    };
    /* The newest tensor cores first. */
    static const enum family order[] = {FAMILY_TCGEN05, FAMILY_WGMMA, FAMILY_MMA,
                                        FAMILY_MFMA,    FAMILY_WMMA,  FAMILY_SIMT};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        if (families & families_meant(question) & FAMILY_BIT(order[i]))
            try_family(&search, order[i]);
    }

    struct ruling ruling = search.best;
    ruling.why.explain = explain;
    if (!ruling.reading.row)
        blame_instruction(&ruling);
    else if (explain && ruling.legal)
        prefer_default(&ruling);
    else if (explain)
        judge_reading(&ruling);
    return ruling;
}

const char *ruling_source(const struct ruling *ruling)
{
    static const char *const of_family[FAMILY_COUNT] = {
        [FAMILY_WGMMA] = "NVVM wgmma.mma_async, as ptxas takes it",
        [FAMILY_MMA] = "NVVM mma.sync and Triton's MMA shapes, as ptxas takes them",
        [FAMILY_TCGEN05] = "PTX ISA, tcgen05.mma",
        [FAMILY_MFMA] = "Gluon AMDMFMALayout and LLVM's MFMA intrinsics",
        [FAMILY_WMMA] = "Gluon AMDWMMALayout and LLVM's WMMA intrinsics",
        [FAMILY_SIMT] = "a thread's own multiply-add",
    };
    if (ruling->reading.row || ruling->family == FAMILY_COUNT)
        return rule_source(ruling->why.rule);
    if (ruling->family == FAMILY_WMMA && target_is(ruling->reading.target, ISA_NVIDIA))
        return "NVVM wmma.mma, as ptxas takes it";
    return of_family[ruling->family];
}
