/* Works out, once, how a checked program runs fastest. No plan changes a result's bits. */
#include <stdlib.h>
#include <string.h>

#include "program.h"

#define SHORTEST_RUN 32     /* Below this, finding the zeros costs more than it saves. */
#define LARGE_ROW 4096      /* floats */
#define MANY_MATRIX_ROWS 16 /* From here on, one agent alone makes good use of each weight. */

/* Adding 0 * weight changes a sum only if the weight is not finite, or if the sum is -0, which it
 * can be only from a bias of -0. */
static int zeros_change_nothing(const tb_policy *policy, const tb_instruction *instruction) {
    if (!(instruction->matmul.right & instruction->matmul.bias & TB_CONSTANT)) return 0;
    const float *weights = policy->constants + (instruction->matmul.right - TB_CONSTANT);
    const float *biases = policy->constants + (instruction->matmul.bias - TB_CONSTANT);
    size_t columns = instruction->matmul.groups * (size_t)tb_padded_columns(instruction);
    uint32_t word, harmless = 1;
    for (size_t n = 0; n < columns; n++) {
        memcpy(&word, biases + n, sizeof word);
        harmless &= word != 0x80000000u;
    }
    for (size_t n = 0; n < columns * instruction->matmul.left.depth; n++) {
        memcpy(&word, weights + n, sizeof word);
        harmless &= (word & 0x7f800000u) != 0x7f800000u;
    }
    return (int)harmless;
}

static uint32_t run_of(const tb_policy *policy, const tb_windows *windows) {
    const uint32_t *offsets = policy->tables + windows->offsets;
    uint32_t run = 1;
    while (run < windows->depth && offsets[run] == offsets[run - 1] + 1) run++;
    if (run < SHORTEST_RUN || windows->depth % run) return 0;
    for (uint32_t k = run; k < windows->depth; k++)
        if (offsets[k] != offsets[k - 1] + 1 && k % run) return 0;
    return run;
}

int tb_plan_program(tb_policy *policy, tb_program *program) {
    program->steps = calloc((size_t)program->count + 1, sizeof(tb_step));
    if (!program->steps) return 0;
    for (uint32_t n = 0; n < program->count; n++) {
        tb_step *step = &program->steps[n];
        const tb_instruction *instruction = step->instruction = &program->instructions[n];
        if (instruction->kind == TB_OP_MATMUL_INT8) {
            uint32_t span = instruction->matmul.span;
            if (span > policy->most_quantized) policy->most_quantized = span;
        } else if (instruction->kind != TB_OP_MATMUL) {
            continue;
        } else if (zeros_change_nothing(policy, instruction)) {
            step->run = run_of(policy, &instruction->matmul.left);
        }
        program->products += (uint32_t)tb_products_of(instruction);
        if (policy->row_size >= LARGE_ROW && instruction->outer >= MANY_MATRIX_ROWS)
            program->steps_alone = n + 1;
    }
    return 1;
}
