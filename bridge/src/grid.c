/* The grid sensor: draws each object's footprint into the cells. */
#include <string.h>

#include "doorbell.h"

/* Of a cell's side. An overlap this thin is a touch: a tile that is as large as a cell must not
 * spill into the neighbours through rounding. */
#define TOUCH 1e-3f

typedef struct point {
    float right, ahead;
} point;

static float magnitude(float value) {
    return value < 0 ? -value : value;
}

static float squared_distance_to_box(float x, float y, float half_x, float half_y) {
    float dx = magnitude(x) - half_x, dy = magnitude(y) - half_y;
    return (dx > 0 ? dx * dx : 0) + (dy > 0 ? dy * dy : 0);
}

/* `cell` is the centre of the cell, from the object's, and `half` is half of its size. Two boxes
 * overlap unless one of their four axes parts them; if one does, a corner is nearest the other. */
static int overlaps(const tb_footprint *object, point cell, point half) {
    float c = object->axis_right, s = object->axis_ahead;
    float w = object->half_width, d = object->half_depth;
    float abs_c = magnitude(c), abs_s = magnitude(s);
    if (magnitude(cell.right) < half.right + abs_c * w + abs_s * d &&
        magnitude(cell.ahead) < half.ahead + abs_s * w + abs_c * d &&
        magnitude(cell.right * c + cell.ahead * s) < w + abs_c * half.right + abs_s * half.ahead &&
        magnitude(cell.ahead * c - cell.right * s) < d + abs_s * half.right + abs_c * half.ahead)
        return 1;
    float reach = object->radius * object->radius;
    for (int corner = 0; reach > 0 && corner < 4; corner++) {
        float i = corner & 1 ? 1.f : -1.f, j = corner & 2 ? 1.f : -1.f;
        float x = cell.right + i * half.right, y = cell.ahead + j * half.ahead;
        if (squared_distance_to_box(x * c + y * s, y * c - x * s, w, d) < reach ||
            squared_distance_to_box(i * w * c - j * d * s - cell.right,
                                    i * w * s + j * d * c - cell.ahead, half.right,
                                    half.ahead) < reach)
            return 1;
    }
    return 0;
}

/* The cell that holds `position`, counted from the left or the rear: -1 to `cells`. */
static int32_t cell_of(float position, float cell_size, uint32_t cells) {
    float from_edge = position / cell_size + (float)cells / 2;
    return from_edge >= (float)cells ? (int32_t)cells : from_edge >= 0 ? (int32_t)from_edge : -1;
}

static float *channels_of(float *frame, const tb_grid *grid, int32_t column, int32_t from_rear) {
    uint32_t x = (uint32_t)column, z = (uint32_t)from_rear;
    uint32_t cell = grid->axes == TB_GRID_ML_AGENTS
                        ? (grid->cells_wide - 1 - x) * grid->cells_deep + z
                        : (grid->cells_deep - 1 - z) * grid->cells_wide + x;
    return frame + cell * grid->groups;
}

/* Until the frame is finished, a one-hot cell holds its winner's `rank` in place of the 1. */
static void mark(float *channels, const tb_grid *grid, uint32_t group, float rank) {
    if (grid->encoding == TB_GRID_COUNTING) {
        channels[group] += 1;
        return;
    }
    for (uint32_t other = 0; other < grid->groups; other++) {
        if (channels[other] == 0) continue;
        if (channels[other] < rank || (channels[other] == rank && other < group)) return;
        channels[other] = 0;
    }
    channels[group] = rank;
}

static void draw(float *frame, const tb_grid *grid, tb_footprint object) {
    if (object.axis_right == 0 && object.axis_ahead == 0) object.axis_right = 1;
    float abs_c = magnitude(object.axis_right), abs_s = magnitude(object.axis_ahead);
    point extent = {abs_c * object.half_width + abs_s * object.half_depth + object.radius,
                    abs_s * object.half_width + abs_c * object.half_depth + object.radius};
    point half = {grid->cell_width * (0.5f - TOUCH), grid->cell_depth * (0.5f - TOUCH)};
    int32_t left = cell_of(object.right - extent.right, grid->cell_width, grid->cells_wide);
    int32_t right = cell_of(object.right + extent.right, grid->cell_width, grid->cells_wide);
    int32_t rear = cell_of(object.ahead - extent.ahead, grid->cell_depth, grid->cells_deep);
    int32_t front = cell_of(object.ahead + extent.ahead, grid->cell_depth, grid->cells_deep);
    int32_t own_x = cell_of(object.right, grid->cell_width, grid->cells_wide);
    int32_t own_z = cell_of(object.ahead, grid->cell_depth, grid->cells_deep);
    float rank = object.right * object.right + object.ahead * object.ahead + 1e-30f;
    for (int32_t z = rear < 0 ? 0 : rear; z <= front && z < (int32_t)grid->cells_deep; z++) {
        for (int32_t x = left < 0 ? 0 : left; x <= right && x < (int32_t)grid->cells_wide; x++) {
            point cell = {
                ((float)x - (float)(grid->cells_wide - 1) / 2) * grid->cell_width - object.right,
                ((float)z - (float)(grid->cells_deep - 1) / 2) * grid->cell_depth - object.ahead};
            if ((x == own_x && z == own_z) || overlaps(&object, cell, half))
                mark(channels_of(frame, grid, x, z), grid, (uint32_t)object.group, rank);
        }
    }
}

void tb_write_grid(tb_writer *writer, const tb_grid *grid, const tb_footprint *objects,
                   uint32_t count) {
    uint64_t cells = (uint64_t)grid->cells_wide * grid->cells_deep;
    uint64_t size = cells > UINT32_MAX ? cells : cells * grid->groups;
    writer->count = size > UINT32_MAX ? UINT32_MAX : (uint32_t)size;
    if (size != writer->size || !size) return; /* tb_writer_close warns of the two counts */
    if (writer->dtype != TB_FLOAT32) {
        writer->count = 0;
        return;
    }
    float *frame = memset(writer->data, 0, size * sizeof(float));
    for (uint32_t i = 0; i < count; i++) {
        if ((uint32_t)objects[i].group >= grid->groups) continue;
        float numbers[7]; /* all of a footprint but its group */
        memcpy(numbers, &objects[i], sizeof numbers);
        if (tb_first_non_finite(numbers, 7) < 7)
            writer->non_finite = (uint32_t)objects[i].group + 1;
        else
            draw(frame, grid, objects[i]);
    }
    if (grid->encoding != TB_GRID_COUNTING)
        for (size_t i = 0; i < size; i++) frame[i] = frame[i] != 0;
}
