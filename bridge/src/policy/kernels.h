/* The vectorised instructions. A file defines LANES, TARGET and KERNELS, and includes this.
 *
 * Lanes lie across outputs and never along a sum, so each sum is added up in one order whatever
 * the vectors' width and the batch's size. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#endif

#include "program.h"
#include "vector_math.h"

#include "intrinsics.h"
#include "products.h"

/* ---- Inputs and copies --------------------------------------------------------------------- */

INLINE floats take(floats x, integers *exponents) {
    integers exponent = (integers)((bits)x & EXPONENT_BITS);
    *exponents = larger(*exponents, exponent);
    return choose(exponent == 0, splat(0), x);
}

TARGET static int take_floats(float *out, const float *values, uint32_t count) {
    integers exponents = {0};
    size_t done = 0;
    for (; done + LANES <= count; done += LANES)
        store(out + done, take(load(values + done), &exponents));
    /* The caller's table has no slack for a whole vector. */
    if (done < count)
        store_some(out + done, take(load_some(values + done, count % LANES), &exponents),
                   count % LANES);
    return !nonzero_lanes(as_number(exponents == (int32_t)EXPONENT_BITS));
}

TARGET static void take_bytes(float *restrict out, const uint8_t *restrict values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) out[i] = values[i];
}

TARGET static void copy(const tb_agents *agents, const tb_step *step) {
    const tb_policy *policy = agents->policy;
    const tb_instruction *instruction = step->instruction;
    const tb_stretch *first = (const void *)(policy->tables + instruction->copy.stretches);
    const tb_stretch *end = first + instruction->copy.count;
    for (size_t agent = 0; agent < agents->count; agent++) {
        float *row = agents->rows + agent * policy->row_stride, *out = row + instruction->out;
        const float *constants = policy->constants;
        for (const tb_stretch *next = first; next < end; next++) {
            const tb_stretch s = *next;
            const float *from =
                (s.address & TB_CONSTANT ? constants : row) + (s.address & ~TB_CONSTANT);
            if (s.length >= 4 && (s.step == 0 || s.step == 1)) {
                for (uint32_t i = 0; i < s.length; i += LANES)
                    store_some(out + i, s.step ? load(from + i) : splat(*from), s.length - i);
            } else {
#if defined(__clang__)
#pragma clang loop vectorize(disable) unroll_count(4)
#endif
                for (ptrdiff_t i = 0; i < (ptrdiff_t)s.length; i++) out[i] = from[i * s.step];
            }
            out += s.length;
        }
    }
}

/* ---- Map ----------------------------------------------------------------------------------- */

/* An operand's values. A step of 0 repeats them. */
typedef struct operand {
    const float *first;
    size_t agent_step, outer_step, inner_step;
} operand;

/* A map for all agents, in a copy which no store can alias. */
typedef struct mapping {
    operand a, b, c;
    float *out;
    size_t out_step, agents, outer, inner;
} mapping;

INLINE operand operand_of(const tb_agents *agents, tb_operand given) {
    tb_place place = tb_place_of(agents, given.address);
    return (operand){place.first, place.agent_step, given.outer_step, given.inner_step};
}

INLINE mapping mapping_of(const tb_agents *agents, const tb_instruction *instruction) {
    return (mapping){
        .a = operand_of(agents, instruction->map[0]),
        .b = operand_of(agents, instruction->map[1]),
        .c = operand_of(agents, instruction->map[2]),
        .out = agents->rows + instruction->out,
        .out_step = agents->policy->row_stride,
        .agents = agents->count,
        .outer = instruction->outer,
        .inner = instruction->inner,
    };
}

INLINE const float *line_of(operand x, size_t agent, size_t o) {
    return x.first + agent * x.agent_step + o * x.outer_step;
}

INLINE floats values_of(operand x, size_t agent, size_t o, size_t i) {
    return x.inner_step ? load(line_of(x, agent, o) + i) : splat(*line_of(x, agent, o));
}

#define EACH_LINE                                                                                  \
    for (size_t agent = 0; agent < m.agents; agent++)                                              \
        for (size_t o = 0; o < m.outer; o++)

