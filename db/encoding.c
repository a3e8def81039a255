#include "db/encoding.h"

#include <xxhash.h>

/* A field of a struct, or an array whose elements take consecutive tags. */
struct member {
    int tag, count;      /* a count of 0 ends a list of members */
    size_t offset, size; /* the size is that of one element */
    bool is_text;
    uint64_t most; /* a larger number is not understood */
};

#define SIZE_OF(type, field) sizeof(((struct type *)0)->field)
#define ARRAY(tag, type, first, count, most) \
    {tag, count, offsetof(struct type, first), SIZE_OF(type, first), false, most}
#define NUMBER(tag, type, field) ARRAY(tag, type, field, 1, UINT64_MAX)
#define CHOICE(tag, type, field, choices) ARRAY(tag, type, field, 1, (choices) - 1)
#define ALONE(tag, type) {tag, 1, 0, sizeof(type), false, UINT64_MAX}
#define TEXT(tag, type, field) {tag, 1, offsetof(struct type, field), SIZE_OF(type, field), true, 0}

enum { TAG_END = 0, TAG_CUT_SHORT = -1 };

/* The tags below are the format. Add new ones; never change or reuse one. */

static const struct member gpu_members[] = {
    TEXT(1, gpu, target),     CHOICE(2, gpu, simulated, 2), NUMBER(3, gpu, multiprocessors),
    NUMBER(4, gpu, l2_bytes), NUMBER(5, gpu, memory_bytes), {},
};

static const struct member problem_members[] = {
    NUMBER(1, db_key, problem.m),
    NUMBER(2, db_key, problem.n),
    NUMBER(3, db_key, problem.k),
    NUMBER(4, db_key, problem.batch),
    ARRAY(5, db_key, problem.dtype[0], TT_OPERAND_COUNT, TT_DTYPE_COUNT - 1),
    CHOICE(8, db_key, problem.accumulator, TT_DTYPE_COUNT),
    ARRAY(9, db_key, problem.transposed[0], 2, true),
    ARRAY(11, db_key, problem.ld[0], TT_OPERAND_COUNT, UINT64_MAX),
    CHOICE(14, db_key, timing, TIMING_COUNT),
    CHOICE(15, db_key, problem.epilogue, 1 << TT_STEP_COUNT),
    CHOICE(16, db_key, problem.batch_invariant, 2),
    {},
};

constexpr int TAGS_PER_KNOB = 4;
static_assert(KNOB_MAX_LENGTH <= TAGS_PER_KNOB && KNOB_COUNT * TAGS_PER_KNOB <= UINT8_MAX);

