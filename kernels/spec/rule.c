#include "kernels/spec/rule.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *name, *source;
} rules[] = {
#define X(id, name, source) {name, source},
    RULES(X)
#undef X
};

const char *rule_name(enum rule rule)
{
    return rules[rule].name;
}

const char *rule_source(enum rule rule)
{
    return rules[rule].source;
}

bool reject(struct rejection *why, enum rule rule, const char *format, ...)
{
    why->rule = rule;
    if (why->explain) {
        va_list args;
        va_start(args, format);
        vsnprintf(why->message, sizeof why->message, format, args);
        va_end(args);
    }
    return false;
}