/* Arithmetic costs less than the loop around it, so each function has a loop for each kind of `b`,
 * which takes only whole vectors. */
#define ARITHMETIC(function, result)                                                               \
    case function:                                                                                 \
        EACH_LINE {                                                                                \
            const float *first = line_of(m.a, agent, o), *second = line_of(m.b, agent, o);         \
            float *out = m.out + agent * m.out_step + o * m.inner;                                 \
            floats a, b = splat(*second);                                                          \
            if (m.b.inner_step)                                                                    \
                for (size_t i = 0; i < m.inner; i += LANES)                                        \
                    a = load(first + i), b = load(second + i), store(out + i, result);             \
            else                                                                                   \
                for (size_t i = 0; i < m.inner; i += LANES)                                        \
                    a = load(first + i), store(out + i, result);                                   \
        }                                                                                          \
        break

TARGET __attribute__((noinline)) static void map_arithmetic(const tb_agents *agents,
                                                            const tb_instruction *instruction) {
    const mapping m = mapping_of(agents, instruction);
    switch (instruction->function) {
        ARITHMETIC(TB_MAP_ADD, a + b);
        ARITHMETIC(TB_MAP_SUBTRACT, a - b);
        ARITHMETIC(TB_MAP_MULTIPLY, a * b);
        ARITHMETIC(TB_MAP_MAXIMUM, maximum(a, b));
    }
}

#define EACH(function, result)                                                                     \
    case function:                                                                                 \
        EACH_LINE for (size_t i = 0; i < m.inner; i += LANES) {                                    \
            floats a = values_of(m.a, agent, o, i), b = values_of(m.b, agent, o, i);               \
            floats c = values_of(m.c, agent, o, i);                                                \
            (void)b, (void)c;                                                                      \
            store_some(m.out + agent * m.out_step + o * m.inner + i, result,                       \
                       (uint32_t)(m.inner - i));                                                   \
        }                                                                                          \
        break

TARGET __attribute__((noinline)) static void map_any(const tb_agents *agents,
                                                     const tb_instruction *instruction) {
    const mapping m = mapping_of(agents, instruction);
    switch (instruction->function) {
        EACH(TB_MAP_ADD, a + b);
        EACH(TB_MAP_SUBTRACT, a - b);
        EACH(TB_MAP_MULTIPLY, a * b);
        EACH(TB_MAP_DIVIDE, a / b);
        EACH(TB_MAP_MINIMUM, minimum(a, b));
        EACH(TB_MAP_MAXIMUM, maximum(a, b));
        EACH(TB_MAP_LESS, as_number(a < b));
        EACH(TB_MAP_LESS_EQUAL, as_number(a <= b));
        EACH(TB_MAP_EQUAL, as_number(a == b));
        EACH(TB_MAP_SELECT, choose(a != 0.0f, b, c));
        EACH(TB_MAP_ABS, magnitude(a));
        EACH(TB_MAP_SQRT, square_root(a));
        EACH(TB_MAP_ROUND, nearest_whole(a));
        EACH(TB_MAP_FLOOR, whole_below(a));
        EACH(TB_MAP_EXP, exponential(a));
        EACH(TB_MAP_LOG, logarithm(a));
        EACH(TB_MAP_TANH, hyperbolic_tangent(a));
        EACH(TB_MAP_SIGMOID, sigmoid(a));
        EACH(TB_MAP_ERF, error_function(a));
        EACH(TB_MAP_SIN, sine(a, 0));
        EACH(TB_MAP_COS, sine(a, 0.5f));
    }
}

TARGET static void map(const tb_agents *agents, const tb_step *step) {
    const tb_instruction *instruction = step->instruction;
    const uint32_t arithmetic =
        1u << TB_MAP_ADD | 1u << TB_MAP_SUBTRACT | 1u << TB_MAP_MULTIPLY | 1u << TB_MAP_MAXIMUM;
    if (arithmetic >> instruction->function & 1 && instruction->inner % LANES == 0 &&
        instruction->map[0].inner_step)
        map_arithmetic(agents, instruction);
    else
        map_any(agents, instruction);
}

const tb_kernels KERNELS = {copy, map, matmul, matmul_int8, take_floats, take_bytes};
