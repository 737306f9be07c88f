/* One round trip: the ring, the wait and the answer. */
#include <stdio.h>
#include <string.h>

#include "bridge.h"

void tb_ring(tb_bridge *bridge) {
    static const uint8_t wake = 0xc0; /* msgpack's nil */
    tb_session *session = &bridge->session;
    for (uint32_t i = 0; i < session->mapped_behaviors; i++) {
        tb_behavior *behavior = bridge->behaviors[i];
        if (behavior->ended_rows) tb_write_ended(bridge, behavior);
        behavior->tables.counts[0] = behavior->rows;
        behavior->tables.counts[1] = behavior->ended_rows;
        for (uint32_t s = 0; session->profiling && s < behavior->sensor_count; s++)
            behavior->tables.sensor_ns[s] = behavior->sensors[s].spent_ns;
    }
    tb_tell_parameter_names(bridge);
    tb_publish_stats(bridge);
    session->header->totals = session->totals;
    session->header->epoch = session->epoch;
    atomic_store_explicit(&session->header->engine_core, tb_core_number(), memory_order_relaxed);
    session->awaits_answer = 1;
    session->idle_ticks = 0;
    if (session->mode == TB_MODE_REALTIME) session->asked_ns = tb_now_ns();
    if (tb_publish(&session->header->ring, ++session->rings, &session->header->hub_sleeping))
        tb_link_send(&bridge->link, &wake, 1);
    for (uint32_t i = 0; i < session->mapped_behaviors; i++)
        tb_keep_sent_frames(bridge, bridge->behaviors[i]);
}

static int has_unread(const tb_session *session) {
    return atomic_load(&session->header->hub_messages) > session->messages_read;
}

/* The answer first: the messages that precede it are then in the count. */
int tb_is_answered(const tb_session *session) {
    return session->awaits_answer && atomic_load(&session->header->answer) == session->rings &&
           !has_unread(session) && !session->call_pending;
}

static int has_news(void *context) {
    const tb_session *session = context;
    return atomic_load(&session->header->answer) == session->rings || has_unread(session);
}

static int must_wait(const tb_session *session) {
    if (session->call_pending) return 0;
    return session->awaits_segment || (session->awaits_answer && !tb_is_answered(session));
}

static void sleep_on_socket(tb_bridge *bridge, uint64_t timeout_ns) {
    tb_session *session = &bridge->session;
    if (session->awaits_answer) tb_announce_sleep(&session->header->engine_sleeping);
    if (!tb_is_answered(session)) tb_link_wait(&bridge->link, timeout_ns);
    if (session->awaits_answer) atomic_store(&session->header->engine_sleeping, 0);
}

void tb_await_hub(tb_bridge *bridge, uint64_t timeout_ns) {
    tb_session *session = &bridge->session;
    uint64_t start = tb_now_ns(), waited = 0;
    if (session->spins && session->awaits_answer && !bridge->link.outbox.size)
        tb_spin(&session->spinner, has_news, session);
    /* A message may lie in the inbox already, where sleeping on the socket would not see it. */
    if (must_wait(session) && bridge->link.parsed < bridge->link.inbox.size) tb_poll_hub(bridge);
    while (must_wait(session) && waited < timeout_ns) {
        sleep_on_socket(bridge, timeout_ns - waited);
        tb_poll_hub(bridge);
        waited = tb_now_ns() - start;
    }
    waited = tb_now_ns() - start;
    bridge->tick_wait_ns += waited;
    bridge->frame_wait_ns += waited;
    session->totals.wait_ns += waited;
    if (bridge->frame_wait_ns > session->totals.longest_wait_ns)
        session->totals.longest_wait_ns = bridge->frame_wait_ns;
}

static int are_usable(tb_bridge *bridge, const tb_behavior *behavior, tb_agent agent,
                      const float *continuous, const int32_t *discrete) {
    char what[96];
    size_t index = tb_first_non_finite(continuous, behavior->continuous_count);
    uint32_t branch = 0;
    while (branch < behavior->branch_count &&
           (uint32_t)discrete[branch] < behavior->branches[branch])
        branch++;
    if (index < behavior->continuous_count)
        snprintf(what, sizeof what, "its continuous action is %s at index %u",
                 tb_non_finite_name(continuous[index]), (unsigned)index);
    else if (branch < behavior->branch_count)
        snprintf(what, sizeof what, "its action is %d in branch %u, which has %u choices",
                 discrete[branch], branch, behavior->branches[branch]);
    else
        return 1;
    tb_agent_fault(bridge, agent, what);
    return 0;
}

/* Actions are copied out before they are checked, since the hub could still write to them. */
static void take_actions(tb_bridge *bridge, tb_behavior *behavior) {
    size_t rows = TB_COUNT(tb_sent_row, behavior->sent), out = 0;
    size_t width = behavior->continuous_count, branches = behavior->branch_count;
    if (!rows) return;
    tb_buffer_reserve(&behavior->continuous, rows * width * sizeof(float));
    tb_buffer_reserve(&behavior->discrete, rows * branches * sizeof(int32_t));
    float *continuous = memcpy(behavior->continuous.data, behavior->tables.continuous,
                               rows * width * sizeof(float));
    int32_t *discrete = memcpy(behavior->discrete.data, behavior->tables.discrete,
                               rows * branches * sizeof(int32_t));
    int suspect = branches || tb_first_non_finite(continuous, rows * width) < rows * width;
    for (size_t row = 0; row < rows; row++) {
        tb_sent_row sent = TB_ITEMS(tb_sent_row, behavior->sent)[row];
        tb_agent_state *state = tb_find_agent(bridge, sent.agent);
        if (!state || state->episode != sent.episode || state->ending != TB_GOES_ON) continue;
        if (behavior->tables.heuristic[row] ||
            (suspect && !are_usable(bridge, behavior, sent.agent, continuous + row * width,
                                    discrete + row * branches))) {
            tb_leave_unaided(state, sent.agent);
            continue;
        }
        if (out != row) {
            memcpy(continuous + out * width, continuous + row * width, width * sizeof(float));
            memcpy(discrete + out * branches, discrete + row * branches,
                   branches * sizeof(int32_t));
        }
        *TB_PUSH(tb_agent, behavior->acting) = sent.agent;
        out++;
    }
}

void tb_take_answer(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    session->awaits_answer = 0;
    for (uint32_t i = 0; i < session->mapped_behaviors; i++) {
        if (!session->reset_pending) take_actions(bridge, bridge->behaviors[i]);
        bridge->behaviors[i]->sent.size = 0;
    }
}
