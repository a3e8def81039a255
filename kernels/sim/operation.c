#include "kernels/sim/operation.h"

#include <stdlib.h>
#include <string.h>

static const struct sim_operation *const tables[] = {
    sim_ptx_thread_operations,   sim_ptx_mbarrier_operations, sim_ptx_tma_operations,
    sim_ptx_matrix_operations,   sim_ptx_wgmma_operations,    sim_ptx_mma_operations,
    sim_ptx_cp_async_operations, sim_amd_wave_operations,     sim_amd_buffer_operations,
    sim_amd_matrix_operations,
};

static bool matches(const char *pattern, const char *text, int *numbers)
{
    static const char list[] = "...";
    while (*pattern && *pattern != '*') {
        if (*pattern == '#' && g_ascii_isdigit(*text)) {
            char *end = nullptr;
            *numbers++ = (int)strtol(text, &end, 10);
            text = end;
            pattern++;
        } else if (*pattern == '.' && g_str_has_prefix(pattern, list)) {
            text += strspn(text, "%, ");
            pattern += strlen(list);
        } else if (*pattern++ != *text++) {
            return false;
        }
    }
    return *pattern || !*text;
}

/* The first two parts of a mnemonic say which instruction it is, except among the copies. */
static void name_site(struct sim_site *site, const char *text)
{
    const int parts = g_str_has_prefix(text, "cp.") || g_str_has_prefix(text, "llvm.") ? 4 : 2;
    size_t length = g_str_has_prefix(text, "llvm.amdgcn.") ? strlen(text) : strcspn(text, ". ");
    for (int part = 1; part < parts && text[length] == '.'; part++)
        length += 1 + strcspn(text + length + 1, ". ");
    g_strlcpy(site->name, text, MIN(length + 1, sizeof site->name));
}

bool sim_site_find(struct sim_site *site, const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const struct sim_operation *row = tables[i]; row->pattern; row++) {
            if (matches(row->pattern, text, site->numbers)) {
                site->operation = row;
                name_site(site, text);
                return true;
            }
        }
    }
    return false;
}

/* The last lane to arrive acts for all, while the others wait. */
static void perform_together(struct sim_thread *thread)
{
    const struct sim_site *site = thread->site;
    const bool by_warp = site->operation->lanes == SIM_BY_WARP;
    const int lanes = by_warp ? thread->sim->target->warp_threads : site->operation->lanes;
    struct sim_thread *first =
        by_warp ? thread->warp->lanes : thread - thread->index % SIM_BY_WARPGROUP;
    struct sim_meeting *meeting = by_warp ? &first->warp->meeting : &first->warp->group_meeting;
    if (meeting->arrived > 0 && meeting->site != site)
        sim_fault(thread, "%d threads must run this together, but some are at another %s", lanes,
                  meeting->site->name);
    meeting->site = site;
    if (++meeting->arrived < lanes) {
        sim_wait(thread->sim, &meeting->queue);
        return;
    }
    site->operation->run(first, first->operands);
    meeting->arrived = 0;
    sim_wake(&meeting->queue);
}

void sim_perform(struct sim *sim, const struct sim_site *site, union sim_word *operands)
{
    struct sim_thread *thread = sim->running;
    thread->site = site;
    thread->operands = operands;
    if (site->operation->lanes == SIM_BY_THREAD)
        site->operation->run(thread, operands);
    else
        perform_together(thread);
    thread->site = nullptr;
}

void sim_ignore(struct sim_thread *, union sim_word *)
{
}

void sim_require_operands(const struct sim_thread *thread, int count)
{
    if (thread->site->operand_count != count)
        sim_fault(thread, "takes %d operands, not %d", count, thread->site->operand_count);
}
