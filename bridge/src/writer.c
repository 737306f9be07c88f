/* The ObservationWriter: bounds-checked writes into one frame. */
#include <string.h>

#include "tickbridge.h"

void tb_writer_init(tb_writer *writer, void *data, const tb_sensor_spec *spec) {
    *writer = (tb_writer){.data = data, .dtype = spec->dtype, .size = 1, .shape = {1, 1, 1}};
    uint32_t rank = spec->rank < 3 ? spec->rank : 3;
    for (uint32_t axis = 0; axis < rank; axis++)
        writer->size *= writer->shape[3 - rank + axis] = spec->shape[axis];
}

/* Counts `count` more values, and returns how many of them fit, from index `*start` on. */
static uint32_t claim(tb_writer *writer, uint32_t count, uint32_t *start) {
    *start = writer->count;
    writer->count = count > UINT32_MAX - *start ? UINT32_MAX : *start + count;
    if (*start >= writer->size) return 0;
    return count < writer->size - *start ? count : writer->size - *start;
}

static void store(tb_writer *writer, uint32_t index, float value) {
    if (writer->dtype == TB_FLOAT32) {
        ((float *)writer->data)[index] = value;
        return;
    }
    if (value - value != 0) writer->non_finite = index + 1;
    float clamped = value > 1 ? 1 : value > 0 ? value : 0;
    ((uint8_t *)writer->data)[index] = (uint8_t)(clamped * 255 + 0.5f);
}

void tb_write(tb_writer *writer, float value) {
    uint32_t start;
    if (claim(writer, 1, &start)) store(writer, start, value);
}

void tb_write_floats(tb_writer *writer, const float *values, uint32_t count) {
    uint32_t start, fitting = claim(writer, count, &start);
    if (fitting && writer->dtype == TB_FLOAT32)
        memcpy((float *)writer->data + start, values, fitting * sizeof(float));
    else
        for (uint32_t i = 0; i < fitting; i++) store(writer, start + i, values[i]);
}

void tb_write_bytes(tb_writer *writer, const uint8_t *values, uint32_t count) {
    uint32_t start, fitting = claim(writer, count, &start);
    if (!fitting) return;
    if (writer->dtype == TB_UINT8) {
        memcpy((uint8_t *)writer->data + start, values, fitting);
        return;
    }
    float *out = (float *)writer->data + start;
    for (uint32_t i = 0; i < fitting; i++) out[i] = (float)values[i] / 255.0f;
}

void tb_write_one_hot(tb_writer *writer, int32_t index, uint32_t count) {
    uint32_t start, fitting = claim(writer, count, &start);
    for (uint32_t i = 0; i < fitting; i++)
        store(writer, start + i, (int64_t)i == index ? 1.f : 0.f);
}

void tb_write_at(tb_writer *writer, uint32_t index, float value) {
    if (index >= writer->count) writer->count = index == UINT32_MAX ? index : index + 1;
    if (index < writer->size) store(writer, index, value);
}

void tb_write_cell(tb_writer *writer, uint32_t h, uint32_t w, uint32_t c, float value) {
    if (writer->count < writer->size) writer->count = writer->size;
    if (writer->size && h < writer->shape[0] && w < writer->shape[1] && c < writer->shape[2])
        store(writer, (h * writer->shape[1] + w) * writer->shape[2] + c, value);
    else
        writer->strays++;
}

void tb_write_entities(tb_writer *writer, const float *values, uint32_t count) {
    uint32_t most = writer->size ? writer->shape[0] * writer->shape[1] : 0;
    writer->dropped = count > most ? count - most : 0;
    writer->count = 0;
    tb_write_floats(writer, values, (count - writer->dropped) * writer->shape[2]);
    tb_write_one_hot(writer, -1, writer->size - writer->count);
}
