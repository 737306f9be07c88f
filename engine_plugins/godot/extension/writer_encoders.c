#include "writer_encoders.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "observation_writer.h"
#include "runtime.h"

/* A script gives a footprint as 8 floats, in the order of the struct. */
#define FOOTPRINT_FLOATS 8
#define NEARBY_FOOTPRINTS 64

static const float *read_floats(const void *array, uint32_t *count) {
    *count = gd_uint32(gd_size(GD_PACKED_FLOAT32_ARRAY, array));
    return *count ? gd.packed_float32_array_operator_index_const(array, 0) : NULL;
}

GD_METHOD(add_rays, observation_writer) {
    uint32_t count, group_count = gd_uint32(GD_INT_ARG(2));
    const float *fractions = read_floats(args[1], &count);
    if (gd_size(GD_PACKED_INT32_ARRAY, args[0]) != count) {
        runtime_error("add_rays: a ray has one group and one fraction. Make the arrays as long.");
        return;
    }
    if (group_count > TB_MAX_OBSERVATION) {
        runtime_error("add_rays: `group_count` is out of range. Give the number of groups.");
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        tb_ray_hit hit = {*gd.packed_int32_array_operator_index_const(args[0], i), fractions[i]};
        tb_write_rays(&self->frame, &hit, 1, group_count);
    }
}

GD_METHOD(add_ray_distances, observation_writer) {
    uint32_t count;
    const float *fractions = read_floats(args[0], &count);
    for (uint32_t i = 0; i < count; i++)
        tb_write_ray_distances(&self->frame, &(tb_ray_hit){TB_RAY_OTHER, fractions[i]}, 1);
}

static const char *find_grid_problem(const tb_writer *frame, const void *const *args) {
    const float *cell = args[1];
    if (gd_size(GD_PACKED_FLOAT32_ARRAY, args[0]) % FOOTPRINT_FLOATS)
        return "add_grid: give 8 floats for each footprint.";
    if (!(cell[0] > 0 && cell[0] < INFINITY && cell[1] > 0 && cell[1] < INFINITY))
        return "add_grid: make both sides of `cell_size` positive and finite.";
    if (gd_uint32(GD_INT_ARG(2)) > TB_GRID_COUNTING || gd_uint32(GD_INT_ARG(3)) > TB_GRID_ML_AGENTS)
        return "add_grid: give a TickSensor.GridEncoding and a TickSensor.GridAxes.";
    return frame->dtype == TB_FLOAT32 ? NULL : "add_grid: a grid's dtype must be FLOAT32.";
}

GD_METHOD(add_grid, observation_writer) {
    tb_writer *frame = &self->frame;
    if (!frame->size) return;
    const char *problem = find_grid_problem(frame, args);
    if (problem) {
        runtime_error(problem);
        return;
    }
    bool transposed = GD_INT_ARG(3) == TB_GRID_ML_AGENTS;
    tb_grid grid = {
        .cells_wide = frame->shape[!transposed],
        .cells_deep = frame->shape[transposed],
        .groups = frame->shape[2],
        .encoding = (uint32_t)GD_INT_ARG(2),
        .axes = (uint32_t)GD_INT_ARG(3),
        .cell_width = ((const float *)args[1])[0],
        .cell_depth = ((const float *)args[1])[1],
    };
    uint32_t count;
    const float *values = read_floats(args[0], &count);
    count /= FOOTPRINT_FLOATS;
    tb_footprint nearby[NEARBY_FOOTPRINTS];
    tb_footprint *objects = count > NEARBY_FOOTPRINTS ? malloc(count * sizeof *objects) : nearby;
    if (!objects) {
        runtime_error("There is no memory for a grid's footprints.");
        return;
    }
    for (uint32_t i = 0; i < count; i++, values += FOOTPRINT_FLOATS) {
        float group = values[FOOTPRINT_FLOATS - 1];
        memcpy(&objects[i], values, offsetof(tb_footprint, group));
        objects[i].group = group >= 0 && group < (float)grid.groups ? (int32_t)group : -1;
    }
    tb_write_grid(frame, &grid, objects, count);
    if (objects != nearby) free(objects);
}

GD_METHOD(add_entities, observation_writer) {
    uint32_t count, size = self->frame.shape[2];
    const float *values = read_floats(args[0], &count);
    if (!self->frame.size) return;
    if (count % size) {
        char text[120];
        snprintf(text, sizeof text, "add_entities got %u floats. Give %u for each entity.", count,
                 size);
        runtime_error(text);
        return;
    }
    tb_write_entities(&self->frame, values, count / size);
}

GD_METHOD(add_image, observation_writer) {
    tb_writer *frame = &self->frame;
    if (!frame->size) return;
    uint64_t bytes = (uint64_t)gd_size(GD_PACKED_BYTE_ARRAY, args[0]);
    tb_image image = {
        .pixels = bytes ? gd.packed_byte_array_operator_index_const(args[0], 0) : NULL,
        .width = gd_uint32(GD_INT_ARG(1)),
        .height = gd_uint32(GD_INT_ARG(2)),
        .bottom_up = GD_BOOL_ARG(3),
    };
    uint64_t area = (uint64_t)image.width * image.height;
    if (area && bytes % area == 0) image.channels = gd_uint32((int64_t)(bytes / area));
    if (tb_write_image(frame, &image)) return;
    char text[240];
    snprintf(text, sizeof text,
             "add_image got %llu bytes as %lld wide and %lld high, for the shape (%u, %u, %u). "
             "Give RGB8 or RGBA8 pixels of that size, with no mipmaps.",
             (unsigned long long)bytes, (long long)GD_INT_ARG(1), (long long)GD_INT_ARG(2),
             frame->shape[0], frame->shape[1], frame->shape[2]);
    runtime_error(text);
}

const gd_method writer_encoder_methods[] = {
    {"add_rays",
     add_rays,
     GD_NIL,
     {{GD_PACKED_INT32_ARRAY, "groups"},
      {GD_PACKED_FLOAT32_ARRAY, "fractions"},
      {GD_INT, "group_count"}}},
    {"add_ray_distances", add_ray_distances, GD_NIL, {{GD_PACKED_FLOAT32_ARRAY, "fractions"}}},
    {"add_grid",
     add_grid,
     GD_NIL,
     {{GD_PACKED_FLOAT32_ARRAY, "footprints"},
      {GD_VECTOR2, "cell_size"},
      {GD_INT, "encoding"},
      {GD_INT, "axes"}}},
    {"add_entities", add_entities, GD_NIL, {{GD_PACKED_FLOAT32_ARRAY, "values"}}},
    {"add_image",
     add_image,
     GD_NIL,
     {{GD_PACKED_BYTE_ARRAY, "pixels"},
      {GD_INT, "width"},
      {GD_INT, "height"},
      {GD_BOOL, "bottom_up"}}},
    {0},
};
