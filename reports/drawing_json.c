#include "reports/drawing.h"

#include "reports/json.h"
#include "reports/ruling.h"

static json_t *distribution_to_json(const struct distribution *tile, const int extent[2])
{
    static const char *const names[LEVEL_COUNT] = {"reg_bases", "lane_bases", "warp_bases"};
    json_t *object = json_pack("{s:o}", "shape", json_integers(extent, 2));
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        json_t *bases = json_array();
        for (int bit = 0; bit < tile->bits[level]; bit++) {
            const uint32_t basis = tile->maps[level].basis[bit];
            json_array_append_new(
                bases, json_integers((int[]){linear_row(basis), linear_column(basis)}, 2));
        }
        json_object_set_new(object, names[level], bases);
    }
    return object;
}

/* The offsets of rows or columns 1, 2, 4 and so on. */
static json_t *offsets_to_json(const struct staging *staging, enum dimension dimension)
{
    const struct linear_map map = shared_tile_map(&staging->tile);
    json_t *offsets = json_array();
    for (int step = 1; step < staging->extent[dimension]; step *= 2) {
        const uint32_t position = dimension == DIM_ROWS ? LINEAR_AT(step, 0) : LINEAR_AT(0, step);
        json_array_append_new(offsets, json_integer(linear_apply(&map, position)));
    }
    return offsets;
}

static json_t *staging_to_json(const struct staging *staging)
{
    const struct shared_tile *tile = &staging->tile;
    const struct access *access = &staging->access;
    json_t *object =
        json_pack("{s:s#, s:s#, s:o, s:i, s:i, s:i, s:i, s:o, s:o}", "operand",
                  &"abc"[staging->operand], 1, "contiguous", &"mnk"[staging->axes[DIM_COLUMNS]], 1,
                  "shape", json_integers(staging->extent, 2), "panel_columns", tile->panel_columns,
                  "vec", tile->vec, "per_phase", tile->per_phase, "max_phase", tile->max_phase,
                  "row_offsets", offsets_to_json(staging, DIM_ROWS), "column_offsets",
                  offsets_to_json(staging, DIM_COLUMNS));
    if (staging->swizzle >= 0)
        json_object_set_new(object, "swizzle", json_integer(staging->swizzle));
    if (access->kind != ACCESS_UNKNOWN)
        json_object_update_new(object, json_pack("{s:s, s:i, s:i}", "access",
                                                 access->kind == ACCESS_MATRIX ? "matrix" : "loads",
                                                 "access_bytes", access->bytes, "conflict_ways",
                                                 access->ways));
    return object;
}

json_t *drawing_to_json(const struct picture *picture)
{
    json_t *object = ruling_to_json(&(struct ruling){.legal = true, .reading = picture->reading});
    json_object_set_new(object, "operand", json_stringn(&"abc"[picture->operand], 1));
    if (picture->has_lanes)
        json_object_set_new(object, "tile", distribution_to_json(&picture->tile, picture->extent));
    if (picture->has_block)
        json_object_set_new(object, "block",
                            distribution_to_json(&picture->block, picture->block.extent));
    json_t *shared = json_array();
    for (int i = 0; i < picture->staging_count; i++)
        json_array_append_new(shared, staging_to_json(&picture->stagings[i]));
    json_object_set_new(object, "shared", shared);
    return object;
}
