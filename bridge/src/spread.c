/* Spreads over their period the agents that play their own policy, so that ticks cost the same. */
#include "bridge.h"

#define MOST_OFFSETS 1024 /* A longer period has agents only on its first ticks. */

static int thinks_alone(const tb_bridge *bridge, const tb_agent_state *state) {
    return state && state->policy && !state->paused && !tb_is_switched_off(bridge, state);
}

/* Returns the behavior's shortest period that is longer than `period`, or 0. */
static uint32_t next_period(tb_bridge *bridge, const tb_behavior *behavior, uint32_t period) {
    uint32_t next = 0;
    TB_EACH(tb_agent, member, behavior->members) {
        const tb_agent_state *state = tb_find_agent(bridge, *member);
        if (thinks_alone(bridge, state) && state->period > period &&
            (!next || state->period < next))
            next = state->period;
    }
    return next;
}

/* Ties go round, so that behaviors with one agent each do not all take the same tick. */
static uint32_t emptiest(tb_bridge *bridge, const uint32_t *loads, uint32_t offsets) {
    uint32_t first = bridge->offsets_given++ % offsets, best = first;
    for (uint32_t step = 1; step < offsets; step++)
        if (loads[(first + step) % offsets] < loads[best]) best = (first + step) % offsets;
    return best;
}

static void spread_period(tb_bridge *bridge, const tb_behavior *behavior, uint32_t period) {
    uint32_t loads[MOST_OFFSETS], offsets = period < MOST_OFFSETS ? period : MOST_OFFSETS;
    uint32_t agents = 0;
    for (uint32_t offset = 0; offset < offsets; offset++) loads[offset] = 0;
    TB_EACH(tb_agent, member, behavior->members) {
        const tb_agent_state *state = tb_find_agent(bridge, *member);
        if (!thinks_alone(bridge, state) || state->period != period) continue;
        agents++;
        if (state->offset_alone < offsets) loads[state->offset_alone]++;
    }
    /* A move makes one of an agent's periods longer or shorter, so a small excess is left. */
    uint32_t share = (agents + offsets - 1) / offsets, most = share + share / 16;
    TB_EACH(tb_agent, member, behavior->members) {
        tb_agent_state *state = tb_find_agent(bridge, *member);
        if (!thinks_alone(bridge, state) || state->period != period || !state->takes_any_offset)
            continue;
        if (state->offset_alone != TB_ANY_OFFSET) {
            if (loads[state->offset_alone] <= most) continue;
            loads[state->offset_alone]--;
        }
        state->offset_alone = emptiest(bridge, loads, offsets);
        loads[state->offset_alone]++;
    }
}

void tb_spread_decisions(tb_bridge *bridge, tb_behavior *behavior) {
    behavior->may_be_uneven = 0;
    for (uint32_t period = 1; (period = next_period(bridge, behavior, period));)
        spread_period(bridge, behavior, period);
}
