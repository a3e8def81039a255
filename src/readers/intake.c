#include "src/readers/intake.h"

#include "reports/text.h"

#include <inttypes.h>
#include <string.h>

/* Remarks quote the file, so a damaged one could make any number of them. */
enum { MAX_REMARKS = 100, TEXT_BYTES = 240 };

struct remark {
    char text[TEXT_BYTES];
    const char *path;
    int64_t line;
    int64_t left_out; /* 0 for a note */
};

struct intake intake_begin(struct workload *workload, const struct problem_draft *options,
                           const struct serving *serving)
{
    return (struct intake){workload, options, serving,
                           .remarks = g_ptr_array_new_with_free_func(g_free)};
}

void intake_end(struct intake *intake)
{
    g_ptr_array_unref(intake->remarks);
}

bool intake_add_item(struct intake *intake, const struct workload_item *item,
                     struct tt_error *error)
{
    intake->calls++;
    return workload_add(intake->workload, item, error);
}

bool intake_add(struct intake *intake, const struct problem_draft *draft, const char *group,
                int64_t weight, struct tt_error *error)
{
    struct workload_item item = {.group = group, .weight = weight, .any_fp8 = draft->any_fp8};
    return problem_draft_finish(draft, &item.problem, error) &&
           intake_add_item(intake, &item, error);
}

/* Finds or makes the remark with this text about the file in hand. */
static struct remark *remark_for(struct intake *intake, const char *text)
{
    GPtrArray *remarks = intake->remarks;
    guint count = 0;
    for (; count < remarks->len; count++) {
        struct remark *remark = remarks->pdata[remarks->len - 1 - count];
        if (remark->path != intake->path)
            break;
        if (count == MAX_REMARKS)
            return remarks->pdata[remarks->len - 1];
        if (strncmp(remark->text, text, TEXT_BYTES - 1) == 0)
            return remark;
    }
    struct remark *remark = g_new(struct remark, 1);
    *remark = (struct remark){.path = intake->path, .line = intake->line};
    g_strlcpy(remark->text, count < MAX_REMARKS ? text : "and more, too many to list", TEXT_BYTES);
    g_ptr_array_add(remarks, remark);
    return remark;
}

void intake_leave_out(struct intake *intake, int64_t weight, const char *obstacle)
{
    struct remark *remark = remark_for(intake, obstacle);
    remark->left_out = weight_sum(remark->left_out, weight);
    intake->calls++;
}

void intake_note(struct intake *intake, const char *format, ...)
{
    char text[TEXT_BYTES];
    va_list args;
    va_start(args, format);
    g_vsnprintf(text, sizeof text, format, args);
    va_end(args);
    remark_for(intake, text);
}

static void append_remark(GString *lines, const struct remark *remark)
{
    g_string_append_printf(lines, "tiletune: %s", remark->path);
    if (remark->line > 0)
        g_string_append_printf(lines, ":%" PRId64, remark->line);
    g_string_append(lines, ": ");
    if (remark->left_out > 0) {
        g_string_append_printf(lines, "left out %" PRId64 " call%s: ", remark->left_out,
                               remark->left_out == 1 ? "" : "s");
    }
    g_autofree char *text = text_printable(remark->text);
    g_string_append_printf(lines, "%s\n", text);
}

char *intake_remarks(const struct intake *intake)
{
    GString *lines = g_string_new(nullptr);
    for (guint i = 0; i < intake->remarks->len; i++)
        append_remark(lines, intake->remarks->pdata[i]);
    return g_string_free(lines, FALSE);
}
