/* The forward and backward passes. Rows go through all the layers a tile at a time, so that their
 * activations never leave the cache. */
#include <math.h>
#include <string.h>

#include "../src/processor.h"
#include "train.h"

#define TILE 96

static const tb_train_kernels *kernels(void) {
#if defined(__x86_64__)
    if (tb_widest_vectors() >= TB_AVX2) return &tb_train_avx2;
#endif
    return &tb_train_baseline;
}

/* Where a layer's weights begin. */
static size_t offset_of(const tb_network *network, uint32_t layer) {
    size_t offset = 0;
    for (uint32_t i = 0; i < layer; i++)
        offset += (size_t)(network->widths[i] + 1) * network->widths[i + 1];
    return offset;
}

/* The scratch holds the transposed weights, and then a tile for each width, the input's last. */
static float *tile_of(const tb_network *network, uint32_t level) {
    float *tile = network->scratch + network->size;
    for (uint32_t i = network->layers; i > level; i--) tile += TILE * network->widths[i];
    return tile;
}

size_t tb_scratch_size(const tb_network *network) {
    size_t size = network->size;
    for (uint32_t i = 0; i <= network->layers; i++) size += (size_t)TILE * network->widths[i];
    return size;
}

static float *forward(const tb_network *network, const float *inputs, size_t rows) {
    for (uint32_t layer = 0; layer < network->layers; layer++) {
        size_t in = network->widths[layer], out = network->widths[layer + 1];
        const float *weights = network->weights + offset_of(network, layer);
        kernels()->multiply(&(tb_product){.out = tile_of(network, layer + 1),
                                          .start = weights + in * out,
                                          .left = layer ? tile_of(network, layer) : inputs,
                                          .left_row_step = in,
                                          .left_depth_step = 1,
                                          .right = weights,
                                          .rows = rows,
                                          .depth = in,
                                          .columns = out,
                                          .rectify = layer + 1 < network->layers});
    }
    return tile_of(network, network->layers);
}

/* The last tile holds the loss's gradient by the outputs. Each tile below then takes its own. */
static void backward(const tb_network *network, size_t rows) {
    const float one = 1;
    for (uint32_t layer = network->layers; layer--;) {
        size_t in = network->widths[layer], out = network->widths[layer + 1];
        size_t offset = offset_of(network, layer);
        float *inputs = tile_of(network, layer), *gradient = network->gradient + offset;
        const float *slopes = tile_of(network, layer + 1);
        kernels()->multiply(&(tb_product){.out = gradient,
                                          .start = gradient,
                                          .start_step = out,
                                          .left = inputs,
                                          .left_row_step = 1,
                                          .left_depth_step = in,
                                          .right = slopes,
                                          .rows = in,
                                          .depth = rows,
                                          .columns = out});
        float *biases = gradient + in * out;
        kernels()->multiply(&(tb_product){.out = biases,
                                          .start = biases,
                                          .left = &one,
                                          .right = slopes,
                                          .rows = 1,
                                          .depth = rows,
                                          .columns = out});
        if (layer == 0) break;
        kernels()->multiply(&(tb_product){.out = inputs,
                                          .gate = inputs,
                                          .left = slopes,
                                          .left_row_step = out,
                                          .left_depth_step = 1,
                                          .right = network->scratch + offset,
                                          .rows = rows,
                                          .depth = out,
                                          .columns = in});
    }
}

static void transpose_weights(const tb_network *network) {
    for (uint32_t layer = 1; layer < network->layers; layer++) {
        size_t in = network->widths[layer], out = network->widths[layer + 1];
        size_t offset = offset_of(network, layer);
        for (size_t o = 0; o < out; o++)
            for (size_t i = 0; i < in; i++)
                network->scratch[offset + o * in + i] = network->weights[offset + i * out + o];
    }
}

void tb_backpropagate(const tb_network *network, const float *inputs, const int64_t *rows,
                      size_t count, tb_loss *loss, void *context) {
    size_t in = network->widths[0], out = network->widths[network->layers];
    float *gathered = tile_of(network, 0);
    transpose_weights(network);
    for (size_t done = 0; done < count; done += TILE) {
        size_t tile = count - done < TILE ? count - done : TILE;
        for (size_t r = 0; r < tile; r++)
            memcpy(gathered + r * in, inputs + (size_t)rows[done + r] * in, in * sizeof(float));
        float *outputs = forward(network, gathered, tile);
        for (size_t r = 0; r < tile; r++) loss(context, rows[done + r], outputs + r * out);
        backward(network, tile);
    }
}

void tb_predict(const tb_network *network, const float *inputs, size_t count, float *out) {
    for (size_t done = 0; done < count; done += TILE) {
        size_t tile = count - done < TILE ? count - done : TILE;
        const float *outputs = forward(network, inputs + done * network->widths[0], tile);
        for (size_t r = 0; r < tile; r++)
            out[done + r] = outputs[r * network->widths[network->layers]];
    }
}

float tb_gradient_norm(const tb_network *network) {
    float squares[TB_TRAIN_LANES] = {0}, sum = 0;
    for (size_t i = 0; i < network->size; i += TB_TRAIN_LANES)
        for (size_t lane = 0; lane < TB_TRAIN_LANES; lane++)
            squares[lane] += network->gradient[i + lane] * network->gradient[i + lane];
    for (size_t lane = 0; lane < TB_TRAIN_LANES; lane++) sum += squares[lane];
    return sqrtf(sum);
}

void tb_descend(const tb_network *network, const tb_adam *adam) {
    kernels()->descend(network, adam);
}
