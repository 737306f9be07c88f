/* Reads a .tbpolicy file, which is not trusted. Every platform that we build for is little-endian,
 * as the file is, so its words are used where they lie in our copy. */
#include <stdlib.h>
#include <string.h>

#include "../buffer.h"
#include "program.h"

#define MAGIC "TBPOLICY"
#define END_OF_NOTES "NOTE"
#define ALIGNMENT 64 /* of the constants and the rows: a cache line */

/* A pass shares each weight among its agents, and its rows should stay in the processor's cache.
 * Weights that are too large for it are worth sharing among more, so the rows may be as large. */
#define PASS_BYTES (512u << 10)
#define MOST_PASS_BYTES (4u << 20)
#define SMALLEST_PASS 8
#define LARGEST_PASS 32
#define LONE_ROW_BYTES (4u << 20) /* agents with rows beyond this go one at a time */

typedef struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t size;     /* of the whole file */
    uint32_t checksum; /* CRC-32 of all that follows */
} file_header;

_Static_assert(sizeof(tb_instruction) == 14 * sizeof(uint32_t), "as in the file");

/* ---- Words --------------------------------------------------------------------------------- */

/* Once something is missing or invalid, `broken` stays set and all numbers read as 0. */
typedef struct reader {
    const uint32_t *words;
    size_t at, count;
    int broken;
} reader;

static const void *take(reader *r, uint64_t words) {
    if (words > r->count - r->at) r->broken = 1;
    if (r->broken) return NULL;
    r->at += (size_t)words;
    return r->words + r->at - words;
}

static uint32_t take_number(reader *r, uint32_t minimum, uint32_t maximum) {
    const uint32_t *word = take(r, 1);
    if (word && (*word < minimum || *word > maximum)) r->broken = 1;
    return r->broken ? 0 : *word;
}

/* Its length, then its bytes and one to four zeros. */
static const char *take_name(reader *r) {
    uint32_t length = take_number(r, 0, TB_MAX_NAME);
    const char *name = take(r, length / 4 + 1);
    if (name && (name[length] || strlen(name) != length)) r->broken = 1;
    return r->broken ? "" : name;
}

static uint32_t crc32(const uint8_t *bytes, size_t size) {
    uint32_t table[256], crc = ~0u;
    for (uint32_t n = 0; n < 256; n++) {
        table[n] = n;
        for (int bit = 0; bit < 8; bit++)
            table[n] = table[n] >> 1 ^ (table[n] & 1 ? 0xedb88320u : 0);
    }
    for (size_t n = 0; n < size; n++) crc = table[(crc ^ bytes[n]) & 0xff] ^ crc >> 8;
    return ~crc;
}

/* ---- Sections ------------------------------------------------------------------------------ */

static void read_sensor(reader *r, tb_sensor_spec *sensor) {
    sensor->name = take_name(r);
    sensor->kind = take_number(r, 0, TB_SENSOR_IMAGE);
    sensor->dtype = take_number(r, 0, TB_UINT8);
    sensor->stack = take_number(r, 1, TB_MAX_OBSERVATION);
    sensor->rank = take_number(r, 1, 3);
    for (uint32_t axis = 0; axis < sensor->rank; axis++)
        sensor->shape[axis] = take_number(r, 1, TB_MAX_OBSERVATION);
    if (tb_sensor_values(sensor) > TB_MAX_OBSERVATION) r->broken = 1;
}

static void read_actions(reader *r, tb_policy *policy) {
    tb_behavior_spec *spec = &policy->spec;
    spec->continuous_count = take_number(r, 0, TB_MAX_ACTIONS);
    spec->branch_count = take_number(r, 0, TB_MAX_ACTIONS);
    spec->branches = r->words + r->at;
    for (uint32_t b = 0; b < spec->branch_count; b++)
        policy->choice_count += take_number(r, 1, TB_MAX_ACTIONS - policy->choice_count);
    spec->action_name_count = take_number(r, 0, spec->continuous_count + spec->branch_count);
    policy->action_names = tb_allocate(spec->action_name_count * sizeof(tb_action_name));
    spec->action_names = policy->action_names;
    for (uint32_t n = 0; n < spec->action_name_count; n++) {
        policy->action_names[n].name = take_name(r);
        policy->action_names[n].discrete = take_number(r, 0, 1);
        policy->action_names[n].size = take_number(r, 1, TB_MAX_ACTIONS);
    }
}

