/* The baselines for the core's RGBA conversion, and a loop that repeats each of the three. */
#include <string.h>

#include "tickbridge.h"

typedef int (*image_writer)(tb_writer *, const tb_image *);

/* Keeps the compiler from dropping repeats. */
static void use(void *memory) {
    __asm__ volatile("" : : "r"(memory) : "memory");
}

void repeat_core(image_writer write, const uint8_t *rgba, float *rgb, uint32_t side, int repeats) {
    tb_writer writer = {.data = rgb, .size = side * side * 3, .shape = {side, side, 3}};
    while (repeats--) write(&writer, &(tb_image){rgba, side, side, 4, 0, 0});
}

/* Built with -fno-vectorize and -fno-slp-vectorize. */
void repeat_plain_loop(const uint8_t *rgba, float *rgb, uint32_t side, int repeats) {
    for (; repeats--; use(rgb))
        for (size_t i = 0; i < (size_t)side * side; i++)
            for (size_t c = 0; c < 3; c++) rgb[3 * i + c] = (float)rgba[4 * i + c] / 255.0f;
}

void repeat_memcpy(const float *from, float *rgb, uint32_t side, int repeats) {
    for (; repeats--; use(rgb)) memcpy(rgb, from, (size_t)side * side * 3 * sizeof(float));
}
