/* The vectorised instructions. A file defines LANES, TARGET and KERNELS, and includes this.
 *
 * Lanes lie across outputs and never along a sum, so each sum is added up in one order whatever
 * the vectors' width and the batch's size. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#endif

#include "program.h"
#include "vector_math.h"

/* Writes the first `count` lanes, or all. It rewrites the floats after them with their own bits. */
INLINE void store_some(float *to, floats x, uint32_t count) {
    static const int32_t ramp[] = {-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0};
    if (count < LANES) {
        integers wanted;
        __builtin_memcpy(&wanted, ramp + 8 - count, sizeof wanted);
        x = choose(wanted, x, load(to));
    }
    store(to, x);
}

/* ---- Inputs -------------------------------------------------------------------------------- */

TARGET static int take_floats(float *out, const float *values, uint32_t count) {
    integers infinite = {0};
    uint32_t done = 0;
    for (; done + LANES <= count; done += LANES) {
        floats x = load(values + done);
        bits exponent = (bits)x & EXPONENT_BITS;
        infinite |= exponent == EXPONENT_BITS;
        store(out + done, choose(exponent == 0u, splat(0), x));
    }
    int finite = 1;
    for (int lane = 0; lane < LANES; lane++) finite &= !infinite[lane];
    /* The caller's table has no slack for a whole vector. */
    for (; done < count; done++) {
        uint32_t word;
        __builtin_memcpy(&word, values + done, sizeof word);
        finite &= (word & EXPONENT_BITS) != EXPONENT_BITS;
        out[done] = word & EXPONENT_BITS ? values[done] : 0;
    }
    return finite;
}

TARGET static void take_bytes(float *restrict out, const uint8_t *restrict values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) out[i] = values[i];
}

/* ---- Map ----------------------------------------------------------------------------------- */

/* An operand's values for one line of the output. A step of 0 repeats one vector. */
typedef struct line {
    const float *values;
    size_t step;
} line;

#define EACH(function, result)                                                                     \
    case function:                                                                                 \
        for (uint32_t i = 0; i < count; i += LANES) {                                              \
            floats a = load(first.values + i * first.step);                                        \
            floats b = load(second.values + i * second.step);                                      \
            floats c = load(third.values + i * third.step);                                        \
            (void)b, (void)c;                                                                      \
            store_some(out + i, result, count - i);                                                \
        }                                                                                          \
        break

INLINE void map_line(uint32_t function, float *out, uint32_t count, line first, line second,
                     line third) {
    switch (function) {
        EACH(TB_MAP_ADD, a + b);
        EACH(TB_MAP_SUBTRACT, a - b);
        EACH(TB_MAP_MULTIPLY, a * b);
        EACH(TB_MAP_DIVIDE, a / b);
        EACH(TB_MAP_MINIMUM, minimum(a, b));
        EACH(TB_MAP_MAXIMUM, maximum(a, b));
        EACH(TB_MAP_LESS, as_number(a < b));
        EACH(TB_MAP_LESS_EQUAL, as_number(a <= b));
        EACH(TB_MAP_EQUAL, as_number(a == b));
        EACH(TB_MAP_SELECT, choose(a != 0.0f, b, c));
        EACH(TB_MAP_ABS, magnitude(a));
        EACH(TB_MAP_SQRT, square_root(a));
        EACH(TB_MAP_ROUND, nearest_whole(a));
        EACH(TB_MAP_FLOOR, whole_below(a));
        EACH(TB_MAP_EXP, exponential(a));
        EACH(TB_MAP_LOG, logarithm(a));
        EACH(TB_MAP_TANH, hyperbolic_tangent(a));
        EACH(TB_MAP_SIGMOID, sigmoid(a));
        EACH(TB_MAP_ERF, error_function(a));
        EACH(TB_MAP_SIN, sine(a, 0));
        EACH(TB_MAP_COS, sine(a, 0.5f));
    }
}

TARGET static void map(const tb_policy *policy, const tb_instruction *instruction,
                       uint32_t agents) {
    const tb_instruction own = *instruction; /* a copy, which no store can alias */
    tb_place places[TB_MAP_OPERANDS];
    for (int n = 0; n < TB_MAP_OPERANDS; n++) places[n] = tb_place_of(policy, own.map[n].address);
    for (size_t agent = 0; agent < agents; agent++) {
        float *out = policy->rows + agent * policy->row_stride + own.out;
        for (size_t o = 0; o < own.outer; o++, out += own.inner) {
            float repeated[TB_MAP_OPERANDS][LANES];
            line lines[TB_MAP_OPERANDS];
            UNROLLED for (int n = 0; n < TB_MAP_OPERANDS; n++) {
                const float *values =
                    places[n].first + agent * places[n].agent_step + o * own.map[n].outer_step;
                if (!own.map[n].inner_step) {
                    store(repeated[n], splat(*values));
                    values = repeated[n];
                }
                lines[n] = (line){values, own.map[n].inner_step};
            }
            map_line(own.function, out, own.inner, lines[0], lines[1], lines[2]);
        }
    }
}

