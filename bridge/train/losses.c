/* The critic's and the actor's losses, and their gradients by the networks' outputs. */
#include <math.h>
#include <string.h>

#include "train.h"

#define LOG_SQRT_2PI 0.918938533f

typedef struct critic {
    const float *returns;
    float share; /* of one row in the mean */
    double loss;
} critic;

static void critic_loss(void *context, int64_t row, float *outputs) {
    critic *c = context;
    float error = outputs[0] - c->returns[row];
    c->loss += c->share * error * error;
    outputs[0] = 2 * c->share * error;
}

double tb_critic_gradient(const tb_network *network, const float *inputs, const int64_t *rows,
                          size_t count, const float *returns) {
    critic c = {returns, 1.0f / (float)count, 0};
    memset(network->gradient, 0, network->size * sizeof(float));
    tb_backpropagate(network, inputs, rows, count, critic_loss, &c);
    return c.loss;
}

typedef struct actor {
    tb_ppo *ppo;
    float share, log_normaliser;
    float *precisions, *deviation_gradient; /* 1 / deviation; by the log deviations */
} actor;

/* Turns logits into log-probabilities. Those of masked choices are left as they are. */
static void log_softmax(float *logits, const uint8_t *allowed, uint32_t count) {
    float largest = -INFINITY, sum = 0;
    for (uint32_t i = 0; i < count; i++)
        if (allowed[i] && logits[i] > largest) largest = logits[i];
    for (uint32_t i = 0; i < count; i++)
        if (allowed[i]) sum += expf(logits[i] -= largest);
    float log_sum = logf(sum);
    for (uint32_t i = 0; i < count; i++)
        if (allowed[i]) logits[i] -= log_sum;
}

/* From a branch's log-probabilities to the gradient by its logits. Returns its entropy. */
static float branch_gradient(float *log_p, const uint8_t *allowed, uint32_t count, int64_t chosen,
                             float slope, float bonus) {
    float entropy = 0;
    for (uint32_t i = 0; i < count; i++)
        if (allowed[i]) entropy -= expf(log_p[i]) * log_p[i];
    for (uint32_t i = 0; i < count; i++) {
        float p = allowed[i] ? expf(log_p[i]) : 0;
        log_p[i] = bonus * p * (log_p[i] + entropy) + slope * ((i == chosen) - p);
    }
    return entropy;
}

/* The clipped objective. Returns its gradient by the log-probability of the row's actions. */
static float clipped_loss(const actor *a, int64_t row, float log_prob) {
    tb_ppo *ppo = a->ppo;
    float log_ratio = log_prob - ppo->log_prob[row];
    int is_capped = log_ratio > ppo->max_log_ratio;
    if (is_capped) log_ratio = ppo->max_log_ratio;
    float ratio = expf(log_ratio), advantage = ppo->advantages[row];
    float gain = ratio * advantage, most = advantage + ppo->clip * fabsf(advantage);
    ppo->kl += a->share * (ratio - 1 - log_ratio);
    ppo->loss -= a->share * (gain > most ? most : gain);
    return is_capped || gain > most ? 0 : -a->share * gain;
}

static void actor_loss(void *context, int64_t row, float *outputs) {
    const actor *a = context;
    tb_ppo *ppo = a->ppo;
    float *noise = outputs, *logits = outputs + ppo->continuous, log_prob = -a->log_normaliser;
    for (uint32_t i = 0; i < ppo->continuous; i++) {
        noise[i] = (ppo->actions[row * ppo->continuous + i] - outputs[i]) * a->precisions[i];
        log_prob -= 0.5f * noise[i] * noise[i];
    }
    for (uint32_t b = 0, at = 0; b < ppo->branches; at += ppo->branch_sizes[b++]) {
        log_softmax(logits + at, ppo->mask + row * ppo->logits + at, ppo->branch_sizes[b]);
        log_prob += logits[at + ppo->choices[row * ppo->branches + b]];
    }
    float slope = clipped_loss(a, row, log_prob);
    for (uint32_t i = 0; i < ppo->continuous; i++) {
        a->deviation_gradient[i] += slope * (noise[i] * noise[i] - 1);
        outputs[i] = slope * noise[i] * a->precisions[i];
    }
    for (uint32_t b = 0, at = 0; b < ppo->branches; at += ppo->branch_sizes[b++]) {
        float bonus = a->share * ppo->discrete_bonus;
        float entropy =
            branch_gradient(logits + at, ppo->mask + row * ppo->logits + at, ppo->branch_sizes[b],
                            ppo->choices[row * ppo->branches + b], slope, bonus);
        ppo->entropy += a->share * entropy;
        ppo->loss -= bonus * entropy;
    }
}

void tb_actor_gradient(const tb_network *network, const float *inputs, const int64_t *rows,
                       size_t count, tb_ppo *ppo) {
    /* No transposed weights reach as far into the scratch as the log deviations lie. */
    size_t deviations = network->size - network->widths[network->layers];
    actor a = {ppo, 1.0f / (float)count, 0, network->scratch + deviations,
               network->gradient + deviations};
    memset(network->gradient, 0, network->size * sizeof(float));
    for (uint32_t i = 0; i < ppo->continuous; i++) {
        a.log_normaliser += network->weights[deviations + i] + LOG_SQRT_2PI;
        a.precisions[i] = expf(-network->weights[deviations + i]);
        a.deviation_gradient[i] = -ppo->continuous_bonus;
    }
    ppo->entropy = a.log_normaliser + 0.5f * (float)ppo->continuous;
    ppo->loss = -ppo->continuous_bonus * ppo->entropy;
    ppo->kl = 0;
    tb_backpropagate(network, inputs, rows, count, actor_loss, &a);
}
