/* The camera and texture sensors: pixels to an (h, w, c) frame. */
#include "pixels.h"

#include <string.h>

static void to_floats(const uint8_t *in, size_t in_step, float *out, size_t out_step,
                      size_t count) {
    if (out_step == 1) {
        for (size_t i = 0; i < count; i++, in += in_step)
            out[i] = (float)(in[0] + in[1] + in[2]) / 3.0f / 255.0f;
    } else if (in_step == out_step) {
        for (size_t i = 0; i < count * in_step; i++) out[i] = (float)in[i] / 255.0f;
    } else {
        for (size_t i = tb_rgba_to_floats_vectorised(in, out, count); i < count; i++)
            for (size_t c = 0; c < 3; c++) out[3 * i + c] = (float)in[4 * i + c] / 255.0f;
    }
}

static void to_bytes(const uint8_t *in, size_t in_step, uint8_t *out, size_t out_step,
                     size_t count) {
    if (out_step == 1) {
        for (size_t i = 0; i < count; i++, in += in_step)
            out[i] = (uint8_t)((in[0] + in[1] + in[2] + 1) / 3);
    } else if (in_step == out_step) {
        memcpy(out, in, count * in_step);
    } else {
        /* Whole pixels are one move each; the next one covers the alpha. */
        for (size_t i = 0; i + 1 < count; i++) memcpy(out + 3 * i, in + 4 * i, 4);
        memcpy(out + 3 * (count - 1), in + 4 * (count - 1), 3);
    }
}

int tb_write_image(tb_writer *writer, const tb_image *image) {
    size_t width = image->width, rows = image->height, channels = writer->shape[2];
    size_t packed = width * image->channels, stride = image->row_bytes ? image->row_bytes : packed;
    if (!writer->size || rows != writer->shape[0] || width != writer->shape[1] || stride < packed ||
        (image->channels != 3 && image->channels != 4) || channels == 2 ||
        channels > image->channels)
        return 0;
    if (stride == packed && !image->bottom_up) {
        width *= rows;
        rows = 1;
    }
    for (size_t row = 0; row < rows; row++) {
        const uint8_t *in = image->pixels + (image->bottom_up ? rows - 1 - row : row) * stride;
        size_t start = row * width * channels;
        if (writer->dtype == TB_UINT8)
            to_bytes(in, image->channels, (uint8_t *)writer->data + start, channels, width);
        else
            to_floats(in, image->channels, (float *)writer->data + start, channels, width);
    }
    writer->count = writer->size;
    return 1;
}
