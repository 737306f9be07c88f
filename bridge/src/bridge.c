/* A bridge's start and end. */
#include <stdio.h>
#include <stdlib.h>

#include "bridge.h"

/* How long a game that starts by itself waits for a hub that is there but busy. */
#define GREETING_NS (500 * TB_MS)
#define FAREWELL_NS (500 * TB_MS)

tb_config tb_default_config(void) {
    return (tb_config){.engine = "C", .connect = 1, .budget_us = 1000, .fallback_ms = 250};
}

static void greet(tb_bridge *bridge) {
    uint64_t start = tb_now_ns();
    tb_poll_hub(bridge);
    while (bridge->link.state != TB_LINK_CLOSED && bridge->session.mode == TB_MODE_OFFLINE &&
           (bridge->launched || tb_now_ns() - start < GREETING_NS)) {
        tb_link_wait(&bridge->link, 50 * TB_MS);
        tb_poll_hub(bridge);
    }
    if (bridge->launched && bridge->session.mode == TB_MODE_OFFLINE) tb_disconnect(bridge);
}

tb_bridge *tb_create(const tb_config *config) {
    tb_bridge *bridge = tb_allocate(sizeof *bridge);
    snprintf(bridge->engine, sizeof bridge->engine, "%s", config->engine ? config->engine : "C");
    int asked = tb_read_environment(bridge);
    if (!asked)
        snprintf(bridge->channel, sizeof bridge->channel, "%s",
                 config->channel && *config->channel ? config->channel : "default");
    bridge->seeks_hub = asked || config->connect;
    bridge->budget_ns = config->budget_us * 1000ull;
    bridge->fallback_ns = config->fallback_ms * TB_MS;
    greet(bridge);
    return bridge;
}

/* One more exchange, for the rows of the agents that went with the game. Nobody awaits it. */
static void send_last_rows(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    for (uint32_t slot = 0; slot < TB_COUNT(tb_agent_state, bridge->agents); slot++) {
        uint64_t generation = TB_ITEMS(tb_agent_state, bridge->agents)[slot].generation;
        tb_agent_withdraw(bridge, generation << 32 | slot);
    }
    tb_await_hub(bridge, FAREWELL_NS);
    if (tb_is_answered(session)) tb_take_answer(bridge);
    if (!session->header || session->awaits_answer || session->awaits_segment ||
        session->reset_pending)
        return;
    if (!tb_count_rows(bridge, 0)) return;
    if (!tb_ensure_room(bridge)) tb_await_hub(bridge, FAREWELL_NS);
    if (session->header && !session->awaits_segment) tb_ring(bridge);
}

static void say_goodbye(tb_bridge *bridge) {
    send_last_rows(bridge);
    if (bridge->session.mode == TB_MODE_OFFLINE) return;
    tb_begin_message(bridge, "goodbye", 0);
    tb_send_message(bridge);
    /* Reading matters too: closing a socket with unread bytes can discard what was sent. */
    uint64_t start = tb_now_ns();
    tb_reader ignored;
    do {
        if (bridge->link.outbox.size) tb_link_wait(&bridge->link, 10 * TB_MS);
        tb_link_flush(&bridge->link);
        while (tb_link_receive(&bridge->link, &ignored)) {
        }
    } while (bridge->link.outbox.size && tb_now_ns() - start < FAREWELL_NS);
}

void tb_destroy(tb_bridge *bridge) {
    if (!bridge) return;
    bridge->task = (tb_task){0};
    if (bridge->session.mode != TB_MODE_OFFLINE) say_goodbye(bridge);
    tb_disconnect(bridge);
    for (uint32_t i = 0; i < bridge->behavior_count; i++) tb_behavior_free(bridge->behaviors[i]);
    TB_EACH_SLOT(state, bridge) {
        tb_policy_release(state->policy);
        tb_buffer_free(&state->policy_state);
        tb_buffer_free(&state->observation);
        tb_buffer_free(&state->name);
        tb_buffer_free(&state->settings);
    }
    tb_buffer *buffers[] = {
        &bridge->link.inbox,   &bridge->link.outbox,  &bridge->message,         &bridge->agents,
        &bridge->free_slots,   &bridge->task_agents,  &bridge->task_tags,       &bridge->task_text,
        &bridge->reports,      &bridge->text,         &bridge->parameters,      &bridge->stats,
        &bridge->stat_names,   &bridge->last_error,   &bridge->parameter_names, &bridge->groups,
        &bridge->group_totals, &bridge->samples,      &bridge->events,          &bridge->batch_rows,
        &bridge->batch_states, &bridge->batch_failed, &bridge->early_messages};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) tb_buffer_free(buffers[i]);
    tb_commands_free(bridge->commands);
    free(bridge);
}

tb_mode tb_get_mode(const tb_bridge *bridge) {
    return bridge->session.mode;
}

int tb_is_launched(const tb_bridge *bridge) {
    return bridge->launched;
}

int tb_get_seed(const tb_bridge *bridge, uint64_t *seed) {
    if (bridge->has_seed) *seed = bridge->seed;
    return bridge->has_seed;
}