static void read_program(reader *r, tb_program *program) {
    program->result = take_number(r, 0, UINT32_MAX);
    program->count = take_number(r, 0, UINT32_MAX);
    program->instructions = take(r, (uint64_t)program->count * (sizeof(tb_instruction) / 4));
}

static const void *take_note(reader *r, const char **name, uint32_t *size) {
    *name = take_name(r);
    *size = take_number(r, 0, TB_POLICY_MAX_FILE);
    const char *bytes = take(r, *size / 4 + 1);
    if (bytes && bytes[*size]) r->broken = 1;
    return bytes;
}

/* The last two words let a writer find the notes without reading the rest. */
static void read_notes(reader *r, tb_policy *policy) {
    if (r->broken || policy->version < 2 || r->count - r->at < 2) return;
    policy->note_words = (uint32_t)(r->count - r->at - 2);
    policy->notes = take(r, policy->note_words);
    reader notes = {policy->notes, 0, policy->note_words, 0};
    while (!notes.broken && notes.at < notes.count) {
        const char *name;
        uint32_t size;
        const void *bytes = take_note(&notes, &name, &size);
        if (bytes && !strcmp(name, TB_SETTINGS_NOTE) && size > TB_MAX_SETTINGS) notes.broken = 1;
    }
    take_number(r, 4 * policy->note_words, 4 * policy->note_words);
    const void *end = take(r, 1);
    if (notes.broken || (end && memcmp(end, END_OF_NOTES, 4))) r->broken = 1;
}

/* Returns NULL, or what is wrong. */
static const char *read_body(reader *r, tb_policy *policy) {
    policy->spec.name = take_name(r);
    policy->spec.sensors = policy->sensors;
    policy->spec.sensor_count = take_number(r, 0, TB_MAX_SENSORS);
    for (uint32_t n = 0; n < policy->spec.sensor_count; n++) read_sensor(r, &policy->sensors[n]);
    read_actions(r, policy);
    policy->memory_size = take_number(r, 0, UINT32_MAX);
    policy->row_size = take_number(r, 0, UINT32_MAX);
    read_program(r, &policy->sampled);
    read_program(r, &policy->deterministic);
    policy->table_size = take_number(r, 0, UINT32_MAX);
    policy->tables = take(r, policy->table_size);
    policy->constant_count = take_number(r, 0, UINT32_MAX);
    take(r, -r->at % (ALIGNMENT / 4));
    policy->constants = take(r, policy->constant_count);
    read_notes(r, policy);
    if (r->broken || r->at != r->count) return "its parts do not add up";
    if (policy->row_size > TB_POLICY_MAX_VALUES)
        return "one agent would need more than 64 MiB of working memory";
    const char *fault = tb_check_program(policy, &policy->sampled);
    return fault ? fault : tb_check_program(policy, &policy->deterministic);
}

/* ---- Loading ------------------------------------------------------------------------------- */

/* Not tb_allocate, which ends the process: a file must not be able to do that. */
static void *allocate_aligned(size_t size, void **block) {
    uint8_t *start = *block = calloc(1, size + ALIGNMENT + TB_SLACK * sizeof(float));
    return start ? start + -(uintptr_t)start % ALIGNMENT : NULL;
}

static int make_rows(tb_policy *policy) {
    /* An odd number of cache lines, so that the agents' rows fall into different sets of them. */
    const uint32_t line = ALIGNMENT / sizeof(float);
    uint32_t lines = (policy->row_size + line - 1) / line;
    policy->quantized_at = lines * line;
    /* A line for the scale, and 16 bits for each value and for the 0 after them. */
    if (policy->most_quantized) lines += 1 + policy->most_quantized / 2 / line + 1;
    policy->row_stride = (lines | 1) * line;
    size_t row_bytes = policy->row_stride * sizeof(float);
    size_t pass_bytes = policy->constant_count * sizeof(float);
    if (pass_bytes < PASS_BYTES) pass_bytes = PASS_BYTES;
    if (pass_bytes > MOST_PASS_BYTES) pass_bytes = MOST_PASS_BYTES;
    size_t fitting = pass_bytes / row_bytes / SMALLEST_PASS * SMALLEST_PASS;
    if (fitting > LARGEST_PASS) fitting = LARGEST_PASS;
    policy->pass_size = fitting                      ? (uint32_t)fitting
                        : row_bytes > LONE_ROW_BYTES ? 1
                                                     : SMALLEST_PASS;
    policy->rows = allocate_aligned(policy->pass_size * row_bytes, &policy->row_block);
    return policy->rows != NULL;
}

