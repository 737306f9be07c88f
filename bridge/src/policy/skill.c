/* Makes a policy err as a person does. docs/difficulty.md says how that looks in a game.
 *
 * The policy's own actions are the agent's intentions. Its memory and its random numbers are never
 * touched. Every error lasts for several decisions, because new noise in each would be twitching.
 * The exception is a game with turns, where nobody is late and each move is a matter of its own.
 *
 * Calibrations in stored files hold handicaps, so what a handicap does here must not change.
 */
#include <string.h>

#include "program.h"
#include "same_bits.h"

#define LONGEST_REACTION 10.0f /* decisions, on average, at a handicap of 1 */
#define SHORTEST_SPAN 8        /* decisions for which a drift of aim or a lapse lasts */
#define LONGEST_SPAN 24
#define LARGEST_ACTION 1e30f /* so that no sum overflows */

/* A continuous action. */
typedef struct hand {
    float noticed, moved; /* the intention, after the first half of the lag and after both */
    float from, to;       /* where its aim is drifting, between -1 and 1 */
    uint32_t age, span;   /* of that drift */
} hand;

/* A discrete branch. */
typedef struct finger {
    int32_t held;
    uint32_t reacts_in; /* decisions, this one included; 0 while it has nothing to react to */
    uint32_t span_left;
    uint32_t lapsing; /* for this span it pays no attention */
} finger;

typedef struct skill_state {
    uint64_t random;
    uint32_t engaged; /* 0 until the episode's first decision, when the rest means nothing */
    uint32_t takes_turns;
    hand hands[]; /* and then the fingers */
} skill_state;

/* What one handicap comes to. */
typedef struct errors {
    float reaction; /* decisions */
    float miss;     /* the drift's share of a continuous action, and the chance of a wrong choice */
    float lapse;    /* the share of spans */
} errors;

/* ---- From skill to handicap ---------------------------------------------------------------- */

static float clamp(float value, float least, float most) {
    return value > least ? (value < most ? value : most) : least;
}

/* Most games lose much of their return to a small handicap. This is near the middle of the curves
 * that calibration finds. */
static float default_handicap(float skill) {
    float lack = 1 - skill, cubed = lack * lack * lack;
    return 0.4f * lack + 0.6f * cubed * cubed;
}

static float calibrated_handicap(const float *knots, float skill) {
    float place = skill * (TB_SKILL_KNOTS - 1);
    uint32_t below = place < TB_SKILL_KNOTS - 2 ? (uint32_t)place : TB_SKILL_KNOTS - 2;
    float share = place - (float)below;
    return (1 - share) * clamp(knots[below], 0, 1) + share * clamp(knots[below + 1], 0, 1);
}

float tb_skill_handicap(const tb_policy *policy, float skill, int deterministic) {
    if (!(skill < 1)) return 0;
    uint32_t size = 0;
    const float *knots = tb_policy_note(policy, TB_SKILL_NOTE, &size);
    uint64_t callers_mode = tb_swap_float_mode(TB_STANDARD_MODE);
    skill = clamp(skill, 0, 1);
    /* Volatile, so that the arithmetic stays between the two swaps. */
    volatile float handicap =
        knots && size == 2 * TB_SKILL_KNOTS * sizeof(float)
            ? calibrated_handicap(knots + (deterministic ? TB_SKILL_KNOTS : 0), skill)
            : default_handicap(skill);
    tb_swap_float_mode(callers_mode);
    return handicap;
}

/* ---- States -------------------------------------------------------------------------------- */

uint32_t tb_skill_state_size(const tb_policy *policy) {
    return (uint32_t)(sizeof(skill_state) + policy->spec.continuous_count * sizeof(hand) +
                      policy->spec.branch_count * sizeof(finger));
}

void tb_skill_seed_state(const tb_policy *policy, void *state, uint64_t seed, uint64_t stream) {
    memset(state, 0, tb_skill_state_size(policy));
    ((skill_state *)state)->random = tb_first_random(~seed, stream);
}

void tb_skill_clear_state(void *state) {
    ((skill_state *)state)->engaged = 0;
}

static int has_setting(const tb_policy *policy, const char *start) {
    uint32_t size = 0;
    const char *lines = tb_policy_note(policy, TB_SETTINGS_NOTE, &size);
    size_t length = strlen(start);
    for (size_t at = 0; lines && at + length <= size; at++)
        if ((!at || lines[at - 1] == '\n') && !memcmp(lines + at, start, length)) return 1;
    return 0;
}

/* It was trained to decide on request, and not by a game that requests every so many ticks. */
static int takes_turns(const tb_policy *policy) {
    return has_setting(policy, "decision_period\t0\n") && !has_setting(policy, "action_repeat\t");
}

/* ---- Erring -------------------------------------------------------------------------------- */

static uint32_t draw_below(skill_state *state, uint32_t count) {
    return (uint32_t)((tb_next_random(&state->random) >> 32) * count >> 32);
}

