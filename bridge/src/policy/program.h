/* A loaded policy, and the machine that it runs on. docs/export.md describes the file, and
 * python/tickbridge/export/machine.py has the same numbers for the compiler.
 *
 * Each agent has a row of floats. An instruction reads that row and the policy's constants, and
 * fills [outer, inner] floats of the row. There are no jumps, so the loader knows every address.
 */
#ifndef TB_PROGRAM_H
#define TB_PROGRAM_H

#include "tickbridge_policy.h"

#define TB_CONSTANT 0x80000000u /* set in an address among the constants, and not in the row */
#define TB_PANEL 16             /* columns of a matrix that are stored together */
#define TB_SLACK 16             /* floats past the rows and the constants, for whole vectors */

typedef enum tb_instruction_kind {
    TB_OP_READ_SENSOR, /* the sensor whose index is `function`; a byte becomes 0 to 255 */
    TB_OP_READ_MASK,   /* 1 for each choice that is allowed, else 0 */
    TB_OP_READ_MEMORY,
    TB_OP_DRAW, /* uniform random numbers, above 0 and below 1 */
    TB_OP_COPY,
    TB_OP_MAP,
    TB_OP_REDUCE,
    TB_OP_MATMUL,
    TB_OP_LOOKUP,
    TB_OP_MATMUL_INT8 /* from version 2 on */
} tb_instruction_kind;

/* A comparison gives 1 or 0. TB_MAP_SELECT gives its second operand unless its first is 0. */
typedef enum tb_map_function {
    TB_MAP_ADD,
    TB_MAP_SUBTRACT,
    TB_MAP_MULTIPLY,
    TB_MAP_DIVIDE,
    TB_MAP_MINIMUM,
    TB_MAP_MAXIMUM,
    TB_MAP_LESS,
    TB_MAP_LESS_EQUAL,
    TB_MAP_EQUAL,
    TB_MAP_SELECT,
    TB_MAP_ABS,
    TB_MAP_SQRT,
    TB_MAP_ROUND,
    TB_MAP_FLOOR,
    TB_MAP_EXP,
    TB_MAP_LOG,
    TB_MAP_TANH,
    TB_MAP_SIGMOID,
    TB_MAP_ERF,
    TB_MAP_SIN,
    TB_MAP_COS,
    TB_MAP_FUNCTIONS
} tb_map_function;

/* A NaN among the values makes the result NaN. TB_REDUCE_ARGMAX gives the first maximum's index. */
typedef enum tb_reduce_function {
    TB_REDUCE_SUM,
    TB_REDUCE_PRODUCT,
    TB_REDUCE_MAXIMUM,
    TB_REDUCE_ARGMAX,
    TB_REDUCE_FUNCTIONS
} tb_reduce_function;

/* Value [o, i] is at address + o * outer_step + i * inner_step. `inner_step` is 0 or 1. */
typedef struct tb_operand {
    uint32_t address, outer_step, inner_step;
} tb_operand;

/* Value [o, k] is at address + tables[starts + o] + tables[offsets + k], for k below `depth`.
 * That also describes a transposed matrix, and the windows of a convolution or a pooling. */
typedef struct tb_windows {
    uint32_t address, starts, offsets, depth;
} tb_windows;

/* A stretch of a copy, in the tables. */
typedef struct tb_stretch {
    uint32_t address;
    int32_t step;
    uint32_t length;
} tb_stretch;

#define TB_MAP_OPERANDS 3

typedef struct tb_instruction {
    uint32_t kind, function;
    uint32_t out, outer, inner;
    union {
        struct {
            uint32_t stretches, count;
        } copy;
        tb_operand map[TB_MAP_OPERANDS];
        tb_windows reduce; /* `inner` is 1 */
        struct {
            tb_windows left; /* `groups` equal runs of rows, each with its own matrix and bias */
            uint32_t groups;
            uint32_t right;        /* [groups, panels, depth, TB_PANEL] */
            uint32_t bias;         /* [groups, panels, TB_PANEL] */
            uint32_t scales, span; /* only for TB_OP_MATMUL_INT8; `scales` is as `bias` */
        } matmul;
        struct {
            uint32_t indices; /* [outer]; one that is out of range gives NaN */
            uint32_t table;   /* [entries, inner] */
            uint32_t entries;
        } lookup;
    };
} tb_instruction;

/* TB_OP_MATMUL_INT8 first rounds `span` floats from its address on, with one scale for the agent.
 * Each of its offsets then stands for a pair of values, that one and the next, and `right` has two
 * signed bytes where TB_OP_MATMUL has a float. Sums of integers are exact, and a result is
 * sum * (scale * the column's scale) + bias. */
