#include "db/shares.h"

#include "db/election.h"

bool share_decode(struct span run_id, struct span value, struct share *share)
{
    *share = (struct share){};
    const bool understood = record_take(&run_id, RECORD_RUN_ID, &share->run) &&
                            record_take(&value, RECORD_SHARE, &share->state);
    share->claim = value;
    return understood;
}

bool share_winner(const struct share *share, struct stored_winner *stored)
{
    struct span rest = share->claim;
    record_skip(&rest);
    return record_take(&rest, RECORD_WINNER, stored);
}

static GByteArray *key_of_share(struct span problem, uint64_t run)
{
    return record_append(span_append(g_byte_array_new(), problem), RECORD_RUN_ID, &run);
}

/* A share without commits if none is stored. Its claim lasts until the transaction writes. */
static struct share get_share(struct txn *txn, struct span problem, uint64_t run)
{
    g_autoptr(GByteArray) key = key_of_share(problem, run);
    struct share share = {.run = run};
    if (txn_get(txn, TREE_SHARES, span_of(key), &share.claim) &&
        !record_take(&share.claim, RECORD_SHARE, &share.state))
        txn_report_damage(txn);
    return share;
}

static void put_share(struct txn *txn, struct span problem, const struct share *share)
{
    g_autoptr(GByteArray) key = key_of_share(problem, share->run);
    g_autoptr(GByteArray) value = record_new(RECORD_SHARE, &share->state);
    txn_put(txn, TREE_SHARES, span_of(key), span_of(span_append(value, share->claim)));
}

/* A GArray of struct share, whose claims last until the transaction writes. */
static GArray *read_shares(struct txn *txn, struct span problem)
{
    GArray *shares = g_array_new(FALSE, FALSE, sizeof(struct share));
    struct scan scan = scan_begin(txn, TREE_SHARES, problem);
    for (struct share share; scan_next(&scan);) {
        if (share_decode(scan.key, scan.value, &share))
            g_array_append_val(shares, share);
    }
    scan_end(&scan);
    return shares;
}

/* Takes the share's claim away. The count of commits stays, so that its run can still move on. */
static void demote(struct txn *txn, struct span problem, const struct share *share,
                   enum share_standing standing)
{
    struct share demoted = {share->run, share->state, {}};
    demoted.state.standing = standing;
    put_share(txn, problem, &demoted);
}

static void put_winner(struct txn *txn, struct span problem, struct span claim)
{
    /* The claim may lie in a page that the write moves. */
    g_autoptr(GByteArray) copy = span_append(g_byte_array_new(), claim);
    if (claim.size)
        txn_put(txn, TREE_WINNERS, problem, span_of(copy));
    else
        txn_delete(txn, TREE_WINNERS, problem);
}

static void beat_claims(struct txn *txn, struct span problem)
{
    g_autoptr(GArray) shares = read_shares(txn, problem);
    for (guint i = 0; i < shares->len; i++) {
        const struct share *share = &g_array_index(shares, struct share, i);
        if (share->claim.size)
            demote(txn, problem, share, STANDING_BEATEN);
    }
}

void shares_commit(struct txn *txn, struct span problem, uint64_t run, bool decides,
                   struct span claim)
{
    if (decides) {
        beat_claims(txn, problem);
        put_winner(txn, problem, claim);
    }
    struct share share = get_share(txn, problem, run);
    share.state.commits++;
    share.state.standing = STANDING_OPEN;
    if (decides)
        share.claim = claim;
    put_share(txn, problem, &share);
    tree_note_change(txn, problem);
}

void shares_forget(struct txn *txn, struct span problem)
{
    g_autoptr(GArray) shares = read_shares(txn, problem);
    if (shares->len == 0)
        return;
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (guint i = 0; i < shares->len; i++) {
        const struct share *share = &g_array_index(shares, struct share, i);
        demote(txn, problem, share, STANDING_FORGOTTEN);
        g_array_append_val(runs, share->run);
    }
    shares_delete_trials(txn, problem, runs);
    shares_settle(txn, problem);
    tree_note_change(txn, problem);
}

static bool is_further(struct share_state a, struct share_state b)
{
    if (a.revivals != b.revivals)
        return a.revivals > b.revivals;
    return a.commits != b.commits ? a.commits > b.commits : a.standing > b.standing;
}

bool shares_offer(struct txn *txn, struct span problem, struct share offered, bool revive)
{
    const struct share_state stored = get_share(txn, problem, offered.run).state;
    if (revive && offered.state.standing == STANDING_FORGOTTEN)
        return false;
    if (revive)
        offered.state.revivals = stored.revivals + (stored.standing == STANDING_FORGOTTEN);
    if (!is_further(offered.state, stored))
        return false;
    put_share(txn, problem, &offered);
    return true;
}

bool trial_is_from(struct span trial, const GArray *runs)
{
    uint64_t run = 0;
    record_skip(&trial);
    record_take(&trial, RECORD_RUN_ID, &run);
    for (guint i = 0; i < runs->len; i++) {
        if (g_array_index(runs, uint64_t, i) == run)
            return true;
    }
    return false;
}

void shares_delete_trials(struct txn *txn, struct span problem, const GArray *runs)
{
    g_autoptr(GByteArray) prefix = key_of_trials(problem);
    struct scan scan = scan_begin(txn, TREE_TRIALS, span_of(prefix));
    while (scan_next(&scan)) {
        if (trial_is_from(scan.key, runs))
            scan_delete(&scan);
    }
    scan_end(&scan);
}

static int count_configs(struct txn *txn, struct span problem)
{
    g_autoptr(GByteArray) prefix = key_of_trials(problem);
    struct scan scan = scan_begin(txn, TREE_TRIALS, span_of(prefix));
    int count = 0;
    for (struct span last = {}; scan_next(&scan);) {
        const struct span config = record_skip(&scan.key);
        count += !span_equal(config, last);
        last = config;
    }
    scan_end(&scan);
    return count;
}

void shares_settle(struct txn *txn, struct span problem)
{
    g_autoptr(GArray) shares = read_shares(txn, problem);
    g_autoptr(GArray) claimants = g_array_new(FALSE, FALSE, sizeof(struct claimant));
    bool remembered = false;
    for (guint i = 0; i < shares->len; i++) {
        const struct share *share = &g_array_index(shares, struct share, i);
        struct stored_winner stored = {};
        remembered |= share->state.standing != STANDING_FORGOTTEN;
        if (!share_winner(share, &stored))
            continue;
        const struct claimant claimant = {stored.winner, tree_named_run(txn, share->run),
                                          share->claim};
        g_array_append_val(claimants, claimant);
    }
    put_winner(txn, problem, claimants->len ? elect(claimants)->claim : (struct span){});

    if (remembered)
        tree_set_totals(txn, problem, count_configs(txn, problem));
    else
        txn_delete(txn, TREE_PROBLEMS, problem);
}
