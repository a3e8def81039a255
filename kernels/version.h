/* The versions that a stored result depends on. */
#pragma once

#define TILETUNE_VERSION "0.1.0"

/* A digest of the sources that decide what code a config gives: 12 hex digits. */
const char *version_generator(void);

/* "22.1.8" */
const char *version_llvm(void);
