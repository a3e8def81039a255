#include "kernels/emit/operand.h"

#include "kernels/emit/stage.h"
#include "kernels/runtime/integers.h"

enum { MATRIX_ROW_BITS = 3, MOST_MATRICES = 4 };

static int unit_bytes(const struct operand *operand)
{
    return operand->unit_elements * operand->kernel->plan->element_bytes;
}

static ir_type integer_of(struct ir *ir, int bytes)
{
    return LLVMIntTypeInContext(ir->context, 8 * bytes);
}

/* A unit's place among a thread's own: `depth` counts its units along K. */
struct seat {
    int tile, row, depth;
};

static struct seat seat_of(const struct operand *operand, int unit)
{
    const int run = operand->run_units, within = unit % operand->tile_units;
    return (struct seat){unit / operand->tile_units, within / run % operand->rows,
                         within / run / operand->rows * run + within % run};
}

static int unit_at(const struct operand *operand, struct seat seat)
{
    const int run = operand->run_units;
    return seat.tile * operand->tile_units + (seat.depth / run * operand->rows + seat.row) * run +
           seat.depth % run;
}

/* How far a unit lies from the thread's first: along the side as a row, and along K as a column. */
static uint32_t position_of(const struct operand *operand, struct seat seat)
{
    return LINEAR_AT(consumer_tile_offset(operand->side, seat.tile), 0) ^
           linear_apply(&operand->of_row, seat.row) ^
           linear_apply(&operand->of_depth, seat.depth * operand->unit_elements);
}

/* Each of eight lanes names one stored row of a matrix, and the matrices lie as the units do. */
static struct linear_map matrix_lanes(const struct operand *operand)
{
    struct linear_map lanes = {};
    for (int bit = 0; bit < MATRIX_ROW_BITS; bit++)
        lanes.basis[bit] = operand->side->k_major ? LINEAR_AT(1 << bit, 0) : LINEAR_AT(0, 1 << bit);
    for (int bit = 0; 1 << bit < operand->matrices; bit++)
        lanes.basis[MATRIX_ROW_BITS + bit] = position_of(operand, seat_of(operand, 1 << bit));
    return lanes;
}

static void sort_elements(struct operand *operand, const struct distribution *tile)
{
    int row_bits = 0, depth_bits = 0;
    for (int bit = 0; bit < tile->bits[LEVEL_ELEMENT]; bit++) {
        const uint32_t position = tile->maps[LEVEL_ELEMENT].basis[bit];
        if (linear_row(position))
            operand->of_row.basis[row_bits++] = position;
        else
            operand->of_depth.basis[depth_bits++] = position;
    }
    operand->rows = 1 << row_bits;
    operand->tile_units = (1 << tile->bits[LEVEL_ELEMENT]) / operand->unit_elements;
    operand->units = operand->tile_units * operand->side->tiles;
}

struct operand operand_begin(const struct kernel *kernel, const struct consumer *consumer,
                             enum side which)
{
    struct ir *ir = kernel->ir;
    const struct plan *plan = kernel->plan;
    const struct side_plan *side = &plan->sides[which];
    const struct distribution tile = plan_operand(plan, which);
    const int run = MAX(plan->instruction->k_width, 1);
    struct operand operand = {
        kernel, side, .unit_elements = CLAMP(TT_REGISTER_BYTES / plan->element_bytes, 1, run)};
    operand.run_units = run / operand.unit_elements;
    sort_elements(&operand, &tile);
    if (plan->config.interleave) /* each row is another instruction's, which takes all its K */
        operand.run_units =
            operand.tile_units / operand.rows / (plan->steps.depth / plan->instruction->k);
    if (plan->steps.by_ldmatrix && (side->k_major || plan->element_bytes == 2))
        operand.matrices = MIN(operand.units & -operand.units, MOST_MATRICES);

    const struct linear_map lanes =
        operand.matrices ? matrix_lanes(&operand) : tile.maps[LEVEL_LANE];
    ir_value position = ir_linear_apply(ir, &lanes, consumer->thread);
    ir_value along = ir_add(ir, consumer->start[which], ir_shr(ir, position, LINEAR_ROW_SHIFT));
    ir_value k = ir_and(ir, position, LINEAR_COLUMN_MASK);
    operand.first =
        stage_address(kernel, side, side->k_major ? along : k, side->k_major ? k : along);
    return operand;
}

