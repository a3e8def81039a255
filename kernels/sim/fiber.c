/*
 * swapcontext() saves the signal mask, at the price of a system call. So a context serves only to
 * get onto a new stack, once; switches use the compiler's jumps, which move three registers.
 */
#include "kernels/sim/fiber.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
#endif

/* Unoptimised kernels have large frames, but only the pages that they touch cost memory. */
enum { GUARD_BYTES = 64 << 10, STACK_BYTES = (1 << 20) + (4 << 10) };

#define SWITCHES_STACKS [[gnu::noinline, gnu::no_sanitize_address]]

/* A function may not hold both builtins. */
SWITCHES_STACKS static void jump(void **buffer)
{
    __builtin_longjmp(buffer, 1);
}

/* The bottom frame of a stack. It never returns, so `start` stays valid. */
SWITCHES_STACKS static void run(struct fiber *fiber, struct fiber *creator)
{
    if (!__builtin_setjmp(fiber->start))
        jump(creator->resume);
    fiber->unfinished = true;
    struct fiber *next = fiber->function(fiber->argument);
    fiber->unfinished = false;
    jump(next->resume);
}

SWITCHES_STACKS static void enter_stack(struct fiber *fiber)
{
    struct fiber creator = {};
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = fiber->mapping + GUARD_BYTES, .ss_size = STACK_BYTES};
    context.uc_link = nullptr;
    makecontext(&context, (void (*)(void))run, 2, fiber, &creator);
    if (!__builtin_setjmp(creator.resume))
        setcontext(&context);
}

struct fiber *fiber_new(void)
{
    struct fiber *fiber = g_new0(struct fiber, 1);
    fiber->mapping = mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (fiber->mapping == MAP_FAILED || mprotect(fiber->mapping, GUARD_BYTES, PROT_NONE) != 0)
        g_error("no stack for a simulated thread: %s", g_strerror(errno));
    enter_stack(fiber);
    return fiber;
}

/* ASan still guards the variables of frames that never returned. */
static void abandon(struct fiber *fiber)
{
    if (fiber->unfinished)
        ASAN_UNPOISON_MEMORY_REGION(fiber->mapping + GUARD_BYTES, STACK_BYTES);
    fiber->unfinished = false;
}

void fiber_free(struct fiber *fiber)
{
    abandon(fiber);
    munmap(fiber->mapping, GUARD_BYTES + STACK_BYTES);
    g_free(fiber);
}

void fiber_prepare(struct fiber *fiber, fiber_function *function, void *argument)
{
    abandon(fiber);
    memcpy(fiber->resume, fiber->start, sizeof fiber->resume);
    fiber->function = function;
    fiber->argument = argument;
}

SWITCHES_STACKS void fiber_switch(struct fiber *from, struct fiber *to)
{
    if (!__builtin_setjmp(from->resume))
        jump(to->resume);
}
