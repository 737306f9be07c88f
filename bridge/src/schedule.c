/* Which agents begin, decide and end in a tick. */
#include "bridge.h"

#define EACH_MEMBER(member, behavior) TB_EACH(tb_agent, member, (behavior)->members)

void tb_set_task_rows(tb_bridge *bridge, const tb_buffer *agents) {
    uint32_t count = TB_COUNT(tb_agent, *agents);
    tb_buffer_reserve(&bridge->task_agents, agents->size);
    tb_buffer_reserve(&bridge->task_tags, agents->size);
    tb_agent *rows = TB_ITEMS(tb_agent, bridge->task_agents);
    uint64_t *tags = TB_ITEMS(uint64_t, bridge->task_tags);
    for (uint32_t row = 0; row < count; row++) {
        tb_agent agent = TB_ITEMS(tb_agent, *agents)[row];
        tb_agent_state *state = tb_find_agent(bridge, agent);
        rows[row] = state ? agent : 0;
        tags[row] = state ? state->tag : 0;
        if (state) state->task_row = row;
    }
    bridge->task.count = count;
    bridge->task.agents = rows;
    bridge->task.tags = tags;
}

void tb_list_new(tb_bridge *bridge, tb_behavior *behavior) {
    behavior->listed.size = 0;
    if (!behavior->has_new) return;
    behavior->has_new = 0;
    EACH_MEMBER(member, behavior) {
        tb_agent_state *state = tb_find_agent(bridge, *member);
        if (!state || state->begun || tb_is_switched_off(bridge, state)) continue;
        state->begun = 1;
        *TB_PUSH(tb_agent, behavior->listed) = *member;
    }
}

/* A hub gets its agents together, since one large exchange is cheaper than several small ones. */
static int is_turn_of(const tb_bridge *bridge, const tb_agent_state *state) {
    if (state->period <= 1) return (int)state->period;
    int alone = state->policy && bridge->session.mode == TB_MODE_OFFLINE;
    return bridge->tick % state->period == (alone ? state->offset_alone : state->offset);
}

void tb_mark_limits(tb_bridge *bridge, tb_behavior *behavior) {
    if (!behavior->at_limit) return;
    behavior->at_limit = 0;
    EACH_MEMBER(member, behavior) {
        tb_agent_state *state = tb_find_agent(bridge, *member);
        if (!state || state->ending != TB_GOES_ON || !tb_is_at_limit(state)) continue;
        /* The last action gets all of its ticks: the cut comes just before the next decision. */
        if (!state->paused && (state->due || is_turn_of(bridge, state)))
            tb_mark_ending(bridge, state, TB_TRUNCATED);
        else
            behavior->at_limit = 1;
    }
}

void tb_list_ending(tb_bridge *bridge, tb_behavior *behavior) {
    behavior->listed.size = 0;
    if (!behavior->may_end) return;
    behavior->may_end = 0;
    EACH_MEMBER(member, behavior) {
        const tb_agent_state *state = tb_find_agent(bridge, *member);
        if (state && state->ending != TB_GOES_ON) *TB_PUSH(tb_agent, behavior->listed) = *member;
    }
}

uint32_t tb_drop_removed(const tb_bridge *bridge, tb_buffer *list) {
    tb_agent *agents = TB_ITEMS(tb_agent, *list);
    uint32_t kept = 0;
    for (uint32_t i = 0, count = TB_COUNT(tb_agent, *list); i < count; i++)
        if (tb_find_agent(bridge, agents[i])) agents[kept++] = agents[i];
    list->size = kept * sizeof(tb_agent);
    return kept;
}

static void list_due(tb_bridge *bridge, tb_behavior *behavior, int starts_tick) {
    if (behavior->has_removed) tb_drop_removed(bridge, &behavior->members);
    behavior->has_removed = 0;
    if (behavior->may_be_uneven && bridge->session.mode == TB_MODE_OFFLINE)
        tb_spread_decisions(bridge, behavior);
    behavior->due.size = 0;
    if (!behavior->members.size) return;
    tb_buffer_reserve(&behavior->due, behavior->members.size);
    tb_agent *due = TB_ITEMS(tb_agent, behavior->due);
    size_t count = 0;
    EACH_MEMBER(member, behavior) {
        tb_agent_state *state = TB_ITEMS(tb_agent_state, bridge->agents) + (uint32_t)*member;
        if (starts_tick && !state->paused && is_turn_of(bridge, state)) state->due = 1;
        if (tb_decides_now(state)) due[count++] = *member;
    }
    behavior->due.size = count * sizeof(tb_agent);
}

int tb_count_rows(tb_bridge *bridge, int starts_tick) {
    int any = 0;
    for (uint32_t i = 0; i < bridge->behavior_count; i++) {
        tb_behavior *behavior = bridge->behaviors[i];
        list_due(bridge, behavior, starts_tick);
        behavior->rows = 0;
        behavior->ended_rows = tb_choose_ended(bridge, behavior);
        any |= behavior->due.size || behavior->ended_rows;
    }
    return any;
}

void tb_count_decision(tb_agent_state *state) {
    state->decisions++;
    if (tb_is_at_limit(state)) state->behavior->at_limit = 1;
}