/* ---- Matrix products ----------------------------------------------------------------------- */

/* A tile keeps eight vectors of sums in registers: several rows of one panel, so that they share
 * its weights, or for a row that is left over, several panels. */
#define PANEL_VECTORS (TB_PANEL / LANES)
#define TILE (8 / PANEL_VECTORS)

/* One group's product, for agents that share its right side. */
typedef struct product {
    const uint32_t *starts, *offsets;
    const float *right, *bias;
    uint32_t depth, columns, rows_each;
    size_t left_step, out_step; /* from one agent to the next */
} product;

/* Walks through the rows of one agent after another. */
typedef struct cursor {
    const float *left;
    float *out;
    uint32_t row;
} cursor;

INLINE void next_row(const product *p, cursor *at, const float **left, float **out) {
    if (at->row == p->rows_each) *at = (cursor){at->left + p->left_step, at->out + p->out_step, 0};
    *left = at->left + p->starts[at->row];
    *out = at->out + (size_t)at->row++ * p->columns;
}

/* `rows` and `panels` are constants, so that the loops over them unroll. */
INLINE void multiply_tile(const product *p, const float *const *left, float *const *out,
                          uint32_t column, const int rows, const int panels) {
    const size_t depth = p->depth;
    const int vectors = panels * PANEL_VECTORS;
    const float *right = p->right + column * depth;
    floats sums[8];
    UNROLLED for (int n = 0; n < rows * vectors; n++) {
        sums[n] = load(p->bias + column + n % vectors * LANES);
    }
    for (size_t k = 0; k < depth; k++, right += TB_PANEL) {
        uint32_t offset = p->offsets[k];
        UNROLLED for (int n = 0; n < rows * vectors; n++) {
            int panel = n % vectors / PANEL_VECTORS, lane = n % PANEL_VECTORS * LANES;
            floats weights = load(right + panel * depth * TB_PANEL + lane);
            sums[n] += left[n / vectors][offset] * weights;
        }
    }
    UNROLLED for (int n = 0; n < rows * vectors; n++) {
        uint32_t first = column + n % vectors * LANES;
        if (first < p->columns) store_some(out[n / vectors] + first, sums[n], p->columns - first);
    }
}

INLINE void multiply(const product *p, cursor start, uint32_t rows) {
    const float *left[TILE];
    float *out[TILE];
    cursor at = start;
    for (uint32_t column = 0; rows >= TILE && column < p->columns; column += TB_PANEL) {
        at = start;
        for (uint32_t tile = 0; tile < rows / TILE; tile++) {
            UNROLLED for (int n = 0; n < TILE; n++) next_row(p, &at, left + n, out + n);
            multiply_tile(p, left, out, column, TILE, 1);
        }
    }
    for (uint32_t row = 0; row < rows % TILE; row++) {
        next_row(p, &at, left, out);
        uint32_t column = 0;
        for (; column + (TILE - 1) * TB_PANEL < p->columns; column += TILE * TB_PANEL)
            multiply_tile(p, left, out, column, 1, TILE);
        for (; column < p->columns; column += TB_PANEL) multiply_tile(p, left, out, column, 1, 1);
    }
}

TARGET static void matmul(const tb_policy *policy, const tb_instruction *instruction,
                          uint32_t agents) {
    const tb_windows *windows = &instruction->matmul.left;
    tb_place left = tb_place_of(policy, windows->address);
    tb_place right = tb_place_of(policy, instruction->matmul.right);
    tb_place bias = tb_place_of(policy, instruction->matmul.bias);
    uint32_t groups = instruction->matmul.groups, rows_each = instruction->outer / groups;
    size_t width = (instruction->inner + TB_PANEL - 1) / TB_PANEL * TB_PANEL;
    uint32_t together = right.agent_step || bias.agent_step ? 1 : agents;
    for (size_t agent = 0; agent < agents; agent += together) {
        float *out = policy->rows + agent * policy->row_stride + instruction->out;
        for (size_t group = 0; group < groups; group++) {
            const product p = {
                .starts = policy->tables + windows->starts + group * rows_each,
                .offsets = policy->tables + windows->offsets,
                .right = right.first + agent * right.agent_step + group * width * windows->depth,
                .bias = bias.first + agent * bias.agent_step + group * width,
                .depth = windows->depth,
                .columns = instruction->inner,
                .rows_each = rows_each,
                .left_step = left.agent_step,
                .out_step = policy->row_stride,
            };
            cursor start = {left.first + agent * left.agent_step,
                            out + group * rows_each * instruction->inner, 0};
            multiply(&p, start, together * rows_each);
        }
    }
}

const tb_kernels KERNELS = {map, matmul, take_floats, take_bytes};
