/* Runs a checked program for a batch of agents. */
#include <string.h>

#include "../processor.h"
#include "program.h"
#include "same_bits.h"

#define NOT_A_NUMBER __builtin_nanf("")
/* Below this, a run mostly waits for its last results, which AVX-512 delivers later. */
#define FEWEST_WIDE_PRODUCTS 8192
#define WINDOWS 4 /* that are summed together */

/* ---- States -------------------------------------------------------------------------------- */

uint32_t tb_policy_state_size(const tb_policy *policy) {
    return (uint32_t)sizeof(tb_policy_state) + (policy->memory_size + 1) / 2 * 8;
}

void tb_policy_seed_state(const tb_policy *policy, void *state, uint64_t seed, uint64_t stream) {
    memset(state, 0, tb_policy_state_size(policy));
    ((tb_policy_state *)state)->random = tb_first_random(seed, stream);
}

void tb_policy_clear_memory(const tb_policy *policy, void *state) {
    memset(((tb_policy_state *)state)->memory, 0, policy->memory_size * sizeof(float));
}

/* ---- Instructions for one agent ------------------------------------------------------------ */

typedef struct pass {
    const tb_policy *policy;
    const tb_policy_batch *batch;
    const tb_kernels *kernels;
    tb_agents all;
    uint32_t first;  /* in the batch */
    uint64_t failed; /* a bit for each agent */
} pass;

static size_t table_row(const pass *p, uint32_t agent) {
    return p->batch->rows ? p->batch->rows[p->first + agent] : p->first + agent;
}

static tb_policy_state *state_of(const pass *p, uint32_t agent) {
    return p->batch->states[p->first + agent];
}

static const float *values_at(const pass *p, uint32_t agent, uint32_t address) {
    tb_place place = tb_place_of(&p->all, address);
    return place.first + agent * place.agent_step;
}

static void read_sensor(pass *p, uint32_t agent, uint32_t sensor, float *out, uint32_t count) {
    const void *table = p->batch->sensors[sensor];
    size_t start = table_row(p, agent) * count;
    if (p->policy->sensors[sensor].dtype == TB_UINT8)
        p->kernels->take_bytes(out, (const uint8_t *)table + start, count);
    else if (!p->kernels->take_floats(out, (const float *)table + start, count))
        p->failed |= 1ull << agent;
}

static void read_mask(const pass *p, uint32_t agent, float *out, uint32_t count) {
    const uint8_t *mask = p->batch->mask;
    size_t start = table_row(p, agent) * count;
    for (uint32_t i = 0; i < count; i++) out[i] = !mask || mask[start + i];
}

static void draw(tb_policy_state *state, float *out, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) out[i] = tb_uniform(&state->random);
}

static float reduce_window(uint32_t function, const float *values, const uint32_t *offsets,
                           uint32_t depth) {
    float result = values[offsets[0]];
    if (function == TB_REDUCE_SUM) {
        for (uint32_t k = 1; k < depth; k++) result += values[offsets[k]];
        return result;
    }
    if (function == TB_REDUCE_PRODUCT) {
        for (uint32_t k = 1; k < depth; k++) result *= values[offsets[k]];
        return result;
    }
    int unordered = result != result;
    for (uint32_t k = 1; k < depth; k++) {
        float value = values[offsets[k]];
        unordered |= value != value;
        result = value > result ? value : result;
    }
    if (unordered) return NOT_A_NUMBER;
    if (function == TB_REDUCE_MAXIMUM) return result;
    uint32_t best = 0;
    for (uint32_t k = depth; k--;) best = values[offsets[k]] == result ? k : best;
    return (float)best;
}

/* Each addition waits for the one before it, so several sums take no longer than one. */
static void sum_windows(float *out, const float *values, const uint32_t *starts,
                        const uint32_t *offsets, uint32_t depth) {
    const float *window[WINDOWS];
    float sums[WINDOWS];
    for (int n = 0; n < WINDOWS; n++) sums[n] = (window[n] = values + starts[n])[offsets[0]];
    for (uint32_t k = 1; k < depth; k++)
        for (int n = 0; n < WINDOWS; n++) sums[n] += window[n][offsets[k]];
    memcpy(out, sums, sizeof sums);
}

static void reduce(const pass *p, uint32_t agent, const tb_instruction *instruction, float *out) {
    const tb_windows *windows = &instruction->reduce;
    const float *values = values_at(p, agent, windows->address);
    const uint32_t *starts = p->policy->tables + windows->starts;
    const uint32_t *offsets = p->policy->tables + windows->offsets;
    uint32_t o = 0;
    if (instruction->function == TB_REDUCE_SUM)
        for (; o + WINDOWS <= instruction->outer; o += WINDOWS)
            sum_windows(out + o, values, starts + o, offsets, windows->depth);
    for (; o < instruction->outer; o++)
        out[o] = reduce_window(instruction->function, values + starts[o], offsets, windows->depth);
}

static void look_up(const pass *p, uint32_t agent, const tb_instruction *instruction, float *out) {
    const float *indices = values_at(p, agent, instruction->lookup.indices);
    const float *table = values_at(p, agent, instruction->lookup.table);
    size_t width = instruction->inner;
    for (uint32_t o = 0; o < instruction->outer; o++, out += width) {
        float index = indices[o];
        if (index >= 0 && index < (float)instruction->lookup.entries)
            memmove(out, table + (uint32_t)index * width, width * sizeof(float));
        else
            for (size_t i = 0; i < width; i++) out[i] = NOT_A_NUMBER;
    }
}

