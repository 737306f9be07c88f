/* The one conversion that is worth vector instructions: RGBA bytes to RGB floats. */
#ifndef TB_PIXELS_H
#define TB_PIXELS_H

#include "tickbridge.h"

/* Converts a leading part of the `count` pixels, and returns how many that was. The results
 * equal byte / 255.0f bit for bit. */
size_t tb_rgba_to_floats_vectorised(const uint8_t *rgba, float *rgb, size_t count);

#endif
