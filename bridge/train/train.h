/* PPO's update for networks of dense layers, which the trainer runs in place of PyTorch.
 *
 * Only tickbridge.train.network.native calls this, and no game carries it. The caller owns all
 * memory. Two threads may work at once, each on a network of its own. */
#ifndef TB_TRAIN_H
#define TB_TRAIN_H

#include "tickbridge.h"

/* Every layer's width is a multiple of this, and its padding is zeros. */
#define TB_TRAIN_LANES 8

/* The layers lie in `weights` one after another, each as a row for every input and then a row of
 * biases. All but the last are followed by a ReLU. An actor's outputs are its means and then its
 * logits, and one more row, of log deviations, follows its last layer. */
typedef struct tb_network {
    uint32_t layers;
    const uint32_t *widths; /* of the input, and then of each layer's output */
    size_t size;            /* of each of the next four, a multiple of TB_TRAIN_LANES */
    float *weights, *gradient, *first, *second; /* The last two are Adam's moments. */
    float *scratch;                             /* tb_scratch_size floats */
} tb_network;

/* A rollout's columns, and the settings of the actor's loss. */
typedef struct tb_ppo {
    const float *actions, *log_prob, *advantages;
    const int64_t *choices;
    const uint8_t *mask;
    const uint32_t *branch_sizes;
    uint32_t continuous, branches, logits;
    float clip, max_log_ratio, continuous_bonus, discrete_bonus;
    double loss, kl, entropy; /* results: means over the minibatch */
} tb_ppo;

typedef struct tb_adam {
    float beta1, beta2, epsilon;
    float gradient_scale, step_size, second_scale; /* for clipping, and the two bias corrections */
} tb_adam;

TB_API size_t tb_scratch_size(const tb_network *network);

/* Writes the first output for each of `count` rows of inputs. */
TB_API void tb_predict(const tb_network *network, const float *inputs, size_t count, float *out);

/* These write `gradient` for the minibatch that `rows` picks from a rollout. The critic's loss,
 * which it returns, is the mean squared error. */
TB_API double tb_critic_gradient(const tb_network *network, const float *inputs,
                                 const int64_t *rows, size_t count, const float *returns);
TB_API void tb_actor_gradient(const tb_network *network, const float *inputs, const int64_t *rows,
                              size_t count, tb_ppo *ppo);

TB_API float tb_gradient_norm(const tb_network *network);
TB_API void tb_descend(const tb_network *network, const tb_adam *adam);

/* ---- Within the library -------------------------------------------------------------------- */

/* out = start + left * right. `left` may lie in any order; the others are rows of `columns`. */
typedef struct tb_product {
    float *out;
    const float *start, *left, *right;
    size_t start_step, left_row_step, left_depth_step;
    size_t rows, depth, columns;
    const float *gate; /* If not null, `out` is 0 wherever this is. It is the ReLU's derivative. */
    int rectify;
} tb_product;

typedef struct tb_train_kernels {
    void (*multiply)(const tb_product *product);
    void (*descend)(const tb_network *network, const tb_adam *adam);
} tb_train_kernels;

extern const tb_train_kernels tb_train_baseline, tb_train_avx2;

/* Adds one row's loss to `context`, and replaces its outputs with that loss's gradient by them. */
typedef void tb_loss(void *context, int64_t row, float *outputs);

/* Adds the gradient of the minibatch's loss to the network's. */
void tb_backpropagate(const tb_network *network, const float *inputs, const int64_t *rows,
                      size_t count, tb_loss *loss, void *context);

#endif
