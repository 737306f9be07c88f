/* Events, such as script errors, on their way to the hub. One may strike every agent in every tick,
 * so an exchange sends each once, and then how often it came again. */
#include <string.h>

#include "bridge.h"

/* Past this many different events in one exchange, repeats are sent one by one. */
#define MOST_REMEMBERED 256
#define PACKED_FIELDS 5

/* Followed in `bridge->events` by the packed fields, and so not aligned. */
typedef struct tb_event_head {
    uint32_t size, repeats;
} tb_event_head;

static void send_event(tb_bridge *bridge, const uint8_t *fields, uint32_t size, uint32_t count) {
    tb_buffer *out = tb_begin_message(bridge, "event", PACKED_FIELDS + 2);
    tb_buffer_append(out, fields, size);
    tb_pack_unsigned_field(out, "count", count);
    tb_pack_unsigned_field(out, "tick", bridge->session.totals.ticks);
    tb_send_message(bridge);
}

static void pack_fields(tb_buffer *out, const tb_event *event, int in_callback) {
    uint32_t dimensions = event->dimensions == 2 || event->dimensions == 3 ? event->dimensions : 0;
    tb_pack_report_field(out, "kind", event->kind);
    tb_pack_report_field(out, "text", event->text);
    tb_pack_report_field(out, "source", event->source);
    tb_pack_string(out, "position");
    tb_pack_list(out, dimensions);
    for (uint32_t axis = 0; axis < dimensions; axis++) tb_pack_float(out, event->position[axis]);
    tb_pack_string(out, "in_callback");
    tb_pack_bool(out, in_callback);
}

void tb_report_event(tb_bridge *bridge, const tb_event *event) {
    if (bridge->session.mode == TB_MODE_OFFLINE) return;
    tb_buffer *fields = tb_new_text(bridge), *events = &bridge->events;
    pack_fields(fields, event, event->in_callback || tb_is_task_for_agents(&bridge->task));
    tb_event_head head;
    uint32_t different = 0;
    for (size_t at = 0; at < events->size; at += sizeof head + head.size, different++) {
        memcpy(&head, events->data + at, sizeof head);
        if (head.size != fields->size ||
            memcmp(events->data + at + sizeof head, fields->data, head.size) != 0)
            continue;
        head.repeats += head.repeats < UINT32_MAX;
        memcpy(events->data + at, &head, sizeof head);
        return;
    }
    head = (tb_event_head){(uint32_t)fields->size, 0};
    if (different < MOST_REMEMBERED) {
        tb_buffer_append(events, &head, sizeof head);
        tb_buffer_append(events, fields->data, fields->size);
    }
    send_event(bridge, fields->data, head.size, 1);
}

void tb_tell_repeated_events(tb_bridge *bridge) {
    tb_buffer *events = &bridge->events;
    tb_event_head head;
    for (size_t at = 0; at < events->size; at += sizeof head + head.size) {
        memcpy(&head, events->data + at, sizeof head);
        if (head.repeats)
            send_event(bridge, events->data + at + sizeof head, head.size, head.repeats);
    }
    events->size = 0;
}
