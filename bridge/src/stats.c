/* Named numbers that a game reports to the hub, and the episodes that they belong to. */
#include <string.h>

#include "bridge.h"

/* As it lies in a `samples` message. */
typedef struct tb_sample {
    uint64_t episode; /* 0 if it has none */
    uint64_t stat;
    double value;
} tb_sample;

static tb_stat *find_stat(tb_bridge *bridge, const char *name) {
    int index = tb_intern_name(&bridge->stat_names, name, TB_MAX_STATS);
    if (index < 0) return NULL;
    if ((uint32_t)index < TB_COUNT(tb_stat, bridge->stats))
        return TB_ITEMS(tb_stat, bridge->stats) + index;
    return memset(TB_PUSH(tb_stat, bridge->stats), 0, sizeof(tb_stat));
}

static void refuse(tb_bridge *bridge, const char *name, const char *reason) {
    if (bridge->session.refused_stat) return;
    bridge->session.refused_stat = 1;
    tb_error(bridge, tb_buffer_print(tb_new_text(bridge), "stat '%.255s' %s", name, reason));
}

static uint64_t episode_of(const tb_agent_state *state) {
    return !state ? 0 : state->ended_episode ? state->ended_episode : state->episode;
}

void tb_report_stat(tb_bridge *bridge, const char *name, double value) {
    /* With one slot, the engine has never had two agents at a time. */
    const tb_agent_state *only = TB_ITEMS(tb_agent_state, bridge->agents);
    int is_alone = TB_COUNT(tb_agent_state, bridge->agents) == 1;
    tb_report_agent_stat(bridge, is_alone ? (uint64_t)only->generation << 32 : 0, name, value);
}

void tb_report_agent_stat(tb_bridge *bridge, tb_agent agent, const char *name, double value) {
    if (bridge->session.mode == TB_MODE_OFFLINE) return;
    if (!tb_is_finite(value)) {
        refuse(bridge, name, "got a NaN or an infinity. Look for a division by zero.");
        return;
    }
    tb_stat *stat = find_stat(bridge, name);
    if (!stat) {
        refuse(bridge, name, "is refused: use at most 256 names, of 1 to 255 bytes each.");
        return;
    }
    if (stat->count == 0 || value < stat->least) stat->least = value;
    if (stat->count == 0 || value > stat->greatest) stat->greatest = value;
    stat->count++;
    stat->total += value;
    stat->last = value;
    if (bridge->session.ties_stats)
        *TB_PUSH(tb_sample, bridge->samples) =
            (tb_sample){episode_of(tb_find_agent(bridge, agent)),
                        (uint64_t)(stat - TB_ITEMS(tb_stat, bridge->stats)), value};
}

void tb_finish_beginning(tb_bridge *bridge) {
    for (uint32_t row = 0; row < bridge->task.count; row++) {
        tb_agent_state *state = tb_find_agent(bridge, bridge->task.agents[row]);
        if (state) state->ended_episode = 0;
    }
}

void tb_forget_stats(tb_bridge *bridge) {
    bridge->stats.size = bridge->stat_names.size = 0;
    bridge->samples.size = 0;
}

void tb_publish_stats(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    uint32_t count = TB_COUNT(tb_stat, bridge->stats);
    for (; session->totals.stat_count < count; session->totals.stat_count++) {
        const char *name = TB_ITEMS(tb_name, bridge->stat_names)[session->totals.stat_count];
        tb_pack_text_field(tb_begin_message(bridge, "stat", 1), "name", name);
        tb_send_message(bridge);
    }
    if (count) memcpy(session->shared_stats, bridge->stats.data, bridge->stats.size);
    if (!bridge->samples.size) return;
    tb_send_records(bridge, "samples", bridge->samples.data, TB_COUNT(tb_sample, bridge->samples),
                    sizeof(tb_sample));
    bridge->samples.size = 0;
}