typedef struct tb_quantized {
    float scale;      /* NaN if a value is not finite */
    float factor;     /* its inverse */
    float unused[14]; /* the rest of a cache line */
    int16_t values[]; /* [span], and then 0 */
} tb_quantized;

/* An instruction, and what the loader has worked out about it. */
typedef struct tb_step {
    const tb_instruction *instruction;
    /* If TB_OP_MATMUL may skip zeros, the length of the runs in which its offsets count up by
     * one. Otherwise 0. */
    uint32_t run;
} tb_step;

typedef struct tb_program {
    const tb_instruction *instructions;
    tb_step *steps;
    uint32_t products; /* the multiplications of one agent's matrix products */
    uint32_t count;
    uint32_t steps_alone; /* An agent goes through these first, while its row is in the cache. */
    uint32_t result;      /* in the row: continuous actions, choices, then the next memory */
} tb_program;

typedef struct tb_policy_state {
    uint64_t random;
    float memory[];
} tb_policy_state;

struct tb_policy {
    uint32_t references, version;
    tb_behavior_spec spec;
    tb_sensor_spec sensors[TB_MAX_SENSORS];
    tb_action_name *action_names;
    uint32_t choice_count; /* of all branches */
    uint32_t memory_size, row_size, constant_count, table_size;
    const float *constants;
    const uint32_t *tables;
    const uint32_t *notes; /* each a name and its bytes */
    uint32_t note_words;
    tb_program sampled, deterministic;
    float *rows;                           /* [pass_size, row_stride] */
    uint32_t pass_size, row_stride;        /* a batch is run `pass_size` agents at a time */
    uint32_t quantized_at, most_quantized; /* each row has room for a tb_quantized after its end */
    void *file_block, *row_block;          /* as allocated: the file's copy, and the rows */
};

/* Agents that go through an instruction together. Their rows follow each other. */
typedef struct tb_agents {
    const tb_policy *policy;
    float *rows;
    uint32_t count;
} tb_agents;

/* The same address for each of them. */
typedef struct tb_place {
    const float *first;
    size_t agent_step;
} tb_place;

static inline tb_place tb_place_of(const tb_agents *agents, uint32_t address) {
    const tb_policy *policy = agents->policy;
    if (address & TB_CONSTANT) return (tb_place){policy->constants + (address - TB_CONSTANT), 0};
    return (tb_place){agents->rows + address, policy->row_stride};
}

static inline uint64_t tb_padded_columns(const tb_instruction *instruction) {
    return ((uint64_t)instruction->inner + TB_PANEL - 1) / TB_PANEL * TB_PANEL;
}

static inline uint64_t tb_products_of(const tb_instruction *matmul) {
    return matmul->outer * tb_padded_columns(matmul) * matmul->matmul.left.depth;
}

static inline uint64_t tb_sensor_values(const tb_sensor_spec *sensor) {
    uint64_t values = sensor->stack;
    for (uint32_t axis = 0; axis < sensor->rank && values <= TB_MAX_OBSERVATION; axis++)
        values *= sensor->shape[axis];
    return values;
}

/* Returns NULL, or what is wrong: an address out of bounds, or too much work. */
const char *tb_check_program(const tb_policy *policy, const tb_program *program);

/* Fills a checked program's `steps`. Returns 0 if there is no memory for them. */
int tb_plan_program(tb_policy *policy, tb_program *program);

/* Copies as much of a text as fits into a caller's `error`, unless that is NULL, and frees it. */
void tb_hand_over_error(tb_buffer *text, char *error);

/* The parts that are built for each width of vector. All widths give the same bits. */
typedef struct tb_kernels {
    void (*copy)(const tb_agents *agents, const tb_step *step);
    void (*map)(const tb_agents *agents, const tb_step *step);
    void (*matmul)(const tb_agents *agents, const tb_step *step);
    void (*matmul_int8)(const tb_agents *agents, const tb_step *step);
    /* Copies, with denormals as 0 since they are slow. Returns 0 if a value is not finite. */
    int (*take_floats)(float *out, const float *values, uint32_t count);
    void (*take_bytes)(float *out, const uint8_t *values, uint32_t count);
} tb_kernels;

extern const tb_kernels tb_baseline_kernels;
#if defined(__x86_64__)
extern const tb_kernels tb_avx2_kernels, tb_avx512_kernels;
#endif

#endif
