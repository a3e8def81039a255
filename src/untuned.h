/* Why a query found nothing, which is mostly an option that differs from the tuning's. */
#pragma once

#include "db/db.h"

/*
 * Appends " is not tuned on ...", and how the closest tuned problem differs from `wanted`. Fails
 * only if the database does.
 */
bool untuned_explain(GString *text, struct db *db, const struct db_device *device,
                     const struct db_key *wanted, struct tt_error *error);
