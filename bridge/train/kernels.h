/* The vectorised parts. A file defines LANES, TARGET and KERNELS, and includes this.
 *
 * Unlike a game's policy, training need not give the same bits on every machine, so it uses FMA. */
#include "train.h"
#include "../src/policy/vector_math.h"

#if defined(__clang__)
#pragma STDC FP_CONTRACT ON
#endif

/* `rows` and `vectors` are constants, so that the sums stay in registers. */
INLINE void multiply_block(const tb_product *p, size_t row, size_t column, const int rows,
                           const int vectors) {
    floats sums[12];
    UNROLLED for (int n = 0; n < rows * vectors; n++) {
        size_t at = (row + n / vectors) * p->start_step + column + n % vectors * LANES;
        sums[n] = p->start ? load(p->start + at) : splat(0);
    }
    const float *left = p->left + row * p->left_row_step, *right = p->right + column;
    for (size_t k = 0; k < p->depth; k++, left += p->left_depth_step, right += p->columns) {
        UNROLLED for (int n = 0; n < rows * vectors; n++) {
            sums[n] += left[n / vectors * p->left_row_step] * load(right + n % vectors * LANES);
        }
    }
    UNROLLED for (int n = 0; n < rows * vectors; n++) {
        size_t at = (row + n / vectors) * p->columns + column + n % vectors * LANES;
        if (p->rectify) sums[n] = choose(sums[n] < 0.0f, splat(0), sums[n]);
        if (p->gate) sums[n] = choose(load(p->gate + at) == 0.0f, splat(0), sums[n]);
        store(p->out + at, sums[n]);
    }
}

INLINE void multiply_columns(const tb_product *p, size_t column, const int vectors) {
    size_t row = 0;
    for (; row + 6 <= p->rows; row += 6) multiply_block(p, row, column, 6, vectors);
    for (; row + 4 <= p->rows; row += 4) multiply_block(p, row, column, 4, vectors);
    for (; row < p->rows; row++) multiply_block(p, row, column, 1, vectors);
}

TARGET static void multiply(const tb_product *product) {
    const tb_product p = *product; /* a copy, which no store can alias */
    size_t column = 0;
    for (; column + 2 * LANES <= p.columns; column += 2 * LANES) multiply_columns(&p, column, 2);
    if (column < p.columns) multiply_columns(&p, column, 1);
}

/* The moments of a unit that never fires decay into denormals, which are slow. */
INLINE floats flushed(floats x) {
    return choose(magnitude(x) < 1e-30f, splat(0), x);
}

TARGET static void descend(const tb_network *network, const tb_adam *adam) {
    const tb_network n = *network;
    const tb_adam a = *adam;
    for (size_t i = 0; i < n.size; i += LANES) {
        floats gradient = load(n.gradient + i) * a.gradient_scale;
        floats first = load(n.first + i) * a.beta1 + gradient * (1 - a.beta1);
        floats second = load(n.second + i) * a.beta2 + gradient * gradient * (1 - a.beta2);
        floats spread = square_root(second * a.second_scale) + a.epsilon;
        store(n.weights + i, load(n.weights + i) - a.step_size * first / spread);
        store(n.first + i, flushed(first));
        store(n.second + i, flushed(second));
    }
}

const tb_train_kernels KERNELS = {multiply, descend};