static const struct member config_members[] = {
#define X(id, key, kind, length, least, most, help) \
    {1 + KNOB_##id * TAGS_PER_KNOB, length, offsetof(struct config, key), sizeof(int), false, most},
    KNOBS(X)
#undef X
        {},
};

static const struct member run_id_members[] = {ALONE(1, uint64_t), {}};

static const struct member device_members[] = {
    NUMBER(1, db_device, latest.id),
    NUMBER(2, db_device, gpu.memory_bytes),
    NUMBER(3, db_device, gpu.clock_hz),
    NUMBER(4, db_device, gpu.bytes_per_second),
    ARRAY(128, db_device, gpu.resident_clusters[0], TT_MAX_CLUSTER + 1, UINT64_MAX),
    {},
};

static const struct member run_members[] = {
    NUMBER(1, stored_run, run.date),
    NUMBER(2, stored_run, arrival),
    TEXT(3, stored_run, run.gpu_name),
    TEXT(4, stored_run, run.gpu_uuid),
    NUMBER(5, stored_run, run.power_limit_w),
    TEXT(6, stored_run, run.generator),
    TEXT(7, stored_run, run.llvm),
    TEXT(8, stored_run, run.driver),
    {},
};

static const struct member totals_members[] = {
    NUMBER(1, totals, configs),
    CHOICE(2, totals, has_winner, 2),
    {},
};

static const struct member trial_members[] = {
    CHOICE(1, trial, outcome, OUTCOME_COUNT),
    NUMBER(2, trial, time.us),
    NUMBER(3, trial, time.spread),
    TEXT(4, trial, reason),
    NUMBER(5, trial, heat_us),
    NUMBER(6, trial, place),
    {},
};

static const struct member winner_members[] = {
    NUMBER(1, stored_winner, winner.run),
    CHOICE(2, stored_winner, winner.finished, EFFORT_COUNT),
    NUMBER(3, stored_winner, winner.time.us),
    NUMBER(4, stored_winner, winner.time.spread),
    NUMBER(5, stored_winner, winner.vendor.us),
    NUMBER(6, stored_winner, winner.vendor.spread),
    TEXT(7, stored_winner, winner.vendor_library),
    NUMBER(8, stored_winner, winner.rotation_bytes),
    NUMBER(9, stored_winner, binary.high),
    NUMBER(10, stored_winner, binary.low),
    CHOICE(11, stored_winner, winner.provisional, 2),
    NUMBER(12, stored_winner, winner.verified_m),
    {},
};

static const struct member share_members[] = {
    NUMBER(1, share_state, revivals),
    NUMBER(2, share_state, commits),
    CHOICE(3, share_state, standing, STANDING_COUNT),
    {},
};

static const struct member change_members[] = {ALONE(1, uint64_t), {}};

static const struct {
    const struct member *members;
    bool passes_unknown_tags;
} records[] = {
    [RECORD_IDENTITY] = {gpu_members, false},  [RECORD_PROBLEM] = {problem_members, false},
    [RECORD_CONFIG] = {config_members, false}, [RECORD_RUN_ID] = {run_id_members, false},
    [RECORD_DEVICE] = {device_members, true},  [RECORD_RUN] = {run_members, true},
    [RECORD_TOTALS] = {totals_members, true},  [RECORD_TRIAL] = {trial_members, true},
    [RECORD_WINNER] = {winner_members, true},  [RECORD_SHARE] = {share_members, true},
    [RECORD_CHANGE] = {change_members, true},
};

/* Where, in a number of `size` bytes in this machine's memory, the byte of a given rank lies. */
static size_t place_of_byte(size_t rank, size_t size)
{
    return G_BYTE_ORDER == G_LITTLE_ENDIAN ? rank : size - 1 - rank;
}

static void append_item(GByteArray *bytes, int tag, const struct member *member,
                        const uint8_t *field)
{
    uint8_t item[2 + UINT8_MAX] = {(uint8_t)tag};
    size_t length = 0;
    if (member->is_text) {
        length = strnlen((const char *)field, MIN(member->size - 1, UINT8_MAX));
        memcpy(&item[2], field, length);
    } else {
        for (size_t rank = member->size; rank-- > 0;) {
            const uint8_t byte = field[place_of_byte(rank, member->size)];
            if (byte != 0 || length > 0)
                item[2 + length++] = byte;
        }
    }
    item[1] = (uint8_t)length;
    if (length > 0)
        g_byte_array_append(bytes, item, (guint)(2 + length));
}

GByteArray *record_append(GByteArray *bytes, enum record record, const void *object)
{
    for (const struct member *member = records[record].members; member->count; member++) {
        const uint8_t *first = (const uint8_t *)object + member->offset;
        for (int i = 0; i < member->count; i++)
            append_item(bytes, member->tag + i, member, first + i * member->size);
    }
    return g_byte_array_append(bytes, (const uint8_t[]){TAG_END}, 1);
}

GByteArray *record_new(enum record record, const void *object)
{
    return record_append(g_byte_array_new(), record, object);
}

static bool set_field(uint8_t *field, const struct member *member, struct span value)
{
    if (member->is_text) {
        memcpy(field, value.data, MIN(value.size, member->size - 1));
        return true;
    }
    uint64_t number = 0;
    for (size_t i = 0; i < value.size; i++)
        number = number << 8 | value.data[i];
    if (value.size > member->size || number > member->most)
        return false;
    for (size_t rank = 0; rank < member->size; rank++)
        field[place_of_byte(rank, member->size)] = (uint8_t)(number >> (8 * rank));
    return true;
}

static bool read_item(enum record record, int tag, struct span value, uint8_t *object)
{
    for (const struct member *member = records[record].members; member->count; member++) {
        const int index = tag - member->tag;
        if (index >= 0 && index < member->count)
            return set_field(object + member->offset + index * member->size, member, value);
    }
    return records[record].passes_unknown_tags;
}

/* Returns the item's tag. */
static int take_item(struct span *bytes, struct span *value)
{
    const uint8_t *tag = span_take(bytes, 1);
    if (tag && *tag == TAG_END)
        return TAG_END;
    const uint8_t *length = tag ? span_take(bytes, 1) : nullptr;
    *value = length ? (struct span){span_take(bytes, *length), *length} : (struct span){};
    return value->data ? *tag : TAG_CUT_SHORT;
}

bool record_take(struct span *bytes, enum record record, void *object)
{
    for (;;) {
        struct span value;
        const int tag = take_item(bytes, &value);
        if (tag <= TAG_END)
            return tag == TAG_END;
        if (!read_item(record, tag, value, object))
            return false;
    }
}

struct span record_skip(struct span *bytes)
{
    const struct span all = *bytes;
    while (take_item(bytes, &(struct span){}) > TAG_END)
        continue;
    return (struct span){all.data, all.size - bytes->size};
}

GByteArray *sized_append(GByteArray *bytes, struct span content)
{
    const uint32_t size = GUINT32_TO_BE((uint32_t)content.size);
    return span_append(g_byte_array_append(bytes, (const uint8_t *)&size, sizeof size), content);
}

bool sized_take(struct span *bytes, struct span *content)
{
    uint32_t size = 0;
    const uint8_t *front = span_take(bytes, sizeof size);
    if (!front)
        return false;
    memcpy(&size, front, sizeof size);
    content->size = GUINT32_FROM_BE(size);
    content->data = span_take(bytes, content->size);
    return content->data != nullptr;
}

int stored_run_compare(const struct stored_run *a, const struct stored_run *b)
{
    if (a->run.date != b->run.date)
        return a->run.date < b->run.date ? -1 : 1;
    if (a->arrival != b->arrival)
        return a->arrival < b->arrival ? -1 : 1;
    return (a->run.id > b->run.id) - (a->run.id < b->run.id);
}

struct digest digest_of(struct span bytes)
{
    const XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    return (struct digest){hash.high64, hash.low64};
}

GByteArray *digest_append(GByteArray *bytes, struct digest digest)
{
    const uint64_t words[] = {GUINT64_TO_BE(digest.high), GUINT64_TO_BE(digest.low)};
    return g_byte_array_append(bytes, (const uint8_t *)words, sizeof words);
}
