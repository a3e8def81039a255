/*
 * A share is what one run contributed to one problem: its trials, and perhaps a claim, which is the
 * winner of its final. Only that run adds to it, so of two copies one is simply further on, and a
 * merge keeps that one. This is what makes merging idempotent and independent of order.
 *
 * A final beats every claim that its database held. Claims that never met all stand, and the
 * problem's winner is elected from them. Say that run 2 resumed run 1, and run 3 knew of neither:
 *
 *     here       1: beaten    2: claims X
 *     there      1: claims W                 3: claims Y
 *     merged     1: beaten    2: claims X    3: claims Y      the winner is X or Y, never W
 */
#pragma once

#include "db/trees.h"

struct share {
    uint64_t run;
    struct share_state state;
    struct span claim; /* CONFIG WINNER; empty without one */
};

/* From the RUN_ID that ends a share's key, and its value, which `share` borrows. */
bool share_decode(struct span run_id, struct span value, struct share *share);

/* The WINNER record of the claim, without the config. False if there is none. */
bool share_winner(const struct share *share, struct stored_winner *stored);

/*
 * Counts one more commit of the run. If that `decides` a final, `claim` beats all others and
 * becomes the winner; an empty one leaves the problem without a winner.
 */
void shares_commit(struct txn *txn, struct span problem, uint64_t run, bool decides,
                   struct span claim);

/* Deletes the problem's trials and winner. Its shares stay, to tell snapshots of it. */
void shares_forget(struct txn *txn, struct span problem);

/*
 * Stores `offered` if it is further on than the stored share, and says whether it was. With
 * `revive`, forgetting does not count: a forgotten share is never taken, and always replaced.
 * Afterwards, replace the trials of the runs that were taken, and settle the problem.
 */
bool shares_offer(struct txn *txn, struct span problem, struct share offered, bool revive);

/* Whether a trial, given by CONFIG RUN_ID, is from one of `runs`, a GArray of uint64_t. */
bool trial_is_from(struct span trial, const GArray *runs);
void shares_delete_trials(struct txn *txn, struct span problem, const GArray *runs);

/* Makes the indexes agree with the problem's shares and trials. */
void shares_settle(struct txn *txn, struct span problem);
