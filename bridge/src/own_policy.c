/* Agents that decide with a policy of their own. policy/ has the interpreter. */
#include <string.h>

#include "bridge.h"

static void *skill_state(const tb_agent_state *state) {
    return state->policy_state.data + tb_policy_state_size(state->policy);
}

/* Each of an agent's policies gets a stream of its own. */
static void seed_state(tb_agent_state *state) {
    const tb_policy *policy = state->policy;
    if (!policy) return;
    size_t size = (size_t)tb_policy_state_size(policy) + tb_skill_state_size(policy);
    void *data = tb_buffer_fill(&state->policy_state, size, 0);
    tb_policy_seed_state(policy, data, state->policy_seed, state->policy_stream);
    tb_skill_seed_state(policy, skill_state(state), state->policy_seed, state->policy_stream);
    state->policy_stream += 1ull << 32;
}

static void find_handicap(tb_agent_state *state) {
    if (!state->policy) return;
    state->handicap = tb_skill_handicap(state->policy, state->skill, state->deterministic);
}

int tb_agent_set_policy(tb_bridge *bridge, tb_agent agent, tb_policy *policy, int deterministic) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return 1;
    state->deterministic = deterministic != 0;
    if (policy != state->policy) {
        tb_policy_retain(policy);
        tb_policy_release(state->policy);
        state->policy = policy;
        state->settings_checked = 0;
        state->behavior->may_be_uneven = 1;
        seed_state(state);
    }
    find_handicap(state);
    char misfit[TB_POLICY_ERROR_SIZE];
    if (!policy || tb_policy_fit(policy, &state->behavior->spec, NULL, misfit)) return 1;
    bridge->last_error.size = 0;
    tb_buffer_print(&bridge->last_error, "%s", misfit);
    return 0;
}

void tb_agent_set_skill(tb_bridge *bridge, tb_agent agent, float skill) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    if (skill != skill) {
        tb_agent_fault(bridge, agent, "its skill is NaN");
        return;
    }
    state->skill = skill;
    find_handicap(state);
}

void tb_agent_seed_policy(tb_bridge *bridge, tb_agent agent, uint64_t seed) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    state->policy_seed = seed;
    state->policy_stream = 0;
    seed_state(state);
}

void tb_seed_policies(tb_bridge *bridge) {
    bridge->policy_streams = 0;
    for (uint32_t i = 0; i < bridge->behavior_count; i++) {
        TB_EACH(tb_agent, member, bridge->behaviors[i]->members) {
            tb_agent_state *state = tb_find_agent(bridge, *member);
            if (!state) continue;
            state->policy_seed = bridge->seed;
            state->policy_stream = bridge->policy_streams++;
            seed_state(state);
        }
    }
}

static tb_agent agent_in(const tb_behavior *behavior, uint32_t row) {
    return TB_ITEMS(tb_agent, behavior->acting)[row];
}

/* Copies an agent's observation and mask to its row of the tables on the heap. */
static void gather(tb_behavior *behavior, const tb_agent_state *state, size_t row) {
    for (uint32_t i = 0; i < behavior->sensor_count; i++) {
        const tb_sensor *sensor = &behavior->sensors[i];
        memcpy(sensor->gathered.data + row * sensor->bytes,
               state->observation.data + sensor->offset, sensor->bytes);
    }
    memcpy(behavior->own_masks.data + row * behavior->mask_size,
           state->observation.data + behavior->observation_bytes, behavior->mask_size);
}

static void hand_to_heuristic(tb_bridge *bridge, tb_behavior *behavior, uint32_t row) {
    tb_agent agent = agent_in(behavior, row);
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (state) tb_leave_unaided(state, agent);
    TB_ITEMS(tb_agent, behavior->acting)[row] = 0;
}

/* Moves the thinking rows that can run together with `leader` to the bridge's batch. */
static void take_batch(tb_bridge *bridge, tb_behavior *behavior, const tb_agent_state *leader) {
    size_t kept = 0;
    bridge->batch_rows.size = bridge->batch_states.size = 0;
    TB_EACH(uint32_t, row, behavior->thinking) {
        const tb_agent_state *state = tb_find_agent(bridge, agent_in(behavior, *row));
        if (state && state->policy == leader->policy &&
            state->deterministic == leader->deterministic) {
            *TB_PUSH(uint32_t, bridge->batch_rows) = *row;
            *TB_PUSH(void *, bridge->batch_states) = state->policy_state.data;
            gather(behavior, state, *row);
        } else {
            TB_ITEMS(uint32_t, behavior->thinking)[kept++] = *row;
        }
    }
    behavior->thinking.size = kept * sizeof(uint32_t);
}

