/* Agents: their slots, and what a game tells the core of them. */
#include <math.h>
#include <stdio.h>

#include "bridge.h"

#define QUIET_NS (5000 * TB_MS)

static uint32_t take_slot(tb_bridge *bridge) {
    if (bridge->free_slots.size) {
        bridge->free_slots.size -= sizeof(uint32_t);
        return TB_ITEMS(uint32_t, bridge->free_slots)[TB_COUNT(uint32_t, bridge->free_slots)];
    }
    uint32_t slot = TB_COUNT(tb_agent_state, bridge->agents);
    if (slot < TB_MAX_AGENTS) *TB_PUSH(tb_agent_state, bridge->agents) = (tb_agent_state){0};
    return slot;
}

void tb_release_slot(tb_bridge *bridge, tb_agent agent) {
    *TB_PUSH(uint32_t, bridge->free_slots) = (uint32_t)agent;
}

tb_agent tb_agent_add(tb_bridge *bridge, const tb_agent_config *config) {
    if (config->behavior >= bridge->behavior_count) {
        tb_error(bridge, "tb_agent_add needs a behavior that tb_behavior_add returned.");
        return 0;
    }
    uint32_t slot = take_slot(bridge);
    if (slot == TB_MAX_AGENTS) {
        tb_error(bridge, "An engine can have 262,144 agents at most. Run several instances.");
        return 0;
    }
    tb_behavior *behavior = bridge->behaviors[config->behavior];
    tb_agent_state *state = TB_ITEMS(tb_agent_state, bridge->agents) + slot;
    *state = (tb_agent_state){.generation = state->generation % UINT32_MAX + 1,
                              .alive = 1,
                              .place = {NAN, NAN, NAN},
                              .episode = ++bridge->episodes,
                              .tag = config->tag,
                              .behavior = behavior,
                              .policy_seed = bridge->has_seed ? bridge->seed : 0,
                              .policy_stream = bridge->policy_streams++,
                              .policy_state = state->policy_state,
                              .skill = 1,
                              .observation = state->observation,
                              .settings = state->settings,
                              .name = state->name};
    tb_buffer_fill(&state->observation, behavior->observation_bytes + behavior->mask_size, 0);
    state->name.size = state->settings.size = 0;
    tb_buffer_print(&state->name, "%s", config->name ? config->name : "");

    tb_agent agent = (uint64_t)state->generation << 32 | slot;
    tb_agent_set_schedule(bridge, agent, config->decision_period, config->decision_offset,
                          config->max_steps);
    char period[32];
    snprintf(period, sizeof period, "decision_period\t%u", (unsigned)config->decision_period);
    tb_agent_add_settings(bridge, agent, period);
    *TB_PUSH(tb_agent, behavior->members) = agent;
    behavior->has_new = 1;
    bridge->alive_count++;
    return agent;
}

void tb_agent_withdraw(tb_bridge *bridge, tb_agent agent) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    tb_keep_sent_frames(bridge, state->behavior);
    if (!tb_queue_gone(bridge, agent)) tb_release_slot(bridge, agent);
    tb_agent *rows = TB_ITEMS(tb_agent, bridge->task_agents);
    if (state->task_row < bridge->task.count && rows[state->task_row] == agent)
        rows[state->task_row] = 0;
    tb_agent_set_paused(bridge, agent, 0);
    tb_agent_set_team(bridge, agent, 0, 0);
    tb_agent_set_policy(bridge, agent, NULL, 0);
    state->alive = 0;
    state->behavior->has_removed = 1;
    bridge->alive_count--;
}

void tb_agent_remove(tb_bridge *bridge, tb_agent agent) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    /* One that has yet to decide has played no episode that could end. */
    if (state && state->length && state->ending == TB_GOES_ON &&
        !tb_is_group_truncated(bridge, state->group))
        state->ending = TB_TERMINATED;
    tb_agent_withdraw(bridge, agent);
}

