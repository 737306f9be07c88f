/* Proves that a program stays within its memory, so that running it needs no checks. Numbers from
 * the file have 32 bits, and all arithmetic on them here has 64. */
#include "program.h"

/* In multiplications of a matrix product, so that the limit on work is roughly one on time. */
#define INSTRUCTION_WORK 256
#define VALUE_WORK 16

static const char OUT_OF_BOUNDS[] = "an instruction is unknown or reaches out of bounds";
static const char TOO_MUCH_WORK[] = "one decision would take more than a billion steps";

/* Whether `count` floats from `address` on lie in the row, or among the constants. */
static int holds(const tb_policy *policy, uint32_t address, uint64_t count) {
    uint64_t size = address & TB_CONSTANT ? policy->constant_count : policy->row_size;
    return count <= size && (address & ~TB_CONSTANT) <= size - count;
}

static int row_holds(const tb_policy *policy, uint32_t address, uint64_t count) {
    return !(address & TB_CONSTANT) && holds(policy, address, count);
}

static int constants_hold(const tb_policy *policy, uint32_t address, uint64_t count) {
    return (address & TB_CONSTANT) && holds(policy, address, count);
}

static int tables_hold(const tb_policy *policy, uint32_t start, uint64_t count) {
    return start + count <= policy->table_size;
}

static uint64_t largest_entry(const tb_policy *policy, uint32_t start, uint32_t count) {
    uint32_t largest = 0;
    for (uint32_t n = 0; n < count; n++)
        if (policy->tables[start + n] > largest) largest = policy->tables[start + n];
    return largest;
}

/* The floats from the windows' address to the last that they read, or more than anything holds. */
static uint64_t reach_of(const tb_policy *policy, const tb_windows *windows, uint32_t count) {
    if (!windows->depth || !tables_hold(policy, windows->starts, count) ||
        !tables_hold(policy, windows->offsets, windows->depth))
        return UINT64_MAX;
    return largest_entry(policy, windows->starts, count) +
           largest_entry(policy, windows->offsets, windows->depth) + 1;
}

static int windows_fit(const tb_policy *policy, const tb_windows *windows, uint32_t count) {
    return holds(policy, windows->address, reach_of(policy, windows, count));
}

static int copy_fits(const tb_policy *policy, const tb_instruction *instruction, uint64_t values) {
    uint64_t words = (uint64_t)instruction->copy.count * (sizeof(tb_stretch) / sizeof(uint32_t));
    if (!tables_hold(policy, instruction->copy.stretches, words)) return 0;
    const tb_stretch *stretch = (const void *)(policy->tables + instruction->copy.stretches);
    for (uint32_t n = 0; n < instruction->copy.count; n++, stretch++) {
        if (!stretch->length || stretch->length > values) return 0;
        values -= stretch->length;
        int64_t reach = (int64_t)stretch->step * (stretch->length - 1);
        if (-reach > (int64_t)(stretch->address & ~TB_CONSTANT)) return 0;
        if (!holds(policy, stretch->address, reach > 0 ? (uint64_t)reach + 1 : 1)) return 0;
    }
    return values == 0;
}

static int map_fits(const tb_policy *policy, const tb_instruction *instruction) {
    for (int n = 0; n < TB_MAP_OPERANDS; n++) {
        const tb_operand *operand = &instruction->map[n];
        uint64_t last = (uint64_t)(instruction->outer - 1) * operand->outer_step +
                        (uint64_t)(instruction->inner - 1) * operand->inner_step;
        if (operand->inner_step > 1 || !holds(policy, operand->address, last + 1)) return 0;
    }
    return instruction->function < TB_MAP_FUNCTIONS;
}

static int matmul_fits(const tb_policy *policy, const tb_instruction *instruction) {
    const tb_windows *left = &instruction->matmul.left;
    uint32_t groups = instruction->matmul.groups;
    if (!groups || instruction->outer % groups) return 0;
    uint64_t columns = groups * tb_padded_columns(instruction);
    if (!holds(policy, instruction->matmul.bias, columns)) return 0;
    if (instruction->kind == TB_OP_MATMUL)
        return windows_fit(policy, left, instruction->outer) &&
               holds(policy, instruction->matmul.right, columns * left->depth);
    return policy->version >= 2 && row_holds(policy, left->address, instruction->matmul.span) &&
           reach_of(policy, left, instruction->outer) <= instruction->matmul.span &&
           constants_hold(policy, instruction->matmul.scales, columns) &&
           constants_hold(policy, instruction->matmul.right, columns * left->depth / 2);
}

static int lookup_fits(const tb_policy *policy, const tb_instruction *instruction) {
    uint64_t entries = instruction->lookup.entries;
    /* Above this, a float cannot tell whole numbers apart. */
    return entries <= 1u << 24 && holds(policy, instruction->lookup.indices, instruction->outer) &&
           holds(policy, instruction->lookup.table, entries * instruction->inner);
}

static int sources_fit(const tb_policy *policy, const tb_instruction *instruction,
                       uint64_t values) {
    switch (instruction->kind) {
    case TB_OP_READ_SENSOR:
        return instruction->function < policy->spec.sensor_count &&
               values == tb_sensor_values(&policy->sensors[instruction->function]);
    case TB_OP_READ_MASK:
        return values == policy->choice_count;
    case TB_OP_READ_MEMORY:
        return values <= policy->memory_size;
    case TB_OP_DRAW:
        return 1;
    case TB_OP_COPY:
        return copy_fits(policy, instruction, values);
    case TB_OP_MAP:
        return map_fits(policy, instruction);
    case TB_OP_REDUCE:
        return instruction->function < TB_REDUCE_FUNCTIONS && instruction->inner == 1 &&
               windows_fit(policy, &instruction->reduce, instruction->outer);
    case TB_OP_MATMUL:
    case TB_OP_MATMUL_INT8:
        return matmul_fits(policy, instruction);
    case TB_OP_LOOKUP:
        return lookup_fits(policy, instruction);
    default:
        return 0;
    }
}

static uint64_t work_of(const tb_instruction *instruction, uint64_t values) {
    if (instruction->kind == TB_OP_MATMUL) return tb_products_of(instruction);
    if (instruction->kind == TB_OP_MATMUL_INT8)
        return tb_products_of(instruction) + (uint64_t)instruction->matmul.span * VALUE_WORK;
    if (instruction->kind == TB_OP_REDUCE) values *= instruction->reduce.depth;
    return values * VALUE_WORK;
}

const char *tb_check_program(const tb_policy *policy, const tb_program *program) {
    uint64_t work = 0;
    for (uint32_t n = 0; n < program->count; n++) {
        const tb_instruction *instruction = &program->instructions[n];
        uint64_t values = (uint64_t)instruction->outer * instruction->inner;
        if (!values || !row_holds(policy, instruction->out, values)) return OUT_OF_BOUNDS;
        /* First, because the work also bounds the time that reading its tables takes. */
        work += INSTRUCTION_WORK + work_of(instruction, values);
        if (work > TB_POLICY_MAX_WORK) return TOO_MUCH_WORK;
        if (!sources_fit(policy, instruction, values)) return OUT_OF_BOUNDS;
    }
    uint64_t results =
        (uint64_t)policy->spec.continuous_count + policy->spec.branch_count + policy->memory_size;
    return row_holds(policy, program->result, results) ? NULL : OUT_OF_BOUNDS;
}
