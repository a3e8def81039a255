/* Reads a call to an intrinsic or to inline assembly as a text and a list of operands. */
#pragma once

#include <glib.h>
#include <llvm-c/Core.h>

enum { SIM_NO_RESULT = -1 };

struct sim_call_operand {
    LLVMValueRef input; /* Null if it is only written */
    int result;         /* which of the call's results it gives, or SIM_NO_RESULT */
};

struct sim_call {
    GString *text;    /* as the patterns of operation.h have it */
    GArray *operands; /* struct sim_call_operand */
};

/* Whether the value makes one of AMD's buffer resources. Its operands stand in for it in a call. */
bool sim_call_makes_resource(LLVMValueRef value);

/* Fails if assembly names an operand that the call lacks. Clear the call in any case. */
bool sim_call_read(struct sim_call *call, LLVMValueRef instruction);
void sim_call_clear(struct sim_call *call);
