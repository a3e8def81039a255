/*
 * PTX ISA, "Shared Memory Matrix Layout". An operand is made of atoms: 8 rows, each as wide as the
 * swizzle's span. The descriptor's two offsets lead from one atom to its neighbours:
 *
 *     rows run along   swizzled   next atom along M or N   next atom along K
 *     K                no         stride offset            leading offset
 *     K                yes        stride offset            none: a row holds all of K
 *     M or N           no         stride offset            leading offset
 *     M or N           yes        leading offset           stride offset
 */
#include "kernels/sim/ptx/descriptor.h"

#include <string.h>

enum { ATOM_ROWS = 8 };

static uint32_t field_bytes(uint64_t descriptor, int first_bit)
{
    return (descriptor >> first_bit & 0x3fff) * SIM_SHARED_UNIT;
}

static int unit_count(const struct sim_operand *operand)
{
    return operand->lines * SIM_OPERAND_K_BYTES / SIM_SHARED_UNIT;
}

/* Of the `unit`th 16 bytes of the operand. */
static uint32_t unit_address(const struct sim_operand *operand, uint32_t unit)
{
    const uint32_t row_units =
        (operand->k_major ? SIM_OPERAND_K_BYTES : 2 * operand->lines) / SIM_SHARED_UNIT;
    const uint32_t row = unit / row_units, byte = unit % row_units * SIM_SHARED_UNIT;
    const bool stride_crosses_rows = operand->k_major || operand->span > SIM_SHARED_UNIT;
    const uint32_t down = stride_crosses_rows ? operand->stride_offset : operand->leading_offset;
    const uint32_t across = stride_crosses_rows ? operand->leading_offset : operand->stride_offset;
    const uint32_t atom = row / ATOM_ROWS * down + byte / operand->span * across;
    const uint32_t within = row % ATOM_ROWS * operand->span + byte % operand->span;
    return sim_swizzle(operand->start + atom + within, operand->span);
}

void sim_operand_read(const struct sim_thread *thread, struct sim_operand *operand,
                      uint64_t descriptor, int lines, bool k_major)
{
    static const uint32_t spans[] = {SIM_SHARED_UNIT, 128, 64, 32};
    constexpr uint64_t known_bits = UINT64_C(0xc0003fff3fff3fff);
    if (descriptor & ~known_bits)
        sim_fault(thread,
                  "descriptor 0x%016" G_GINT64_MODIFIER "x sets reserved bits or a base offset",
                  descriptor);
    operand->start = field_bytes(descriptor, 0);
    operand->leading_offset = field_bytes(descriptor, 16);
    operand->stride_offset = field_bytes(descriptor, 32);
    operand->span = spans[descriptor >> 62];
    operand->lines = lines;
    operand->k_major = k_major;
    for (int unit = 0; unit < unit_count(operand); unit++)
        sim_shared_read_unit(thread, unit_address(operand, unit),
                             &operand->bytes[(size_t)unit * SIM_SHARED_UNIT]);
}

void sim_operand_confirm(const struct sim_thread *thread, struct sim_operand *operand)
{
    for (int unit = 0; unit < unit_count(operand); unit++) {
        uint8_t *before = &operand->bytes[(size_t)unit * SIM_SHARED_UNIT];
        uint8_t now[SIM_SHARED_UNIT];
        sim_shared_read_unit(thread, unit_address(operand, unit), now);
        if (memcmp(before, now, sizeof now) != 0)
            memset(before, SIM_POISON, sizeof now);
    }
}
