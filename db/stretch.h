/* The values of M that one winner serves, all else being as in its problem. */
#pragma once

#include "db/records.h"

struct stretch {
    const struct db_entry *entry;
    int64_t first_m, last_m;
    bool vendor_is_faster; /* measured at the winner's own M, and estimated elsewhere */
};
