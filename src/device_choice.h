/* Which of a database's devices a command that only reads is about. */
#pragma once

#include "db/db.h"

/*
 * `name` is the value of --device: a device's label, its target, part of its name, sim:TARGET or
 * cuda:N or hip:N. Null stands for the only real GPU. Fails with TT_NEGATIVE if none fits, and with
 * TT_BAD_INPUT if several do; the message lists them.
 */
bool device_choose(struct db *db, const char *name, struct db_device *device,
                   struct tt_error *error);
