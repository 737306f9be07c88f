/* Groups of agents that share rewards and end their episodes together.
 *
 * A reward only adds to the group's sum, and a member is paid the difference when its next row is
 * written. So neither costs more in a larger group. */
#include <string.h>

#include "bridge.h"

/* A group with no members may still earn for those that have left it. This many are kept. */
#define SPARE_GROUPS 4096

typedef struct tb_group {
    int32_t number;
    uint32_t members;
    uint64_t episode;
    uint64_t first_left_at; /* `bridge->episodes` when the first member left this episode */
    double earned;          /* in all its episodes */
    double earned_before;   /* this one */
    uint8_t ending;         /* a tb_ending that the game has asked for */
    uint8_t ends;           /* between tb_mark_groups and tb_restart_groups */
    uint8_t some_restart, some_play_on;
    uint8_t has_departed; /* the hub has, or will get, rows that left this episode */
    uint8_t changed;      /* since the hub was last told */
} tb_group;

/* As it lies in a `groups` message. */
typedef struct tb_group_total {
    uint64_t episode;
    double total;
    int32_t group;
    uint32_t ended;
} tb_group_total;

/* The groups are in the order of their numbers. */
static uint32_t position_of(const tb_bridge *bridge, int32_t number) {
    uint32_t low = 0, high = TB_COUNT(tb_group, bridge->groups);
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (TB_ITEMS(tb_group, bridge->groups)[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static tb_group *find(const tb_bridge *bridge, int32_t number) {
    uint32_t at = position_of(bridge, number);
    if (at == TB_COUNT(tb_group, bridge->groups)) return NULL;
    tb_group *group = TB_ITEMS(tb_group, bridge->groups) + at;
    return group->number == number ? group : NULL;
}

static void queue_total(tb_bridge *bridge, tb_group *group, int ended) {
    group->changed = 0;
    if (!group->has_departed) return;
    *TB_PUSH(tb_group_total, bridge->group_totals) = (tb_group_total){
        group->episode, group->earned - group->earned_before, group->number, (uint32_t)ended};
    bridge->groups_changed = 1;
}

static void drop_empty_groups(tb_bridge *bridge) {
    size_t kept = 0;
    TB_EACH(tb_group, group, bridge->groups) {
        if (group->members)
            TB_ITEMS(tb_group, bridge->groups)[kept++] = *group;
        else
            queue_total(bridge, group, 1);
    }
    bridge->groups.size = kept * sizeof(tb_group);
}

static tb_group *find_or_add(tb_bridge *bridge, int32_t number) {
    tb_group *group = find(bridge, number);
    if (group) return group;
    if (TB_COUNT(tb_group, bridge->groups) > 2 * bridge->alive_count + SPARE_GROUPS)
        drop_empty_groups(bridge);
    uint32_t at = position_of(bridge, number), after = TB_COUNT(tb_group, bridge->groups) - at;
    tb_buffer_extend(&bridge->groups, sizeof *group);
    group = TB_ITEMS(tb_group, bridge->groups) + at;
    memmove(group + 1, group, after * sizeof *group);
    *group = (tb_group){.number = number, .episode = ++bridge->episodes};
    return group;
}

/* A pooled agent that died has begun its next episode, but has no part in the group's. */
static int takes_part(const tb_agent_state *state) {
    return state->decisions || !state->paused;
}

void tb_pay_member(tb_bridge *bridge, tb_agent_state *state) {
    double earned = find(bridge, state->group)->earned;
    if (takes_part(state)) {
        state->reward += earned - state->group_seen;
        state->group_reward += earned - state->group_seen;
    }
    state->group_seen = earned;
}

void tb_agent_set_team(tb_bridge *bridge, tb_agent agent, int32_t team, int32_t number) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    state->team = team;
    if (state->group == number) return;
    bridge->groups_may_end = 1;
    if (state->group) {
        tb_pay_member(bridge, state);
        find(bridge, state->group)->members--;
    }
    state->group = number;
    if (!number) return;
    tb_group *group = find_or_add(bridge, number);
    group->members++;
    state->group_seen = group->earned;
}

static tb_group *find_named(tb_bridge *bridge, int32_t number) {
    if (!number && !bridge->warned_of_no_group) {
        bridge->warned_of_no_group = 1;
        tb_warn(bridge, "A reward or an end was given to group 0, which means no group, so nothing "
                        "came of it. Number the agents' groups from 1.");
    }
    return find(bridge, number);
}

void tb_add_group_reward(tb_bridge *bridge, int32_t number, double reward) {
    tb_group *group = find_named(bridge, number);
    if (!group) return;
    if (tb_is_finite(group->earned + reward)) {
        group->earned += reward;
        group->changed = 1;
        bridge->groups_changed |= group->has_departed;
        return;
    }
    TB_EACH_SLOT(state, bridge) {
        if (!state->alive || state->group != number) continue;
        uint64_t slot = (uint64_t)(state - TB_ITEMS(tb_agent_state, bridge->agents));
        tb_agent_fault(bridge, (uint64_t)state->generation << 32 | slot,
                       "its group's reward is a NaN or an infinity");
        return;
    }
}

static void mark(tb_bridge *bridge, int32_t number, tb_ending ending) {
    tb_group *group = find_named(bridge, number);
    if (!group) return;
    if (ending > group->ending) group->ending = (uint8_t)ending;
    bridge->groups_may_end = 1;
}

void tb_end_group_episode(tb_bridge *bridge, int32_t group) {
    mark(bridge, group, TB_TERMINATED);
}

void tb_truncate_group_episode(tb_bridge *bridge, int32_t group) {
    mark(bridge, group, TB_TRUNCATED);
}

int tb_is_group_truncated(tb_bridge *bridge, int32_t number) {
    const tb_group *group = number ? find(bridge, number) : NULL;
    return group && group->ending == TB_TRUNCATED;
}

void tb_mark_groups(tb_bridge *bridge) {
    if (!bridge->groups_may_end) return;
    TB_EACH_SLOT(state, bridge) {
        if (!state->alive || !state->group || !takes_part(state)) continue;
        tb_group *group = find(bridge, state->group);
        if (group->ending) tb_mark_ending(bridge, state, (tb_ending)group->ending);
        /* Were newcomers to count, members that end in turn would keep the episode open for ever.
         */
        int is_over = state->ending != TB_GOES_ON ||
                      (group->has_departed && state->episode > group->first_left_at);
        group->some_restart |= is_over && !state->paused;
        group->some_play_on |= !is_over && state->decisions;
    }
    TB_EACH(tb_group, group, bridge->groups) {
        group->ends = group->ending || (group->some_restart && !group->some_play_on);
        group->ending = group->some_restart = group->some_play_on = 0;
        bridge->groups_end |= group->ends;
    }
    bridge->groups_may_end = 0;
}

void tb_restart_groups(tb_bridge *bridge) {
    if (!bridge->groups_end) return;
    bridge->groups_end = 0;
    TB_EACH(tb_group, group, bridge->groups) {
        if (!group->ends) continue;
        queue_total(bridge, group, 1);
        group->episode = ++bridge->episodes;
        group->earned_before = group->earned;
        group->ends = group->has_departed = 0;
    }
}

void tb_abandon_groups(tb_bridge *bridge, int begin_anew) {
    TB_EACH(tb_group, group, bridge->groups) {
        *group = (tb_group){.number = group->number,
                            .members = group->members,
                            .episode = ++bridge->episodes,
                            .ending = begin_anew ? TB_GOES_ON : group->ending};
    }
    bridge->group_totals.size = 0;
}

void tb_note_departure(tb_bridge *bridge, tb_ended_row *row) {
    tb_group *group = find(bridge, row->group);
    row->group_return = group->earned - group->earned_before;
    if (group->ends) return;
    row->group_episode = group->episode;
    if (!group->has_departed) group->first_left_at = bridge->episodes;
    group->has_departed = 1;
}

int tb_is_owed(tb_bridge *bridge, const tb_ended_row *row) {
    if (!row->group_episode) return 0;
    tb_group *group = find(bridge, row->group);
    if (group && group->episode == row->group_episode) {
        /* The row may have waited while the group earned more. */
        group->changed |= group->earned - group->earned_before != row->group_return;
        bridge->groups_changed |= group->changed;
        return 1;
    }
    TB_EACH(tb_group_total, total, bridge->group_totals) {
        if (total->episode == row->group_episode) return 1;
    }
    return 0;
}

void tb_tell_group_totals(tb_bridge *bridge) {
    TB_EACH(tb_group, group, bridge->groups) {
        if (group->changed) queue_total(bridge, group, 0);
    }
    tb_send_records(bridge, "groups", bridge->group_totals.data,
                    TB_COUNT(tb_group_total, bridge->group_totals), sizeof(tb_group_total));
    bridge->group_totals.size = 0;
    bridge->groups_changed = 0;
}