/* ---- Passes -------------------------------------------------------------------------------- */

/* Not inlined, so that the instructions with a kernel do not pay for its registers. */
__attribute__((noinline)) static void execute_for_each(pass *p, const tb_instruction *instruction,
                                                       uint32_t first_agent, uint32_t agent_count) {
    const tb_policy *policy = p->policy;
    uint32_t count = instruction->outer * instruction->inner;
    for (uint32_t agent = first_agent; agent < first_agent + agent_count; agent++) {
        float *out = policy->rows + (size_t)agent * policy->row_stride + instruction->out;
        switch (instruction->kind) {
        case TB_OP_READ_SENSOR:
            read_sensor(p, agent, instruction->function, out, count);
            break;
        case TB_OP_READ_MASK:
            read_mask(p, agent, out, count);
            break;
        case TB_OP_READ_MEMORY:
            memcpy(out, state_of(p, agent)->memory, count * sizeof(float));
            break;
        case TB_OP_DRAW:
            draw(state_of(p, agent), out, count);
            break;
        case TB_OP_REDUCE:
            reduce(p, agent, instruction, out);
            break;
        case TB_OP_LOOKUP:
            look_up(p, agent, instruction, out);
            break;
        }
    }
}

static inline void execute(pass *p, const tb_step *step, const tb_step *end, uint32_t first_agent,
                           uint32_t agent_count) {
    const tb_policy *policy = p->policy;
    const tb_agents agents = {policy, policy->rows + (size_t)first_agent * policy->row_stride,
                              agent_count};
    for (; step < end; step++) {
        uint32_t kind = step->instruction->kind;
        if (kind == TB_OP_MAP)
            p->kernels->map(&agents, step);
        else if (kind == TB_OP_MATMUL)
            p->kernels->matmul(&agents, step);
        else if (kind == TB_OP_COPY)
            p->kernels->copy(&agents, step);
        else if (kind == TB_OP_MATMUL_INT8)
            p->kernels->matmul_int8(&agents, step);
        else
            execute_for_each(p, step->instruction, first_agent, agent_count);
    }
}

/* Writes one agent's actions and memory, and returns 0 if it failed. */
static int deliver(const pass *p, uint32_t agent, uint32_t result_address) {
    const tb_policy *policy = p->policy;
    uint32_t continuous = policy->spec.continuous_count, branches = policy->spec.branch_count;
    float *result = policy->rows + (size_t)agent * policy->row_stride + result_address;
    const float *choices = result + continuous;
    int sound =
        !(p->failed >> agent & 1) &&
        p->kernels->take_floats(result, result, continuous + branches + policy->memory_size);
    for (uint32_t b = 0; b < branches; b++)
        sound = sound && choices[b] >= 0 && choices[b] < (float)policy->spec.branches[b];

    size_t row = table_row(p, agent);
    for (uint32_t i = 0; i < continuous; i++)
        p->batch->continuous[row * continuous + i] = sound ? result[i] : 0;
    for (uint32_t b = 0; b < branches; b++)
        p->batch->discrete[row * branches + b] = sound ? (int32_t)choices[b] : 0;
    if (sound && policy->memory_size)
        memcpy(state_of(p, agent)->memory, choices + branches, policy->memory_size * sizeof(float));
    return sound;
}

static const tb_kernels *kernels_for(uint64_t products) {
#if defined(__x86_64__)
    tb_vectors widest = tb_widest_vectors();
    if (widest == TB_AVX512 && products >= FEWEST_WIDE_PRODUCTS) return &tb_avx512_kernels;
    if (widest >= TB_AVX2) return &tb_avx2_kernels;
#endif
    (void)products;
    return &tb_baseline_kernels;
}

uint32_t tb_policy_run(tb_policy *policy, const tb_policy_batch *batch) {
    const tb_program *program = batch->deterministic ? &policy->deterministic : &policy->sampled;
    uint64_t callers_mode = tb_swap_float_mode(TB_STANDARD_MODE);
    const tb_kernels *kernels = kernels_for((uint64_t)program->products * batch->count);
    pass p = {policy, batch, kernels, {policy, policy->rows, 0}, 0, 0};
    uint32_t failures = 0;
    for (; p.first < batch->count; p.first += p.all.count) {
        uint32_t left = batch->count - p.first;
        p.all.count = left < policy->pass_size ? left : policy->pass_size;
        p.failed = 0;
        const tb_step *together = program->steps + program->steps_alone;
        for (uint32_t agent = 0; program->steps_alone && agent < p.all.count; agent++)
            execute(&p, program->steps, together, agent, 1);
        execute(&p, together, program->steps + program->count, 0, p.all.count);
        for (uint32_t agent = 0; agent < p.all.count; agent++) {
            uint8_t failed = !deliver(&p, agent, program->result);
            if (batch->failed) batch->failed[p.first + agent] = failed;
            failures += failed;
        }
    }
    tb_swap_float_mode(callers_mode);
    return failures;
}
