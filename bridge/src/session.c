/* Finding a hub, and the control messages of one connection. */
#include <string.h>

#include "bridge.h"

#define REDIAL_NS (250 * TB_MS)
#define HANDSHAKE_NS (10000 * TB_MS)
#define MOST_RECORDS 65536 /* in one message */

tb_buffer *tb_begin_message(tb_bridge *bridge, const char *type, uint32_t field_count) {
    bridge->message.size = 0;
    tb_pack_map(&bridge->message, 1 + field_count);
    tb_pack_text_field(&bridge->message, "type", type);
    return &bridge->message;
}

void tb_send_message(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    tb_link_send(&bridge->link, bridge->message.data, bridge->message.size);
    if (session->mode == TB_MODE_OFFLINE) return;
    session->messages_sent++;
    if (bridge->launched && !bridge->tick_opened_ns) {
        tb_buffer_append(&bridge->early_messages, &bridge->message.size, sizeof(size_t));
        tb_buffer_append(&bridge->early_messages, bridge->message.data, bridge->message.size);
    }
    if (session->header) atomic_store(&session->header->engine_messages, session->messages_sent);
}

void tb_send_records(tb_bridge *bridge, const char *type, const uint8_t *records, uint32_t count,
                     uint32_t record_size) {
    for (uint32_t sent = 0, part; sent < count; sent += part) {
        part = count - sent < MOST_RECORDS ? count - sent : MOST_RECORDS;
        tb_buffer *out = tb_begin_message(bridge, type, 1);
        tb_pack_string(out, "data");
        tb_pack_bytes(out, records + (size_t)sent * record_size, part * record_size);
        tb_send_message(bridge);
    }
}

static void forget_session(tb_bridge *bridge) {
    tb_link_close(&bridge->link);
    if (bridge->session.header) tb_unmap(bridge->session.header, bridge->session.segment_size);
    bridge->session = (tb_session){0};
    bridge->events.size = 0;
    tb_forget_stats(bridge);
    for (uint32_t i = 0; i < bridge->behavior_count; i++) {
        tb_behavior *behavior = bridge->behaviors[i];
        /* They are still owed an action, which the game now chooses. */
        for (uint32_t row = 0; row < TB_COUNT(tb_sent_row, behavior->sent); row++) {
            tb_sent_row sent = TB_ITEMS(tb_sent_row, behavior->sent)[row];
            tb_agent_state *state = tb_find_agent(bridge, sent.agent);
            if (state && state->episode == sent.episode && !state->needs_hub)
                tb_leave_to_game(state, sent.agent);
        }
        behavior->sent.size = 0;
        behavior->tables = (tb_tables){0};
    }
}

void tb_disconnect(tb_bridge *bridge) {
    forget_session(bridge);
    bridge->parameters.size = 0;
    tb_abandon_episodes(bridge, 0);
    if (bridge->launched && bridge->seeks_hub) {
        bridge->seeks_hub = 0;
        bridge->quit_pending = 1;
    }
}

/* Leaves a hub that it is no use to dial again. */
static void give_up(tb_bridge *bridge, const char *reason) {
    tb_error(bridge, reason);
    memcpy(bridge->refused_token, bridge->token, sizeof bridge->token);
    tb_disconnect(bridge);
}

int tb_read_environment(tb_bridge *bridge) {
    int asked = tb_environment("TICKBRIDGE_CHANNEL", bridge->channel, sizeof bridge->channel);
    bridge->launched = asked && tb_environment("TICKBRIDGE_LAUNCHED", bridge->launch_ticket,
                                               sizeof bridge->launch_ticket);
    return asked;
}

static void dial(tb_bridge *bridge) {
    uint64_t now = tb_now_ns();
    if (bridge->dialled_ns && now - bridge->dialled_ns < REDIAL_NS) return;
    bridge->dialled_ns = now;
    uint8_t file[TB_PATH_SIZE];
    char endpoint[256];
    tb_reader fields = {file, file + tb_read_channel_file(bridge->channel, file, sizeof file)};
    if (tb_text_field(fields, "endpoint", endpoint, sizeof endpoint) &&
        tb_text_field(fields, "token", bridge->token, sizeof bridge->token) &&
        strcmp(bridge->token, bridge->refused_token) != 0)
        tb_link_open(&bridge->link, endpoint);
}

