#include "tests/unit/support_plan.h"

#include "tests/unit/support.h"

struct space hopper_space(int64_t m, int64_t n, int64_t k, const char *keys)
{
    const struct target *target = target_find("sm_90", nullptr);
    struct space space = {target, &target->typical,
                          .problem = tt_problem_dense(m, n, k, TT_BF16, "nt")};
    assert_true(pins_parse(&space.pins, keys, nullptr));
    return space;
}