void tb_agent_set_schedule(tb_bridge *bridge, tb_agent agent, uint32_t decision_period,
                           uint32_t decision_offset, uint32_t max_steps) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    int takes_any = decision_offset == TB_ANY_OFFSET;
    state->offset = decision_period && !takes_any ? decision_offset % decision_period : 0;
    if (!takes_any)
        state->offset_alone = state->offset;
    else if (!state->takes_any_offset || state->period != decision_period)
        state->offset_alone = TB_ANY_OFFSET;
    state->takes_any_offset = (uint8_t)takes_any;
    state->period = decision_period;
    state->max_steps = max_steps;
    state->behavior->at_limit = state->behavior->may_be_uneven = 1;
}

void tb_agent_set_paused(tb_bridge *bridge, tb_agent agent, int paused) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    if (state->group) tb_pay_member(bridge, state);
    bridge->groups_may_end |= state->group != 0;
    bridge->paused_count -= state->paused;
    state->paused = paused != 0;
    bridge->paused_count += state->paused;
    state->behavior->may_be_uneven = 1;
}

void tb_agent_set_needs_hub(tb_bridge *bridge, tb_agent agent, int needs_hub) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    state->needs_hub = needs_hub != 0;
    state->behavior->has_new = state->behavior->may_be_uneven = 1;
    if (tb_is_switched_off(bridge, state)) tb_restart_episode(bridge, state);
}

void tb_agent_set_place(tb_bridge *bridge, tb_agent agent, const float *position,
                        uint32_t dimensions) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    for (uint32_t axis = 0; state && axis < 3; axis++)
        state->place[axis] = axis < dimensions ? position[axis] : NAN;
}

void tb_request_decision(tb_bridge *bridge, tb_agent agent) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (state) state->due = 1;
}

void tb_add_reward(tb_bridge *bridge, tb_agent agent, double reward) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    double sum = state->reward + reward;
    if (tb_is_finite(sum)) {
        state->reward = sum;
        return;
    }
    char what[64];
    snprintf(what, sizeof what, "its reward is %s", tb_non_finite_name(sum));
    state->bad_reward = 1;
    tb_agent_fault(bridge, agent, what);
}

void tb_add_rewards(tb_bridge *bridge, const tb_agent *agents, const double *rewards,
                    uint32_t count) {
    for (uint32_t i = 0; i < count; i++) tb_add_reward(bridge, agents[i], rewards[i]);
}

void tb_mark_ending(tb_bridge *bridge, tb_agent_state *state, tb_ending ending) {
    if (!state || !state->begun) return;
    if (ending > state->ending) state->ending = (uint8_t)ending;
    state->behavior->may_end = 1;
    bridge->groups_may_end |= state->group != 0;
}

void tb_end_episode(tb_bridge *bridge, tb_agent agent) {
    tb_mark_ending(bridge, tb_find_agent(bridge, agent), TB_TERMINATED);
}

void tb_truncate_episode(tb_bridge *bridge, tb_agent agent) {
    tb_mark_ending(bridge, tb_find_agent(bridge, agent), TB_TRUNCATED);
}

void tb_agent_error(tb_bridge *bridge, tb_agent agent, const char *what) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    tb_session *session = &bridge->session;
    if (session->mode != TB_MODE_LOCKSTEP) {
        if (tb_now_ns() < state->behavior->quiet_until_ns) return;
        state->behavior->quiet_until_ns = tb_now_ns() + QUIET_NS;
    }
    tb_buffer *text = tb_new_text(bridge);
    tb_buffer_print(text, "behavior '%s', agent %s", state->behavior->name,
                    (const char *)state->name.data);
    if (session->mode != TB_MODE_OFFLINE)
        tb_buffer_print(text, "%s(id %lld)", state->name.size ? " " : "",
                        (long long)tb_public_id(session, agent));
    tb_error(bridge, tb_buffer_print(text, ": %s", what));
}

void tb_agent_fault(tb_bridge *bridge, tb_agent agent, const char *what) {
    char text[TB_MAX_NAME + 192];
    snprintf(text, sizeof text, "%s. Fix the code that computes it.", what);
    tb_agent_error(bridge, agent, text);
}