/* Agents of any skill share a batch, so each is weakened by itself afterwards. */
static void apply_skill(tb_agent_state *state, const tb_policy_batch *batch, uint32_t index) {
    if (state->handicap == 0) {
        state->skill_episode = 0;
        return;
    }
    void *skill = skill_state(state);
    if (state->skill_episode != state->episode) tb_skill_clear_state(skill);
    state->skill_episode = state->episode;
    tb_policy_batch alone = *batch;
    alone.count = 1;
    alone.rows += index;
    alone.failed += index;
    tb_skill_apply(state->policy, &alone, &skill, state->handicap);
}

static void run_batch(tb_bridge *bridge, tb_behavior *behavior, const tb_agent_state *leader) {
    static const char prefix[] = "its policy does not fit. ";
    char misfit[sizeof prefix + TB_POLICY_ERROR_SIZE];
    uint32_t order[TB_MAX_SENSORS], count = TB_COUNT(uint32_t, bridge->batch_rows);
    const uint32_t *rows = TB_ITEMS(uint32_t, bridge->batch_rows);
    memcpy(misfit, prefix, sizeof prefix);
    if (!tb_policy_fit(leader->policy, &behavior->spec, order, misfit + strlen(prefix))) {
        tb_agent_error(bridge, agent_in(behavior, rows[0]), misfit);
        for (uint32_t i = 0; i < count; i++) hand_to_heuristic(bridge, behavior, rows[i]);
        return;
    }
    const void *sensors[TB_MAX_SENSORS];
    for (uint32_t i = 0; i < behavior->sensor_count; i++)
        sensors[i] = behavior->sensors[order[i]].gathered.data;
    tb_policy_batch batch = {.count = count,
                             .deterministic = (uint32_t)leader->deterministic,
                             .rows = rows,
                             .states = TB_ITEMS(void *, bridge->batch_states),
                             .sensors = sensors,
                             .mask = behavior->own_masks.data,
                             .continuous = TB_ITEMS(float, behavior->continuous),
                             .discrete = TB_ITEMS(int32_t, behavior->discrete),
                             .failed = tb_buffer_fill(&bridge->batch_failed, count, 0)};
    tb_policy_run(leader->policy, &batch);
    for (uint32_t i = 0; i < count; i++) {
        tb_agent agent = agent_in(behavior, rows[i]);
        tb_agent_state *state = tb_find_agent(bridge, agent);
        if (!state->settings_checked) tb_check_settings(bridge, state);
        if (!batch.failed[i]) {
            apply_skill(state, &batch, i);
            tb_tell_actions(state, TB_BY_POLICY, tb_actions_at(behavior, rows[i]));
            continue;
        }
        tb_agent_error(bridge, agent,
                       "its policy gave an action that is not finite or is out of range. Look for "
                       "observations far outside those that it was trained on.");
        hand_to_heuristic(bridge, behavior, rows[i]);
    }
}

static void drop_failed_rows(tb_behavior *behavior) {
    tb_agent *acting = TB_ITEMS(tb_agent, behavior->acting);
    uint32_t kept = 0;
    for (uint32_t row = 0; row < TB_COUNT(tb_agent, behavior->acting); row++) {
        if (!acting[row]) continue;
        if (kept != row)
            tb_copy_actions(behavior, tb_actions_at(behavior, kept), tb_actions_at(behavior, row),
                            1);
        acting[kept++] = acting[row];
    }
    behavior->acting.size = kept * sizeof(tb_agent);
}

void tb_run_policies(tb_bridge *bridge, tb_behavior *behavior) {
    size_t rows = TB_COUNT(tb_agent, behavior->acting);
    tb_reserve_actions(behavior, rows);
    tb_buffer_reserve(&behavior->own_masks, rows * behavior->mask_size);
    for (uint32_t i = 0; i < behavior->sensor_count; i++)
        tb_buffer_reserve(&behavior->sensors[i].gathered, rows * behavior->sensors[i].bytes);
    while (behavior->thinking.size) {
        uint32_t first = TB_ITEMS(uint32_t, behavior->thinking)[0];
        const tb_agent_state *leader = tb_find_agent(bridge, agent_in(behavior, first));
        if (leader && leader->policy) {
            take_batch(bridge, behavior, leader);
            run_batch(bridge, behavior, leader);
        } else { /* It was removed, or lost its policy, since it observed. */
            hand_to_heuristic(bridge, behavior, first);
            tb_buffer_drop_front(&behavior->thinking, sizeof first);
        }
    }
    drop_failed_rows(behavior);
}
