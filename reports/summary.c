#include "reports/summary.h"

#include "kernels/problem_fields.h"
#include "reports/means.h"

static void print_problems(const struct summary *summary, FILE *out)
{
    guint unfinished = 0, unanswered = 0;
    for (guint i = 0; i < summary->rows->len; i++) {
        const struct row *row = &g_array_index(summary->rows, struct row, i);
        unanswered += row->time.us == 0;
        unfinished += row->time.us > 0 && *row->reason;
    }
    fprintf(out, "Problems:   %u %s", summary->rows->len - unfinished - unanswered,
            summary->narrowed ? "answered by a narrowed search" : "finished");
    if (unanswered)
        fprintf(out, ", %u without a result", unanswered);
    if (unfinished)
        fprintf(out, ", %u answered but unfinished; the same command goes on", unfinished);
    fputc('\n', out);
}

static void print_worst_loss(const GArray *rows, FILE *out)
{
    const struct row *worst = nullptr;
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        if (row_vendor_is_faster(row) && (!worst || row_speedup(row) < row_speedup(worst)))
            worst = row;
    }
    g_autofree char *problem = worst ? problem_to_text(&worst->problem) : nullptr;
    if (problem)
        fprintf(out, ", most on %s", problem);
}

static void print_speedups(const GArray *rows, FILE *out)
{
    g_autoptr(GArray) means = means_by_group(rows);
    if (means->len == 0)
        return;
    const struct group_mean *all = &g_array_index(means, struct group_mean, means->len - 1);
    fprintf(out, "Speed-up:   %.3f (geometric mean of %d, from %.3f to %.3f)\n", all->speedup,
            all->problems, all->least, all->most);
    fprintf(out, "Losses:     the vendor is faster on %d", all->losses);
    print_worst_loss(rows, out);
    fputc('\n', out);
}

static void print_candidates(const struct summary *summary, FILE *out)
{
    bool failures = false;
    fprintf(out, "Candidates: %d tried", summary->tried);
    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (summary->failed[outcome])
            fprintf(out, ", %d %s", summary->failed[outcome], outcome_name(outcome));
        failures |= summary->failed[outcome] > 0;
    }
    fputs(failures ? "; 'tiletune query --trials' gives the reasons\n" : ", none failed\n", out);
}

void summary_print(const struct summary *summary, FILE *out)
{
    fputc('\n', out);
    print_problems(summary, out);
    print_speedups(summary->rows, out);
    print_candidates(summary, out);
    fprintf(
        out,
        "Time:       %.1f s; compiling %.1f s over %d job%s, verifying %.1f s and timing %.1f s "
        "over %d GPU%s\n",
        summary->seconds, summary->compiling_s, summary->jobs, summary->jobs == 1 ? "" : "s",
        summary->verifying_s, summary->timing_s, summary->gpus, summary->gpus == 1 ? "" : "s");
}