struct operand_step operand_step_begin(const struct operand *operand, ir_value stage, int step)
{
    const struct kernel *kernel = operand->kernel;
    return (struct operand_step){operand, ir_add(kernel->ir, operand->first, stage),
                                 step * kernel->plan->steps.depth,
                                 g_new0(ir_value, operand->units)};
}

void operand_step_clear(struct operand_step *step)
{
    g_clear_pointer(&step->units, g_free);
}

static ir_value address_of(const struct operand_step *step, struct seat seat, int further_k)
{
    const struct operand *operand = step->operand;
    const struct side_plan *side = operand->side;
    const uint32_t position = position_of(operand, seat);
    const int along = linear_row(position), k = step->k + linear_column(position) + further_k;
    return stage_move(operand->kernel, side, step->address, side->k_major ? along : k,
                      side->k_major ? k : along);
}

static void read_matrices(const struct operand_step *step, int unit)
{
    const struct operand *operand = step->operand;
    const int first = unit - unit % operand->matrices;
    ptx_load_matrices(operand->kernel->ir, address_of(step, seat_of(operand, first), 0),
                      &step->units[first], operand->matrices, !operand->side->k_major);
}

/* How many of a thread's units lie side by side along K, as far as one load reaches. */
static int units_along_k(const struct operand *operand)
{
    uint32_t elements = operand->unit_elements;
    while (elements * operand->kernel->plan->element_bytes < PLAN_WIDEST_ACCESS &&
           linear_apply(&operand->of_depth, elements) == elements)
        elements *= 2;
    return (int)elements / operand->unit_elements;
}

/* One load takes the unit and those of the thread's that lie beside it. */
static void read_vector(const struct operand_step *step, int unit)
{
    const struct operand *operand = step->operand;
    struct ir *ir = operand->kernel->ir;
    const bool k_major = operand->side->k_major;
    const int count = k_major ? units_along_k(operand) : operand->side->vector;
    struct seat seat = seat_of(operand, unit);
    int *index = k_major ? &seat.depth : &seat.row;
    *index -= *index % count;
    ir_value all = ir_load(ir, LLVMVectorType(integer_of(ir, unit_bytes(operand)), count),
                           address_of(step, seat, 0));
    for (int i = 0; i < count; i++, ++*index)
        step->units[unit_at(operand, seat)] = ir_element(ir, all, i);
}

/* The unit's elements lie in different stored rows. Each load also serves the units beside it. */
static void gather(const struct operand_step *step, int unit)
{
    const struct operand *operand = step->operand;
    struct ir *ir = operand->kernel->ir;
    const int count = operand->side->vector;
    ir_type element = integer_of(ir, operand->kernel->plan->element_bytes);
    struct seat seat = seat_of(operand, unit);
    seat.row -= seat.row % count;
    ir_value stored[TT_REGISTER_BYTES], elements[TT_REGISTER_BYTES];
    for (int i = 0; i < operand->unit_elements; i++)
        stored[i] = ir_load(ir, LLVMVectorType(element, count), address_of(step, seat, i));
    for (int row = 0; row < count; row++, seat.row++) {
        for (int i = 0; i < operand->unit_elements; i++)
            elements[i] = ir_element(ir, stored[i], row);
        step->units[unit_at(operand, seat)] =
            ir_bitcast(ir, ir_vector(ir, elements, operand->unit_elements),
                       integer_of(ir, unit_bytes(operand)));
    }
}

const ir_value *operand_read(const struct operand_step *step, int first, int count)
{
    const struct operand *operand = step->operand;
    for (int unit = first; unit < first + count; unit++) {
        if (step->units[unit])
            continue;
        if (operand->matrices)
            read_matrices(step, unit);
        else if (operand->side->k_major || operand->unit_elements == 1)
            read_vector(step, unit);
        else
            gather(step, unit);
    }
    return &step->units[first];
}