static void say_hello(tb_bridge *bridge) {
    tb_buffer *out = tb_begin_message(bridge, "hello", bridge->launched ? 5 : 4);
    tb_pack_unsigned_field(out, "protocol", TB_PROTOCOL_VERSION);
    tb_pack_text_field(out, "token", bridge->token);
    tb_pack_text_field(out, "engine", bridge->engine);
    tb_pack_unsigned_field(out, "pid", tb_process_id());
    if (bridge->launched) tb_pack_text_field(out, "launched", bridge->launch_ticket);
    tb_link_send(&bridge->link, out->data, out->size);
    bridge->session.said_hello = 1;
}

static int take_parameters(tb_bridge *bridge, tb_reader message) {
    tb_value map;
    tb_reader items;
    if (!tb_field(message, "parameters", TB_MAP, &map, &items)) return 0;
    const uint8_t *start = items.at;
    for (uint64_t i = 0; i < 2ull * map.size; i++) tb_skip(&items);
    bridge->parameters.size = 0;
    tb_pack_map(&bridge->parameters, map.size);
    tb_buffer_append(&bridge->parameters, start, (size_t)(items.at - start));
    return 1;
}

static int is_true(tb_reader message, const char *key) {
    tb_value value;
    return tb_field(message, key, TB_BOOL, &value, NULL) && value.integer;
}

static int take_welcome(tb_bridge *bridge, tb_reader message) {
    tb_session *session = &bridge->session;
    tb_value mode;
    if (!tb_field(message, "mode", TB_TEXT, &mode, NULL) ||
        !tb_unsigned_field(message, "slot_stride", &session->slot_stride) ||
        !tb_unsigned_field(message, "slot_offset", &session->slot_offset) ||
        !tb_unsigned_field(message, "first_generation", &session->first_generation) ||
        !tb_unsigned_field(message, "epoch", &session->epoch) ||
        session->slot_stride > TB_MAX_ENGINES || session->slot_offset >= session->slot_stride ||
        !take_parameters(bridge, message))
        return 0;
    session->mode = tb_text_is(&mode, "lockstep") ? TB_MODE_LOCKSTEP : TB_MODE_REALTIME;
    session->spins = is_true(message, "spin") && session->mode == TB_MODE_LOCKSTEP;
    session->profiling = is_true(message, "profile");
    session->ties_stats = is_true(message, "episode_stats");
    bridge->has_seed = tb_unsigned_field(message, "seed", &bridge->seed);
    if (bridge->has_seed) tb_seed_policies(bridge);
    bridge->tick_opened_ns = 0;
    tb_abandon_episodes(bridge, 0);
    return 1;
}

static int take_reset(tb_bridge *bridge, tb_reader message) {
    tb_session *session = &bridge->session;
    session->reset_pending = 1;
    if (tb_unsigned_field(message, "seed", &bridge->seed))
        bridge->has_seed = session->reset_has_seed = 1;
    return tb_unsigned_field(message, "epoch", &session->epoch);
}

static void take_refusal(tb_bridge *bridge, tb_reader message) {
    char reason[TB_PATH_SIZE] = "";
    tb_text_field(message, "reason", reason, sizeof reason);
    tb_disconnect(bridge);
    give_up(bridge,
            tb_buffer_print(tb_new_text(bridge), "The hub turned this game away. %s", reason));
}

