/* Made-up agents for any policy. Each table has exactly its size, so that ASan sees a stray. */
#include <stdlib.h>
#include <string.h>

#include "../../../bridge/src/policy/program.h"

typedef struct agents {
    void *sensors[TB_MAX_SENSORS];
    void **states, **skills;
    uint32_t *rows;
    uint8_t *mask, *failed;
    float *continuous;
    int32_t *discrete;
    uint32_t count;
} agents;

static uint32_t random_word(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(*state >> 32);
}

static agents make_agents(const tb_policy *policy, uint32_t count) {
    const tb_behavior_spec *spec = tb_policy_spec(policy);
    agents a = {.count = count};
    for (uint32_t s = 0; s < spec->sensor_count; s++) {
        size_t values = (size_t)tb_sensor_values(&spec->sensors[s]) * count;
        a.sensors[s] = malloc(values * (spec->sensors[s].dtype == TB_UINT8 ? 1 : 4));
    }
    a.states = malloc(count * sizeof *a.states);
    a.skills = malloc(count * sizeof *a.skills);
    a.rows = malloc(count * sizeof *a.rows);
    for (uint32_t n = 0; n < count; n++) {
        a.rows[n] = count - 1 - n;
        a.states[n] = malloc(tb_policy_state_size(policy));
        tb_policy_seed_state(policy, a.states[n], 7, n);
        a.skills[n] = malloc(tb_skill_state_size(policy));
        tb_skill_seed_state(policy, a.skills[n], 7, n);
    }
    a.mask = malloc((size_t)count * policy->choice_count);
    a.failed = malloc(count);
    a.continuous = malloc(count * spec->continuous_count * sizeof(float));
    a.discrete = malloc(count * spec->branch_count * sizeof(int32_t));
    return a;
}

/* Values from -2 to 2, with some zeros and denormals. */
static void observe(const tb_policy *policy, agents *a, uint64_t *random) {
    for (uint32_t s = 0; s < policy->spec.sensor_count; s++) {
        for (size_t n = 0; n < tb_sensor_values(&policy->sensors[s]) * a->count; n++) {
            uint32_t word = random_word(random);
            float value = (float)((int32_t)(word >> 8) - (1 << 23)) * 0x1p-22f;
            if (word % 16 < 2) value = word % 16 ? 0 : 1e-40f;
            if (policy->sensors[s].dtype == TB_UINT8)
                ((uint8_t *)a->sensors[s])[n] = (uint8_t)word;
            else
                ((float *)a->sensors[s])[n] = value;
        }
    }
    for (size_t n = 0; n < (size_t)a->count * policy->choice_count; n++)
        a->mask[n] = random_word(random) % 4 != 0;
}

/* Lets all agents decide, `batch_size` at a time. Returns how many failed. */
static uint32_t decide(tb_policy *policy, agents *a, uint32_t batch_size, uint32_t deterministic,
                       float skill) {
    uint32_t failures = 0;
    for (uint32_t first = 0; first < a->count; first += batch_size) {
        tb_policy_batch batch = {
            .count = a->count - first < batch_size ? a->count - first : batch_size,
            .deterministic = deterministic,
            .rows = a->rows + first,
            .states = a->states + first,
            .sensors = (const void *const *)a->sensors,
            .mask = a->mask,
            .continuous = a->continuous,
            .discrete = a->discrete,
            .failed = a->failed + first,
        };
        failures += tb_policy_run(policy, &batch);
        float handicap = tb_skill_handicap(policy, skill, (int)deterministic);
        tb_skill_apply(policy, &batch, a->skills + first, handicap);
    }
    return failures;
}

static void free_agents(agents *a) {
    for (int s = 0; s < TB_MAX_SENSORS; s++) free(a->sensors[s]);
    for (uint32_t n = 0; n < a->count; n++) free(a->states[n]), free(a->skills[n]);
    free(a->states), free(a->skills), free(a->rows), free(a->mask), free(a->failed);
    free(a->continuous), free(a->discrete);
}
