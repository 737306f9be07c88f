/* Ended rows, which wait in the engine's own memory until they can travel. */
#include <string.h>

#include "bridge.h"

/* An agent that decides on request may never be asked again, and its reward must still arrive. */
#define LONGEST_WAIT_TICKS 100

static size_t row_bytes(const tb_behavior *behavior) {
    return sizeof(tb_ended_row) + behavior->observation_bytes;
}

static tb_ended_row *row_at(const tb_behavior *behavior, size_t offset) {
    return (tb_ended_row *)(void *)(behavior->ended.data + offset);
}

static void forget_progress(tb_bridge *bridge, tb_agent_state *state) {
    state->episode = ++bridge->episodes;
    state->reward = state->group_reward = state->episode_return = 0;
    state->length = 0;
    state->bad_reward = 0;
}

void tb_restart_episode(tb_bridge *bridge, tb_agent_state *state) {
    forget_progress(bridge, state);
    state->decisions = 0;
    state->ending = TB_GOES_ON;
    state->begun = state->stacking = 0;
    if (state->policy) tb_policy_clear_memory(state->policy, state->policy_state.data);
    state->behavior->has_new = 1;
}

void tb_abandon_episodes(tb_bridge *bridge, int begin_anew) {
    for (uint32_t i = 0; i < bridge->behavior_count; i++) {
        tb_behavior *behavior = bridge->behaviors[i];
        for (size_t at = 0; at < behavior->ended.size; at += row_bytes(behavior))
            if (row_at(behavior, at)->gone) tb_release_slot(bridge, row_at(behavior, at)->agent);
        behavior->ended.size = 0;
        behavior->has_new = 1; /* those that need a hub may have one now */
    }
    tb_abandon_groups(bridge, begin_anew);
    TB_EACH_SLOT(state, bridge) {
        if (!state->alive) continue;
        state->announced = 0;
        state->ended_episode = 0;
        state->group_seen = 0;
        if (begin_anew || tb_is_switched_off(bridge, state)) {
            tb_restart_episode(bridge, state);
            state->due = 0;
        } else {
            forget_progress(bridge, state);
            /* A new hub sees an episode begin. An agent's own policy plays on with its stack. */
            if (bridge->session.mode != TB_MODE_OFFLINE) state->stacking = 0;
        }
    }
}

void tb_queue_ended(tb_bridge *bridge, tb_agent agent, tb_ending ending, int gone) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (state->group) tb_pay_member(bridge, state);
    tb_ended_row *row = tb_buffer_extend(&state->behavior->ended, row_bytes(state->behavior));
    *row = (tb_ended_row){.agent = agent,
                          .tick = bridge->tick,
                          .episode = state->episode,
                          .reward = state->reward,
                          .episode_return = state->episode_return + state->reward,
                          .group_reward = state->group_reward,
                          .team = state->team,
                          .group = state->group,
                          .length = state->length,
                          .truncated = ending != TB_TERMINATED,
                          .gone = gone != 0};
    memcpy(row->place, state->place, sizeof row->place);
    memcpy(row + 1, state->observation.data, state->behavior->observation_bytes);
    if (row->group && row->length) tb_note_departure(bridge, row);
    state->announced = 1;
    state->ended_episode = state->episode;
}

int tb_queue_gone(tb_bridge *bridge, tb_agent agent) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    tb_behavior *behavior = state->behavior;
    if (bridge->session.mode == TB_MODE_OFFLINE) return 0;
    /* An episode in which nothing has happened is not worth a row. This is the usual case of an
     * agent that ends its episode and is freed in the same tick. */
    if (state->length == 0 && state->reward == 0 && state->ending == TB_GOES_ON) {
        if (!state->announced) return 0;
        for (size_t end = behavior->ended.size; end; end -= row_bytes(behavior)) {
            tb_ended_row *row = row_at(behavior, end - row_bytes(behavior));
            if (row->agent == agent) return row->gone = 1;
        }
    }
    tb_queue_ended(bridge, agent, (tb_ending)state->ending, 1);
    return 1;
}

uint32_t tb_choose_ended(tb_bridge *bridge, tb_behavior *behavior) {
    uint32_t count = 0;
    for (size_t at = 0; at < behavior->ended.size; at += row_bytes(behavior)) {
        tb_ended_row *row = row_at(behavior, at);
        const tb_agent_state *state = tb_find_agent(bridge, row->agent);
        row->leaving = !state || state->paused || tb_decides_now(state) ||
                       (state->period == 0 && bridge->tick - row->tick > LONGEST_WAIT_TICKS);
        count += row->leaving;
    }
    return count;
}

void tb_write_ended(tb_bridge *bridge, tb_behavior *behavior) {
    const tb_tables *tables = &behavior->tables;
    size_t kept = 0, out = 0;
    for (size_t at = 0; at < behavior->ended.size; at += row_bytes(behavior)) {
        const tb_ended_row *row = row_at(behavior, at);
        if (!row->leaving) {
            if (kept != at) memcpy(row_at(behavior, kept), row, row_bytes(behavior));
            kept += row_bytes(behavior);
            continue;
        }
        tables->ended_agent_id[out] = tb_public_id(&bridge->session, row->agent);
        tables->ended_reward[out] = (float)row->reward;
        tables->ended_return[out] = row->episode_return;
        tables->ended_length[out] = (int32_t)row->length;
        tables->ended_truncated[out] = row->truncated;
        tables->ended_gone[out] = row->gone;
        tables->ended_episode[out] = (int64_t)row->episode;
        tables->ended_team[out] = row->team;
        tables->ended_group[out] = row->group;
        tables->ended_group_reward[out] = (float)row->group_reward;
        tables->ended_group_return[out] = row->group_return;
        tables->ended_group_episode[out] =
            tb_is_owed(bridge, row) ? (int64_t)row->group_episode : 0;
        memcpy(tables->ended_place + 3 * out, row->place, sizeof row->place);
        for (uint32_t i = 0; i < behavior->sensor_count; i++) {
            const tb_sensor *sensor = &behavior->sensors[i];
            memcpy(sensor->ended_column + out * sensor->bytes,
                   (const uint8_t *)(row + 1) + sensor->offset, sensor->bytes);
        }
        if (row->gone) tb_release_slot(bridge, row->agent);
        out++;
    }
    behavior->ended.size = kept;
}
