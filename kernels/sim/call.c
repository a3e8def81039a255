#include "kernels/sim/call.h"

#include <stdlib.h>
#include <string.h>

static void add_operand(GArray *operands, LLVMValueRef input, int result)
{
    const struct sim_call_operand operand = {input, result};
    g_array_append_val(operands, operand);
}

static GArray *new_operands(void)
{
    return g_array_new(false, false, sizeof(struct sim_call_operand));
}

bool sim_call_makes_resource(LLVMValueRef value)
{
    size_t length = 0;
    return LLVMIsACallInst(value) &&
           g_str_has_prefix(LLVMGetValueName2(LLVMGetCalledValue(value), &length),
                            "llvm.amdgcn.make.buffer.rsrc.");
}

static void add_argument(GArray *operands, LLVMValueRef argument)
{
    if (!sim_call_makes_resource(argument)) {
        add_operand(operands, argument, SIM_NO_RESULT);
        return;
    }
    for (unsigned i = 0; i < LLVMGetNumArgOperands(argument); i++)
        add_operand(operands, LLVMGetOperand(argument, i), SIM_NO_RESULT);
}

static void read_intrinsic(struct sim_call *call, LLVMValueRef instruction)
{
    size_t length = 0;
    g_string_assign(call->text, LLVMGetValueName2(LLVMGetCalledValue(instruction), &length));
    if (LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMVoidTypeKind)
        add_operand(call->operands, nullptr, 0);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(instruction); i++)
        add_argument(call->operands, LLVMGetOperand(instruction, i));
}

/* What $0, $1, ... stand for. A constraint that is a number gives an input to that output. */
static GArray *numbered_operands(LLVMValueRef instruction)
{
    size_t length = 0;
    const char *text = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(instruction), &length);
    g_autofree char *list = g_strndup(text, length);
    g_auto(GStrv) constraints = g_strsplit(list, ",", -1);
    GArray *operands = new_operands();
    unsigned arguments = 0;
    for (char **constraint = constraints; *constraint && **constraint != '~'; constraint++) {
        if (**constraint == '=')
            add_operand(operands, nullptr, (int)operands->len);
        else if (g_ascii_isdigit(**constraint) && strtoul(*constraint, nullptr, 10) < operands->len)
            g_array_index(operands, struct sim_call_operand, strtoul(*constraint, nullptr, 10))
                .input = LLVMGetOperand(instruction, arguments++);
        else
            add_operand(operands, LLVMGetOperand(instruction, arguments++), SIM_NO_RESULT);
    }
    return operands;
}

/* Takes the operand or the character that `text` starts with. Returns the rest, or null. */
static const char *read_token(struct sim_call *call, const char *text, const GArray *numbered,
                              LLVMTypeRef i64)
{
    char *end = nullptr;
    if (*text == '$' && g_ascii_isdigit(text[1])) {
        const unsigned long number = strtoul(text + 1, &end, 10);
        if (number >= numbered->len)
            return nullptr;
        g_array_append_val(call->operands,
                           g_array_index(numbered, struct sim_call_operand, number));
    } else if (g_ascii_isdigit(text[*text == '-'])) {
        add_operand(call->operands, LLVMConstInt(i64, strtoull(text, &end, 0), false),
                    SIM_NO_RESULT);
    } else {
        g_string_append_c(call->text, *text);
        return *text == '%' ? nullptr
                            : text + 1; /* a named register must not pass for an operand */
    }
    g_string_append_c(call->text, '%');
    return end;
}

static bool read_assembly(struct sim_call *call, LLVMValueRef instruction)
{
    size_t length = 0;
    const char *source = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(instruction), &length);
    g_autofree char *text = g_strndup(source, length - (length > 0 && source[length - 1] == ';'));
    g_autoptr(GArray) numbered = numbered_operands(instruction);
    /* Empty assembly is there for the sake of its operands. */
    if (!*text)
        g_array_append_vals(call->operands, numbered->data, numbered->len);

    LLVMTypeRef i64 = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(instruction)));
    const char *rest = text + strcspn(text, " ");
    g_string_append_len(call->text, text, rest - text);
    while (rest && *rest)
        rest = read_token(call, rest, numbered, i64);
    if (!rest)
        g_string_assign(call->text, text);
    return rest != nullptr;
}

bool sim_call_read(struct sim_call *call, LLVMValueRef instruction)
{
    *call = (struct sim_call){g_string_new(nullptr), new_operands()};
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)))
        return read_assembly(call, instruction);
    read_intrinsic(call, instruction);
    return true;
}

void sim_call_clear(struct sim_call *call)
{
    g_string_free(call->text, true);
    g_array_unref(call->operands);
}
