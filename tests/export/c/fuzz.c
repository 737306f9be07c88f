/* fuzz SEED ROUNDS FILE...: changes a few words of a policy, corrects its checksum, and runs it if
 * it loads. Prints how many were refused, how many ran, and how often running allocated. */
#include <stdio.h>

#include "../../../bridge/src/processor.h"
#include "agents.h"

#define HEADER_WORDS 5
#define MOST_VALUES 100000 /* Larger policies are only loaded, so that a round stays short. */

static unsigned allocations;

void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    allocations++;
    return __real_realloc(memory, size);
}

tb_vectors __real_tb_widest_vectors(void);

/* Each run takes the next of the widths that this processor has. */
tb_vectors __wrap_tb_widest_vectors(void) {
    static unsigned runs;
    return (tb_vectors)(TB_BASELINE + runs++ % __real_tb_widest_vectors());
}

static uint8_t *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) exit(2);
    *size = (size_t)ftell(file);
    uint8_t *bytes = malloc(*size);
    rewind(file);
    if (fread(bytes, 1, *size, file) != *size) exit(2);
    fclose(file);
    return bytes;
}

static void seal(uint32_t *words, size_t count) {
    static uint32_t table[256];
    for (uint32_t n = table[255] ? 256 : 0; n < 256; n++) {
        table[n] = n;
        for (int bit = 0; bit < 8; bit++) table[n] = table[n] >> 1 ^ (table[n] & 1) * 0xedb88320u;
    }
    uint32_t crc = ~0u;
    for (size_t n = 4 * HEADER_WORDS; n < 4 * count; n++)
        crc = table[(crc ^ ((uint8_t *)words)[n]) & 0xff] ^ crc >> 8;
    words[3] = (uint32_t)(4 * count);
    words[4] = ~crc;
}

static uint32_t changed(const tb_policy *original, const uint32_t *words, size_t count, size_t at,
                        uint64_t *random) {
    const uint32_t edges[] = {0,
                              1u << 16,
                              1u << 24,
                              TB_CONSTANT,
                              original->row_size,
                              original->table_size,
                              original->constant_count | TB_CONSTANT};
    uint32_t word = random_word(random), small = random_word(random) % 33 - 16;
    switch (random_word(random) % 6) {
    case 0:
        return words[at] ^ 1u << word % 32;
    case 1:
        return words[at] + small;
    case 2:
        return edges[word % 7] + small;
    case 3:
        return words[word % count];
    case 4:
        return word % 24;
    default:
        return word;
    }
}

static int is_small(const tb_policy *policy) {
    uint64_t values = policy->row_size;
    for (uint32_t s = 0; s < policy->spec.sensor_count; s++)
        values += tb_sensor_values(&policy->sensors[s]);
    return values < MOST_VALUES;
}

int main(int count, char **arguments) {
    uint64_t random = strtoull(arguments[1], NULL, 10);
    unsigned refused = 0, ran = 0, allocations_in_runs = 0;
    char error[TB_POLICY_ERROR_SIZE];
    for (int file = 3; file < count; file++) {
        size_t size;
        uint8_t *bytes = read_file(arguments[file], &size);
        tb_policy *original = tb_policy_load(bytes, size, NULL);
        size_t before_constants = size / 4 - original->constant_count;
        for (long round = atol(arguments[2]); round--;) {
            size_t words = round % 50 ? size / 4 : HEADER_WORDS + random_word(&random) % (size / 5);
            uint32_t *copy = memcpy(malloc(4 * words), bytes, 4 * words);
            for (uint32_t changes = 1 + random_word(&random) % 3; changes--;) {
                size_t within = round % 8 && before_constants < words ? before_constants : words;
                size_t at = random_word(&random) % (round % 4 == 1 && within > 48 ? 48 : within);
                copy[at] = changed(original, copy, words, at, &random);
            }
            seal(copy, words);
            tb_policy *policy = tb_policy_load(copy, 4 * words, error);
            free(copy);
            refused += !policy;
            if (!policy && !strlen(error)) return 1;
            if (policy && !tb_policy_fit(policy, &original->spec, NULL, error) && !strlen(error))
                return 1;
            if (policy && is_small(policy)) {
                /* Now and then a whole pass, whose last row ends where its memory does. */
                agents a = make_agents(policy, round % 4 == 2 ? policy->pass_size : 5);
                observe(policy, &a, &random);
                unsigned before = allocations;
                decide(policy, &a, a.count, 0, 0.1f), decide(policy, &a, a.count, 1, 0.6f);
                allocations_in_runs += allocations - before;
                free_agents(&a);
                ran++;
            }
            tb_policy_release(policy);
        }
        tb_policy_release(original);
        free(bytes);
    }
    printf("%u %u %u\n", refused, ran, allocations_in_runs);
    return 0;
}