static uint32_t draw_span(skill_state *state) {
    return SHORTEST_SPAN + draw_below(state, LONGEST_SPAN - SHORTEST_SPAN + 1);
}

static float draw_aim(skill_state *state) {
    return 2 * tb_uniform(&state->random) - 1;
}

/* The hand trails the intention, and is pulled toward a point that drifts smoothly. */
static float move_hand(skill_state *state, hand *h, const errors *e, float intention) {
    intention = clamp(intention, -LARGEST_ACTION, LARGEST_ACTION);
    if (!state->engaged) *h = (hand){intention, intention, 0, draw_aim(state), 0, 0};
    float rate = state->takes_turns ? 1 : 1 / (1 + e->reaction / 2);
    h->noticed += rate * (intention - h->noticed);
    h->moved += rate * (h->noticed - h->moved);
    if (h->age >= h->span) {
        h->from = h->to;
        h->to = draw_aim(state);
        h->age = 0;
        h->span = draw_span(state);
    }
    float along = (float)h->age++ / (float)h->span;
    float aim = h->from + (h->to - h->from) * (along * along * (3 - 2 * along));
    return (1 - e->miss) * h->moved + e->miss * aim;
}

/* Any of the allowed choices, or `fallback` if there is none. */
static int32_t draw_choice(skill_state *state, const uint8_t *mask, uint32_t choices,
                           int32_t fallback) {
    uint32_t allowed = 0;
    for (uint32_t choice = 0; choice < choices; choice++) allowed += !mask || mask[choice];
    uint32_t skipped = draw_below(state, allowed);
    for (uint32_t choice = 0; choice < choices; choice++)
        if ((!mask || mask[choice]) && !skipped--) return (int32_t)choice;
    return fallback;
}

/* Returns 1 when the finger's reaction time is over. */
static int is_time_to_react(skill_state *state, finger *f, const errors *e, int32_t intention) {
    if (!f->reacts_in) {
        if (intention == f->held) return 0;
        float decisions = e->reaction * (0.5f + tb_uniform(&state->random));
        f->reacts_in = 1 + (uint32_t)(decisions + tb_uniform(&state->random));
    }
    return f->reacts_in-- == 1;
}

/* The finger stays on its choice for a reaction time after the intention has changed, and may then
 * land on a wrong one, which takes another reaction time to mend. In a lapse it holds any choice.
 * A choice that has become forbidden is left at once. */
static int32_t move_finger(skill_state *state, finger *f, const errors *e, int32_t intention,
                           const uint8_t *mask, uint32_t choices) {
    if (state->takes_turns)
        return tb_uniform(&state->random) < e->miss ? draw_choice(state, mask, choices, intention)
                                                    : intention;
    int must_move = !state->engaged || (uint32_t)f->held >= choices || (mask && !mask[f->held]);
    if (!state->engaged || !f->span_left) {
        f->span_left = draw_span(state);
        f->lapsing = tb_uniform(&state->random) < e->lapse;
        must_move |= (int)f->lapsing;
    }
    f->span_left--;
    if (must_move || (!f->lapsing && is_time_to_react(state, f, e, intention))) {
        int misses = f->lapsing || tb_uniform(&state->random) < e->miss;
        f->held = misses ? draw_choice(state, mask, choices, intention) : intention;
        f->reacts_in = 0;
    }
    return f->held;
}

static void weaken(const tb_policy *policy, const tb_policy_batch *batch, size_t row,
                   skill_state *state, const errors *e) {
    const tb_behavior_spec *spec = &policy->spec;
    if (!state->engaged) state->takes_turns = (uint32_t)takes_turns(policy);
    for (uint32_t i = 0; i < spec->continuous_count; i++) {
        float *action = &batch->continuous[row * spec->continuous_count + i];
        *action = move_hand(state, &state->hands[i], e, *action);
    }
    finger *fingers = (finger *)(state->hands + spec->continuous_count);
    const uint8_t *mask = batch->mask ? batch->mask + row * policy->choice_count : NULL;
    for (uint32_t b = 0; b < spec->branch_count; b++) {
        int32_t *choice = &batch->discrete[row * spec->branch_count + b];
        *choice = move_finger(state, &fingers[b], e, *choice, mask, spec->branches[b]);
        if (mask) mask += spec->branches[b];
    }
    state->engaged = 1;
}

void tb_skill_apply(const tb_policy *policy, const tb_policy_batch *batch, void *const *states,
                    float handicap) {
    uint64_t callers_mode = tb_swap_float_mode(TB_STANDARD_MODE);
    handicap = clamp(handicap, 0, 1);
    const errors e = {LONGEST_REACTION * handicap, handicap, handicap * handicap * handicap};
    for (uint32_t agent = 0; agent < batch->count; agent++) {
        if (handicap == 0 || (batch->failed && batch->failed[agent]))
            tb_skill_clear_state(states[agent]);
        else
            weaken(policy, batch, batch->rows ? batch->rows[agent] : agent, states[agent], &e);
    }
    tb_swap_float_mode(callers_mode);
}
