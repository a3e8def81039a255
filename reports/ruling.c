#include "reports/ruling.h"

#include "kernels/check/gluon.h"
#include "kernels/check/nearest.h"
#include "reports/json.h"

/* Takes over `text`, which may be null. */
static void set_text(json_t *object, const char *key, char *text)
{
    if (text)
        json_object_set_new(object, key, json_string(text));
    g_free(text);
}

static json_t *limits_to_json(const struct target *target)
{
    return json_pack("{s:s, s:s, s:s, s:i, s:i, s:i, s:i, s:i}", "triple", target->triple, "cpu",
                     target->cpu, "features", target->features, "warp_threads",
                     target->warp_threads, "max_threads", target->max_threads, "max_cluster",
                     target->max_cluster, "thread_registers", target->thread_registers,
                     "shared_bytes", target->shared_bytes);
}

static void describe_legal(json_t *object, const struct reading *reading)
{
    const struct instruction *row = reading->row;
    const struct types types = reading->types;
    int shape[3];
    json_object_update_new(object, json_pack("{s:s, s:o, s:[s, s], s:s}", "family",
                                             family_name(row->family), "instr_shape",
                                             json_integers(reading->shape, 3), "dtype",
                                             tt_dtype_name(types.a), tt_dtype_name(types.b), "acc",
                                             tt_dtype_name(types.accumulator)));
    set_text(object, "instruction", instruction_name(row, types, reading->shape[AXIS_N]));
    json_object_set_new(object, "default_instr_shape",
                        reading_default_shape(reading, shape) ? json_integers(shape, 3)
                                                              : json_null());
    if (row->k_width)
        json_object_set_new(object, "k_width", json_integer(row->k_width));
    if (row->family == FAMILY_MMA && row->k_width * reading_bits(reading) == 32) {
        const int vec = reading_piece(reading);
        json_object_set_new(object, "mat_shape",
                            json_integers((int[]){SWIZZLE_ROWS, SWIZZLE_ROWS, vec}, 3));
        json_object_set_new(object, "vec", json_integer(vec));
    }
    set_text(object, "gluon", gluon_constructor(reading));
    set_text(object, "mangled", gluon_mangled_name(reading));
    json_object_set_new(object, "limits", limits_to_json(reading->target));
}

/* From each key that must change to its new value, or to null if it must be left out. */
static json_t *nearest_to_json(const struct question *question)
{
    struct question nearest;
    if (!nearest_legal(question, &nearest))
        return json_null();
    json_t *changes = json_object();
    for (enum key key = 0; key < KEY_COUNT; key++) {
        if (!question_differs(question, &nearest, key))
            continue;
        if (question_has(&nearest, key))
            set_text(changes, key_info(key).knob.key, question_value_text(&nearest, key));
        else
            json_object_set_new(changes, key_info(key).knob.key, json_null());
    }
    return changes;
}

json_t *ruling_to_json(const struct ruling *ruling)
{
    const struct reading *reading = &ruling->reading;
    json_t *object =
        json_pack("{s:s, s:b}", "target", reading->target->name, "legal", ruling->legal);
    if (ruling->legal)
        describe_legal(object, reading);
    else
        json_object_update_new(
            object, json_pack("{s:s, s:s, s:s, s:o}", "rule", rule_name(ruling->why.rule), "source",
                              ruling_source(ruling), "reason", ruling->why.message, "nearest",
                              nearest_to_json(reading->question)));
    return object;
}

/* Text */

static void print_items(json_t *array, FILE *out)
{
    size_t i = 0;
    json_t *item = nullptr;
    json_array_foreach (array, i, item) {
        if (json_is_string(item))
            fprintf(out, "%s%s", i ? "," : "", json_string_value(item));
        else
            fprintf(out, "%s%d", i ? "," : "", (int)json_integer_value(item));
    }
}

/* As they would be typed. */
static void print_changes(json_t *changes, FILE *out)
{
    const char *name = nullptr, *space = "";
    json_t *value = nullptr;
    json_object_foreach (changes, name, value) {
        const bool option = key_is_option(key_find(name));
        if (json_is_null(value))
            fprintf(out, "%s(without %s%s)", space, option ? "--" : "", name);
        else
            fprintf(out, option ? "%s--%s %s" : "%s%s=%s", space, name, json_string_value(value));
        space = " ";
    }
}

static void print_value(json_t *value, FILE *out)
{
    if (json_is_string(value))
        fputs(json_string_value(value), out);
    else if (json_is_integer(value))
        fprintf(out, "%d", (int)json_integer_value(value));
    else if (json_is_array(value))
        print_items(value, out);
    else if (json_is_object(value))
        print_changes(value, out);
    else
        fputs("none", out);
}

void ruling_print(const struct ruling *ruling, FILE *out)
{
    json_t *object = ruling_to_json(ruling), *value = nullptr;
    const char *name = nullptr;
    fprintf(out, "%s on %s\n", ruling->legal ? "legal" : "illegal", ruling->reading.target->name);
    json_object_foreach (object, name, value) {
        if (g_strv_contains((const char *[]){"target", "legal", "limits", nullptr}, name))
            continue;
        fprintf(out, "  %-*s", ruling->legal ? 21 : 9, name);
        print_value(value, out);
        fputc('\n', out);
    }
    json_decref(object);
}
