/* tiletune layout: draws a config's or a layout's lanes, swizzle and bank conflicts. */
#include "reports/drawing.h"
#include "reports/json.h"
#include "src/commands.h"
#include "src/ruling_setup.h"

static const char doc[] =
    "Draw which lane holds which element, how shared memory is swizzled, and the bank conflicts of "
    "reading it. Takes what 'tiletune check' takes; operand=a or b draws an input in place of the "
    "sums. Needs no GPU.\v"
    "Examples:\n"
    "  tiletune layout --target gfx942 instr_shape=16,16,16 --dtype f16 operand=a\n"
    "  tiletune layout --target sm_80 block=128,128,64 swizzle=0\n"
    "  tiletune layout --target sm_80 'SwizzledSharedLayout(8, 2, 4, [1, 0])'";

bool cmd_layout(struct invocation *call, struct tt_error *error)
{
    struct question question;
    struct ruling ruling;
    if (!ruling_for(call, doc, &question, &ruling, error))
        return false;
    if (!ruling.legal)
        return ruling_report(call, &ruling, error);
    if (!picture_is_possible(&ruling.reading))
        return tt_fail(error, TT_BAD_INPUT,
                       "the layout is legal, but a warp's tile is too long to draw; keep "
                       "size_per_thread times threads_per_warp within %d",
                       DISTRIBUTION_MAX_EXTENT);
    const struct picture picture = picture_make(&ruling.reading);
    if (call->json)
        json_list_print_one(drawing_to_json(&picture), stdout);
    else
        drawing_print(&picture, stdout);
    return true;
}
