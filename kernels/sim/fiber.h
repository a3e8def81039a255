/* Stacks that take turns on one thread of the host. Each simulated thread runs on one. */
#pragma once

/* For functions that leave their fiber for good. ASan would look for the thread's own stack. */
#ifdef __SANITIZE_ADDRESS__
#define FIBER_NORETURN
#else
#define FIBER_NORETURN [[noreturn]]
#endif

struct fiber;

/* Returns the fiber to continue with. */
typedef struct fiber *fiber_function(void *argument);

/* {} stands for the stack that the host's thread already has. */
struct fiber {
    void *start[5], *resume[5]; /* for __builtin_setjmp() */
    char *mapping;
    fiber_function *function;
    void *argument;
    bool unfinished;
};

struct fiber *fiber_new(void);
void fiber_free(struct fiber *fiber);

/* The next switch to the fiber calls `function`. Whatever it was doing is abandoned. */
void fiber_prepare(struct fiber *fiber, fiber_function *function, void *argument);

/* Leaves `from`, which is running, and returns when something switches back to it. */
void fiber_switch(struct fiber *from, struct fiber *to);
