/* Which winner serves which M: the choices that a bundle holds, so that its reader makes none. */
#pragma once

#include "db/stretch.h"

/*
 * From a GPtrArray of struct db_entry with winners, a GArray of struct stretch that do not overlap.
 * Each lies within its winner's verified range, or is its own M. Of a problem's winners, that of
 * `separated` timing comes first, since applications run so. The order of the entries is
 * immaterial.
 */
GArray *coverage_of(const GPtrArray *entries);