/* Returns 0 if the message breaks the protocol. Types that a later hub may add are passed over. */
static int take_message(tb_bridge *bridge, tb_reader message) {
    tb_session *session = &bridge->session;
    tb_reader whole = message;
    tb_value type;
    if (message.end - message.at == 1 && *message.at == 0xc0) return 1; /* only a wake */
    if (!tb_skip(&whole) || !tb_field(message, "type", TB_TEXT, &type, NULL)) return 0;
    if (tb_text_is(&type, "refused")) {
        take_refusal(bridge, message);
        return 1;
    }
    if (session->mode == TB_MODE_OFFLINE)
        return tb_text_is(&type, "welcome") && take_welcome(bridge, message);
    session->messages_read++;
    if (tb_text_is(&type, "segment")) return tb_map_segment(bridge, message);
    if (tb_text_is(&type, "reset")) return take_reset(bridge, message);
    if (tb_text_is(&type, "parameters")) return take_parameters(bridge, message);
    if (tb_text_is(&type, "goodbye")) {
        /* Or the last actions of a run would be played or not, as the two happened to arrive. */
        session->goodbye_pending = session->mode == TB_MODE_LOCKSTEP && session->awaits_answer &&
                                   atomic_load(&session->header->answer) == session->rings;
        if (!session->goodbye_pending) tb_disconnect(bridge);
    } else if (tb_text_is(&type, "call")) {
        session->call = message;
        session->call_pending = 1;
    }
    return 1;
}

void tb_poll_hub(tb_bridge *bridge) {
    tb_link *link = &bridge->link;
    if (!bridge->seeks_hub) return;
    if (link->state == TB_LINK_CLOSED) dial(bridge);
    if (link->state == TB_LINK_CLOSED) return;
    tb_link_flush(link);
    tb_reader message;
    while (!bridge->session.call_pending && tb_link_receive(link, &message))
        if (!take_message(bridge, message))
            give_up(bridge, "The hub sent a message, or a segment, that this game cannot use. Both "
                            "must run as one user on one machine, outside any sandbox.");
    if (link->state == TB_LINK_OPEN) {
        if (!bridge->session.said_hello) say_hello(bridge);
    } else if (link->state == TB_LINK_CLOSED || tb_now_ns() - bridge->dialled_ns > HANDSHAKE_NS) {
        tb_disconnect(bridge);
    }
}

/* The new welcome equals the first, and taking it again would restart what that one began. */
static int await_welcome(tb_bridge *bridge) {
    tb_link *link = &bridge->link;
    tb_reader message;
    tb_value type;
    while (link->state != TB_LINK_CLOSED && !tb_link_receive(link, &message)) {
        if (link->state == TB_LINK_OPEN && !bridge->session.said_hello) say_hello(bridge);
        tb_link_flush(link);
        tb_link_wait(link, 50 * TB_MS);
    }
    return link->state == TB_LINK_OPEN && tb_field(message, "type", TB_TEXT, &type, NULL) &&
           tb_text_is(&type, "welcome");
}

/* Leaves only what the welcome said, and opens the tick's exchange again. */
static void begin_session_anew(tb_bridge *bridge) {
    tb_session old = bridge->session;
    forget_session(bridge);
    bridge->session = (tb_session){.mode = old.mode,
                                   .spins = old.spins,
                                   .profiling = old.profiling,
                                   .ties_stats = old.ties_stats,
                                   .slot_stride = old.slot_stride,
                                   .slot_offset = old.slot_offset,
                                   .first_generation = old.first_generation,
                                   .epoch = old.epoch};
    bridge->early_messages.size = 0;
    tb_plan_again(bridge);
}

void tb_reconnect(tb_bridge *bridge) {
    if (bridge->tick_opened_ns) begin_session_anew(bridge);
    tb_link_close(&bridge->link);
    bridge->session.said_hello = 0;
    bridge->dialled_ns = 0;
    if (tb_read_environment(bridge)) dial(bridge);
    if (!await_welcome(bridge)) {
        tb_disconnect(bridge);
        return;
    }
    const tb_buffer *messages = &bridge->early_messages;
    for (size_t at = 0, size; at < messages->size; at += sizeof size + size) {
        memcpy(&size, messages->data + at, sizeof size);
        tb_link_send(&bridge->link, messages->data + at + sizeof size, size);
    }
}
