/* What kind of file system a database lies on, and where this host may keep its copy of one. */
#pragma once

#include "kernels/runtime/error.h"

/*
 * Sets `shared` to whether other hosts may use the folder, which need not exist yet:
 * $TILETUNE_DB_MODE decides, or else the file system's type. Fails with TT_BAD_INPUT.
 */
bool location_is_shared(const char *folder, bool *shared, struct tt_error *error);

/*
 * A folder called `name` that is only this user's and this host's, and on a local disk if there is
 * one. Its parent exists. The caller frees it.
 */
char *location_private(const char *name, struct tt_error *error);
