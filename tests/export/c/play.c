/* Reads a mode's letter and then policy files, end to end. Writes, for each policy and batch size,
 * a hash of all actions and states and the number of failures, as two 64-bit numbers. Then it
 * writes those of a low skill.
 *
 * The modes are B for four lanes, A for AVX2, W for AVX-512, and F for a caller that flushes
 * denormals. */
#include <unistd.h>

#include "../../../bridge/src/processor.h"
#include "agents.h"

#define AGENTS 37
#define STEPS 4

static char mode;

tb_vectors tb_widest_vectors(void) {
    return mode == 'W' ? TB_AVX512 : mode == 'A' ? TB_AVX2 : TB_BASELINE;
}

static uint64_t hash(uint64_t sum, const void *bytes, size_t size) {
    for (size_t n = 0; n < size; n++) sum = (sum ^ ((const uint8_t *)bytes)[n]) * 0x100000001b3u;
    return sum;
}

static uint32_t decide_in_mode(tb_policy *policy, agents *a, uint32_t size, uint32_t deterministic,
                               float skill) {
#if defined(__x86_64__)
    const unsigned standard = 0x1f80, flushing_and_rounding_up = 0xdfc0, sticky_flags = 0x3f;
    if (mode == 'F') {
        __builtin_ia32_ldmxcsr(flushing_and_rounding_up);
        uint32_t failures = decide(policy, a, size, deterministic, skill);
        if ((__builtin_ia32_stmxcsr() & ~sticky_flags) != flushing_and_rounding_up) exit(3);
        __builtin_ia32_ldmxcsr(standard);
        return failures;
    }
#endif
    return decide(policy, a, size, deterministic, skill);
}

static void play(tb_policy *policy, uint32_t batch_size, float skill) {
    agents a = make_agents(policy, AGENTS);
    uint64_t random = 1, sum = 0;
    uint32_t failures = 0;
    for (uint32_t step = 0; step < STEPS; step++) {
        observe(policy, &a, &random);
        failures += decide_in_mode(policy, &a, batch_size, step == STEPS - 1, skill);
        sum = hash(sum, a.continuous, AGENTS * policy->spec.continuous_count * sizeof(float));
        sum = hash(sum, a.discrete, AGENTS * policy->spec.branch_count * sizeof(int32_t));
        for (int n = 0; n < AGENTS; n++) sum = hash(sum, a.states[n], tb_policy_state_size(policy));
    }
    write(1, (uint64_t[]){sum, failures}, 16);
    free_agents(&a);
}

int main(void) {
    static uint8_t input[16 << 20];
    size_t end = 0;
    for (long got; (got = read(0, input + end, sizeof input - end)) > 0;) end += (size_t)got;
    mode = (char)input[0];
    uint32_t size;
    for (size_t at = 1; at < end; at += size) {
        memcpy(&size, input + at + 12, sizeof size);
        tb_policy *policy = tb_policy_load(input + at, size, NULL);
        if (!policy) return 1;
        play(policy, 1, 1), play(policy, 6, 1), play(policy, AGENTS, 1), play(policy, 6, 0.3f);
        tb_policy_release(policy);
    }
    return 0;
}