static const char *damaged(tb_buffer *why, const char *fault) {
    return tb_buffer_print(why, "The policy file is damaged: %s. Export or copy it again.", fault);
}

/* These two return NULL, or the text that they have put in `why`. */
static const char *check_header(const uint8_t *bytes, size_t size, tb_buffer *why) {
    file_header header = {0};
    if (size) memcpy(&header, bytes, size < sizeof header ? size : sizeof header);
    if (!memcmp(header.magic, "version ", sizeof header.magic))
        return tb_buffer_print(why, "This is a Git LFS pointer, not a policy. Run `git lfs pull`.");
    if (memcmp(header.magic, MAGIC, sizeof header.magic))
        return tb_buffer_print(why, "This is not a .tbpolicy file. Make one from an ONNX model "
                                    "with `tickbridge export`.");
    if (header.version > TB_POLICY_VERSION)
        return tb_buffer_print(
            why,
            "The policy file has version %u, and this tickbridge reads up to "
            "version %d. Upgrade tickbridge, or export the model with this version.",
            (unsigned)header.version, TB_POLICY_VERSION);
    if (size > TB_POLICY_MAX_FILE)
        return tb_buffer_print(why, "The policy file is too large: the limit is %u MiB.",
                               TB_POLICY_MAX_FILE >> 20);
    if (size < sizeof header || size < header.size) return damaged(why, "it is cut short");
    if (size > header.size || size % 4 || !header.version)
        return damaged(why, "its header is wrong");
    if (crc32(bytes + sizeof header, size - sizeof header) != header.checksum)
        return damaged(why, "its checksum is wrong");
    return NULL;
}

static const char *fill(tb_policy *policy, const void *bytes, size_t size, tb_buffer *why) {
    uint32_t *words = allocate_aligned(size, &policy->file_block);
    if (words) {
        reader r = {memcpy(words, bytes, size), sizeof(file_header) / 4, size / 4, 0};
        policy->version = words[offsetof(file_header, version) / 4];
        const char *fault = read_body(&r, policy);
        if (fault)
            return tb_buffer_print(why, "The policy file is damaged or too large: %s.", fault);
        if (tb_plan_program(policy, &policy->sampled) &&
            tb_plan_program(policy, &policy->deterministic) && make_rows(policy))
            return NULL;
    }
    return tb_buffer_print(why, "There is not enough memory for the policy.");
}

tb_policy *tb_policy_load(const void *bytes, size_t size, char *error) {
    tb_buffer why = {0};
    tb_policy *policy = tb_allocate(sizeof *policy);
    policy->references = 1;
    if (check_header(bytes, bytes ? size : 0, &why) || fill(policy, bytes, size, &why)) {
        tb_policy_release(policy);
        policy = NULL;
    }
    tb_hand_over_error(&why, error);
    return policy;
}

void tb_policy_retain(tb_policy *policy) {
    if (policy) policy->references++;
}

void tb_policy_release(tb_policy *policy) {
    if (!policy || --policy->references) return;
    free(policy->action_names);
    free(policy->sampled.steps);
    free(policy->deterministic.steps);
    free(policy->file_block);
    free(policy->row_block);
    free(policy);
}

const void *tb_policy_note(const tb_policy *policy, const char *name, uint32_t *size) {
    reader notes = {policy->notes, 0, policy->note_words, 0};
    while (notes.at < notes.count) {
        const char *found;
        uint32_t found_size;
        const void *bytes = take_note(&notes, &found, &found_size);
        if (strcmp(found, name)) continue;
        if (size) *size = found_size;
        return bytes;
    }
    return NULL;
}

const tb_behavior_spec *tb_policy_spec(const tb_policy *policy) {
    return &policy->spec;
}
