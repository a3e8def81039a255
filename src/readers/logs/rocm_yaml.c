/*
 * HIPBLASLT_LOG_MASK=64 and ROCBLAS_LAYER=4: a YAML list with one flat map a line.
 *
 *     - { rocblas_function: "rocblas_sgemm", transA: 'T', M: 64, N: 8, K: 32, call_count: 240 }
 */
#include "src/readers/logs/formats.h"
#include "src/readers/logs/rocm.h"

#include <string.h>
#include <yaml.h>

static char *find(char *line)
{
    char *item = strstr(line, "- {");
    const bool is_call = item && !memchr(line, '#', (size_t)(item - line)) &&
                         (strstr(item, "function: matmul") || strstr(item, "rocblas_function:"));
    return is_call ? item + strlen("- ") : nullptr;
}

/* Appends the keys and values of the map, in turn. */
static bool read_scalars(yaml_parser_t *parser, GPtrArray *scalars, struct tt_error *error)
{
    for (int maps = 0;;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event)) {
            return tt_fail(error, TT_BAD_INPUT, "bad YAML: %s; keep each call on one line",
                           parser->problem);
        }
        const yaml_event_type_t type = event.type;
        if (type == YAML_SCALAR_EVENT)
            g_ptr_array_add(scalars, g_strdup((const char *)event.data.scalar.value));
        yaml_event_delete(&event);
        maps += type == YAML_MAPPING_START_EVENT;
        if (type == YAML_MAPPING_END_EVENT)
            return true;
        if (maps > 1 || type == YAML_SEQUENCE_START_EVENT || type == YAML_ALIAS_EVENT)
            return tt_fail(
                error, TT_BAD_INPUT,
                "a value is a list, map or alias; give one call a line, as the library logs it");
    }
}

static bool parse(char *text, struct blas_call *call, struct tt_error *error)
{
    g_autoptr(GPtrArray) scalars = g_ptr_array_new_with_free_func(g_free);
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return tt_fail(error, TT_ENVIRONMENT, "out of memory");
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    const bool parsed = read_scalars(&parser, scalars, error);
    yaml_parser_delete(&parser);
    if (!parsed)
        return false;

    struct pairs pairs;
    pairs_init(&pairs, error);
    for (guint i = 0; i + 1 < scalars->len; i += 2)
        rocm_add(&pairs, scalars->pdata[i], scalars->pdata[i + 1]);
    return rocm_read(
        &pairs, pairs_text(&pairs, "rocblas_function", nullptr) ? ROCM_ROCBLAS : ROCM_HIPBLASLT,
        call);
}

const struct log_format rocm_yaml_format = {find, parse, .repeats = true};
