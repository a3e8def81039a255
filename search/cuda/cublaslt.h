/* cuBLASLt as the baseline: every candidate that its heuristic offers for a problem. */
#pragma once

#include "search/device.h"

struct cublaslt;

/* In the current context. Returns NULL if the library is not installed or does not start. */
struct cublaslt *cublaslt_open(void);

struct vendor_offer cublaslt_offer(struct cublaslt *library, const struct tt_problem *problem);

/* Queues a candidate of the last offer. Fails with TT_KERNEL. */
bool cublaslt_launch(struct cublaslt *library, int candidate, const struct tt_call *call,
                     void *stream, struct tt_error *error);
