/* Layouts as Gluon spells them: constructors, and the mangled names that its cache keys hold. */
#pragma once

#include "kernels/check/reading.h"

/*
 * Sets the keys that constructors give, such as "gl.amd.AMDMFMALayout(3, [32, 32, 8], True,
 * warps_per_cta=[2, 2])". Their arguments are literals. They may come with the assignments and
 * comments of their source, and key=value words may follow them or stand alone.
 * Fails with TT_BAD_INPUT.
 */
bool gluon_parse(struct question *question, const char *text, struct tt_error *error);

/* The layout of a legal reading's sums; null unless it is AMD's MFMA or WMMA. The caller frees. */
char *gluon_constructor(const struct reading *reading);
char *gluon_mangled_name(const struct reading *reading);
