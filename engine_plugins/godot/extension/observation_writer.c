#include "observation_writer.h"

#include <stdlib.h>
#include <string.h>

#include "writer_encoders.h"

tb_writer *observation_writer_frame(void *object) {
    observation_writer *writer = gd_instance_of(object, &observation_writer_class);
    return writer ? &writer->frame : NULL;
}

void read_sensor_shape(const gd_packed *shape, tb_sensor_spec *spec) {
    spec->rank = gd_uint32(gd_size(GD_PACKED_INT32_ARRAY, shape));
    for (uint32_t axis = 0; axis < spec->rank && axis < 3; axis++)
        spec->shape[axis] = gd_uint32(*gd.packed_int32_array_operator_index_const(shape, axis));
}

GD_METHOD(add_float, observation_writer) {
    tb_write(&self->frame, (float)GD_FLOAT_ARG(0));
}

GD_METHOD(add_int, observation_writer) {
    tb_write(&self->frame, (float)GD_INT_ARG(0));
}

GD_METHOD(add_bool, observation_writer) {
    tb_write(&self->frame, GD_BOOL_ARG(0) ? 1.0f : 0.0f);
}

GD_METHOD(add_vector2, observation_writer) {
    tb_write_floats(&self->frame, args[0], 2);
}

GD_METHOD(add_vector3, observation_writer) {
    tb_write_floats(&self->frame, args[0], 3);
}

GD_METHOD(add_quaternion, observation_writer) {
    tb_write_floats(&self->frame, args[0], 4);
}

GD_METHOD(add_floats, observation_writer) {
    uint32_t count = gd_uint32(gd_size(GD_PACKED_FLOAT32_ARRAY, args[0]));
    if (!count) return;
    tb_write_floats(&self->frame, gd.packed_float32_array_operator_index_const(args[0], 0), count);
}

GD_METHOD(add_bytes, observation_writer) {
    uint32_t count = gd_uint32(gd_size(GD_PACKED_BYTE_ARRAY, args[0]));
    if (!count) return;
    tb_write_bytes(&self->frame, gd.packed_byte_array_operator_index_const(args[0], 0), count);
}

GD_METHOD(add_one_hot, observation_writer) {
    int64_t index = GD_INT_ARG(0), count = GD_INT_ARG(1);
    if (count <= 0) return;
    bool fits = index >= 0 && index <= INT32_MAX;
    tb_write_one_hot(&self->frame, fits ? (int32_t)index : -1, gd_uint32(count));
}

GD_METHOD(set_at, observation_writer) {
    uint32_t index = gd_uint32(GD_INT_ARG(0));
    if (index == UINT32_MAX)
        self->frame.strays++;
    else
        tb_write_at(&self->frame, index, (float)GD_FLOAT_ARG(1));
}

GD_METHOD(set_cell, observation_writer) {
    tb_write_cell(&self->frame, gd_uint32(GD_INT_ARG(0)), gd_uint32(GD_INT_ARG(1)),
                  gd_uint32(GD_INT_ARG(2)), (float)GD_FLOAT_ARG(3));
}

static bool allocate(observation_writer *self, const gd_packed *shape, tb_dtype dtype) {
    if (self->lent) {
        gd_error("A sensor's writer cannot be given memory. Allocate on ObservationWriter.new().");
        return false;
    }
    tb_sensor_spec spec = {.name = "", .dtype = dtype, .stack = 1};
    read_sensor_shape(shape, &spec);
    uint64_t size = spec.rank >= 1 && spec.rank <= 3;
    for (uint32_t axis = 0; size && size <= TB_MAX_OBSERVATION && axis < spec.rank; axis++)
        size *= spec.shape[axis];
    bool valid = size && size <= TB_MAX_OBSERVATION;
    void *memory = valid ? malloc(size * (dtype == TB_UINT8 ? 1 : sizeof(float))) : NULL;
    if (!memory) {
        gd_error("An ObservationWriter's shape takes 1 to 3 positive numbers, and at most 2^26 "
                 "values in all.");
        return false;
    }
    free(self->own_memory);
    self->own_memory = memory;
    tb_writer_init(&self->frame, memory, &spec);
    return true;
}

GD_METHOD(allocate_floats, observation_writer) {
    if (!allocate(self, args[0], TB_FLOAT32)) return;
    float *values = self->own_memory;
    for (uint32_t i = 0; i < self->frame.size; i++) values[i] = (float)GD_FLOAT_ARG(1);
}

GD_METHOD(allocate_bytes, observation_writer) {
    if (allocate(self, args[0], TB_UINT8))
        memset(self->own_memory, (uint8_t)GD_INT_ARG(1), self->frame.size);
}

GD_METHOD(get_values, observation_writer) {
    const tb_writer *frame = &self->frame;
    if (!gd_resize(GD_PACKED_FLOAT32_ARRAY, result, frame->size) || !frame->size) return;
    float *values = gd.packed_float32_array_operator_index(result, 0);
    if (frame->dtype == TB_FLOAT32) {
        memcpy(values, frame->data, frame->size * sizeof(float));
        return;
    }
    const uint8_t *bytes = frame->data;
    for (uint32_t i = 0; i < frame->size; i++) values[i] = (float)bytes[i] / 255.0f;
}

GD_METHOD(get_count, observation_writer) {
    *(int64_t *)result = self->frame.count;
}

GD_METHOD(get_stray_count, observation_writer) {
    *(int64_t *)result = self->frame.strays;
}

static void release(void *instance) {
    free(((observation_writer *)instance)->own_memory);
}

static const gd_method methods[] = {
    {"add_float", add_float, GD_NIL, {{GD_FLOAT, "value"}}},
    {"add_floats", add_floats, GD_NIL, {{GD_PACKED_FLOAT32_ARRAY, "values"}}},
    {"add_int", add_int, GD_NIL, {{GD_INT, "value"}}},
    {"add_bool", add_bool, GD_NIL, {{GD_BOOL, "value"}}},
    {"add_vector2", add_vector2, GD_NIL, {{GD_VECTOR2, "value"}}},
    {"add_vector3", add_vector3, GD_NIL, {{GD_VECTOR3, "value"}}},
    {"add_quaternion", add_quaternion, GD_NIL, {{GD_QUATERNION, "value"}}},
    {"add_one_hot", add_one_hot, GD_NIL, {{GD_INT, "index"}, {GD_INT, "count"}}},
    {"add_bytes", add_bytes, GD_NIL, {{GD_PACKED_BYTE_ARRAY, "values"}}},
    {"set_at", set_at, GD_NIL, {{GD_INT, "index"}, {GD_FLOAT, "value"}}},
    {"set_cell",
     set_cell,
     GD_NIL,
     {{GD_INT, "h"}, {GD_INT, "w"}, {GD_INT, "c"}, {GD_FLOAT, "value"}}},
    {"allocate_floats",
     allocate_floats,
     GD_NIL,
     {{GD_PACKED_INT32_ARRAY, "shape"}, {GD_FLOAT, "fill"}}},
    {"allocate_bytes",
     allocate_bytes,
     GD_NIL,
     {{GD_PACKED_INT32_ARRAY, "shape"}, {GD_INT, "fill"}}},
    {"get_values", get_values, GD_PACKED_FLOAT32_ARRAY, {{0}}},
    {"get_count", get_count, GD_INT, {{0}}},
    {"get_stray_count", get_stray_count, GD_INT, {{0}}},
    {0},
};

gd_class observation_writer_class = {
    .name = "ObservationWriter",
    .size = sizeof(observation_writer),
    .methods = methods,
    .more_methods = writer_encoder_methods,
    .release = release,
};
