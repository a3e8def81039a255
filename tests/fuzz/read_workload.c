/*
 * A libFuzzer target for the readers of workload files. They are chosen by content, so the seeds
 * decide which one is fuzzed: `make fuzz FORMAT=cublaslt` starts from tests/workloads/cublaslt.
 */
#include "src/readers/reader.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever a reader accepts, a user could have typed: its fields read back as the same problem. */
static void check_problem(const struct tt_problem *problem)
{
    struct problem_draft draft = {};
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        g_autofree char *word = problem_fields_to_text(problem, FIELD_BIT(field));
        g_assert_true(problem_draft_set(&draft, field, strchr(word, '=') + 1, nullptr));
    }
    struct tt_problem typed;
    g_assert_true(problem_draft_finish(&draft, &typed, nullptr));
    g_assert_true(tt_problem_equal(&typed, problem));
}

static void read_and_check(const char *path, const struct serving *serving)
{
    const struct problem_draft options = {};
    struct workload *workload = workload_new();
    struct intake intake = intake_begin(workload, &options, serving);
    struct tt_error error = {};
    if (intake_read_file(&intake, path, &error))
        g_assert_true(error.status == TT_OK);
    else
        g_assert_true(error.status == TT_BAD_INPUT && strstr(error.message, path));
    for (size_t i = 0; i < workload_count(workload); i++) {
        g_assert_true(workload_item(workload, i)->weight > 0);
        check_problem(&workload_item(workload, i)->problem);
    }
    g_autofree char *remarks = intake_remarks(&intake);
    g_assert_true(g_utf8_validate(remarks, -1, nullptr));
    intake_end(&intake);
    workload_free(workload);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int file = memfd_create("workload", 0);
    g_assert_true(write(file, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_vals(tokens, (const int[]){1, TT_MAX_DIMENSION}, 2);
    /* The size stands in for the options, so that seeds stay ordinary files. */
    read_and_check(path, &(struct serving){tokens, .tp = (int)(size % 5), .unfused = size % 2});
    close(file);
    return 0;
}
