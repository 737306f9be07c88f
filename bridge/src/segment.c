/* Asks the hub for a segment, and checks the one that it made before anything is written there. */
#include "bridge.h"

/* Ended rows are few, so beyond this many bytes they get room only when they need it. */
#define SPARE_ENDED_BYTES (1u << 20)

static uint32_t grown(uint32_t capacity, uint32_t needed) {
    if (needed <= capacity) return capacity;
    return needed > 2 * capacity ? needed : 2 * capacity;
}

static void ask_for_room(tb_buffer *out, tb_behavior *behavior) {
    uint32_t agents = TB_COUNT(tb_agent, behavior->members);
    uint32_t spare = (uint32_t)(SPARE_ENDED_BYTES / (behavior->observation_bytes + 1));
    if (spare > agents) spare = agents;
    behavior->asked_rows = grown(behavior->tables.capacity, agents);
    behavior->asked_ended_rows = grown(behavior->tables.ended_capacity,
                                       behavior->ended_rows > spare ? behavior->ended_rows : spare);
    tb_pack_map(out, 6);
    tb_pack_string(out, "spec");
    tb_buffer_append(out, behavior->packed_spec.data, behavior->packed_spec.size);
    tb_pack_unsigned_field(out, "rows", behavior->asked_rows);
    tb_pack_unsigned_field(out, "ended_rows", behavior->asked_ended_rows);
    tb_pack_report_field(out, "model", (const char *)behavior->model.data);
    tb_pack_string(out, "settings");
    tb_pack_bytes(out, behavior->settings.data, (uint32_t)behavior->settings.size);
    behavior->has_untold_settings = 0;
    tb_pack_string(out, "labels");
    tb_pack_list(out, behavior->sensor_count);
    for (uint32_t i = 0; i < behavior->sensor_count; i++) {
        const tb_buffer *labels = &behavior->sensors[i].labels;
        if (!labels->size) tb_pack_list(out, 0);
        tb_buffer_append(out, labels->data, labels->size);
    }
}

int tb_ensure_room(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    int fits = session->header && session->mapped_behaviors == bridge->behavior_count;
    for (uint32_t i = 0; i < bridge->behavior_count; i++) {
        const tb_behavior *behavior = bridge->behaviors[i];
        fits &= TB_COUNT(tb_agent, behavior->due) <= behavior->tables.capacity &&
                behavior->ended_rows <= behavior->tables.ended_capacity &&
                !behavior->has_untold_settings;
    }
    if (fits) return 1;
    tb_buffer *out = tb_begin_message(bridge, "layout", 1);
    tb_pack_string(out, "tables");
    tb_pack_list(out, bridge->behavior_count);
    for (uint32_t i = 0; i < bridge->behavior_count; i++) ask_for_room(out, bridge->behaviors[i]);
    tb_send_message(bridge);
    session->asked_behaviors = bridge->behavior_count;
    session->awaits_segment = 1;
    session->asked_ns = tb_now_ns();
    return 0;
}

typedef struct tb_layout {
    uint8_t *base;
    uint64_t size;
    tb_reader offsets; /* the map in which the columns are looked up */
    int valid;
} tb_layout;

static void *place(tb_layout *layout, uint64_t offset, uint64_t bytes) {
    if (offset % 64 == 0 && offset >= sizeof(tb_header) && offset <= layout->size &&
        bytes <= layout->size - offset)
        return layout->base + offset;
    layout->valid = 0;
    return NULL;
}

static void *column(tb_layout *layout, const char *name, uint64_t bytes) {
    uint64_t offset = 0;
    tb_unsigned_field(layout->offsets, name, &offset);
    return place(layout, offset, bytes);
}

static void place_sensors(tb_layout *layout, tb_behavior *behavior, int ended) {
    tb_value list, offset;
    tb_reader items;
    if (!tb_field(layout->offsets, ended ? "ended_obs" : "obs", TB_LIST, &list, &items) ||
        list.size != behavior->sensor_count) {
        layout->valid = 0;
        return;
    }
    uint64_t rows = ended ? behavior->asked_ended_rows : behavior->asked_rows;
    for (uint32_t i = 0; i < behavior->sensor_count; i++) {
        tb_sensor *sensor = &behavior->sensors[i];
        if (!tb_read(&items, &offset) || offset.type != TB_INT) offset.integer = 0;
        *(ended ? &sensor->ended_column : &sensor->column) =
            place(layout, (uint64_t)offset.integer, rows * sensor->bytes);
    }
}

static void place_tables(tb_layout *layout, tb_behavior *behavior) {
    uint64_t rows = behavior->asked_rows, ended = behavior->asked_ended_rows;
    tb_tables *tables = &behavior->tables;
    tables->capacity = behavior->asked_rows;
    tables->ended_capacity = behavior->asked_ended_rows;
    tables->counts = column(layout, "counts", 8);
    tables->sensor_ns = column(layout, "sensor_ns", 8ull * behavior->sensor_count);
    tables->agent_id = column(layout, "agent_id", rows * 8);
    tables->reward = column(layout, "reward", rows * 4);
    tables->first = column(layout, "first", rows);
    tables->mask = column(layout, "action_mask", rows * behavior->mask_size);
    tables->continuous = column(layout, "continuous", rows * 4 * behavior->continuous_count);
    tables->discrete = column(layout, "discrete", rows * 4 * behavior->branch_count);
    tables->heuristic = column(layout, "heuristic", rows);
    tables->decider = column(layout, "decider", rows);
    tables->team = column(layout, "team", rows * 4);
    tables->group = column(layout, "group", rows * 4);
    tables->group_reward = column(layout, "group_reward", rows * 4);
    tables->place = column(layout, "place", rows * 12);
    tables->ended_agent_id = column(layout, "ended_agent_id", ended * 8);
    tables->ended_reward = column(layout, "ended_reward", ended * 4);
    tables->ended_truncated = column(layout, "ended_truncated", ended);
    tables->ended_gone = column(layout, "ended_gone", ended);
    tables->ended_return = column(layout, "ended_episode_return", ended * 8);
    tables->ended_length = column(layout, "ended_length", ended * 4);
    tables->ended_episode = column(layout, "ended_episode", ended * 8);
    tables->ended_team = column(layout, "ended_team", ended * 4);
    tables->ended_group = column(layout, "ended_group", ended * 4);
    tables->ended_group_reward = column(layout, "ended_group_reward", ended * 4);
    tables->ended_group_episode = column(layout, "ended_group_episode", ended * 8);
    tables->ended_group_return = column(layout, "ended_group_return", ended * 8);
    tables->ended_place = column(layout, "ended_place", ended * 12);
    place_sensors(layout, behavior, 0);
    place_sensors(layout, behavior, 1);
}

int tb_map_segment(tb_bridge *bridge, tb_reader message) {
    tb_session *session = &bridge->session;
    tb_layout layout = {.offsets = message, .valid = 1};
    char name[TB_PATH_SIZE];
    tb_value list;
    tb_reader tables;
    if (!session->awaits_segment || !tb_text_field(message, "name", name, sizeof name) ||
        !tb_unsigned_field(message, "size", &layout.size) || layout.size < sizeof(tb_header) ||
        layout.size != (size_t)layout.size ||
        !tb_field(message, "tables", TB_LIST, &list, &tables) ||
        list.size != session->asked_behaviors)
        return 0;
    tb_header *header = tb_map(name, (size_t)layout.size);
    if (!header) return 0;
    if (header->magic != TB_SEGMENT_MAGIC || header->size != layout.size) {
        tb_unmap(header, (size_t)layout.size);
        return 0;
    }
    if (session->header) tb_unmap(session->header, session->segment_size);
    session->header = header;
    session->segment_size = (size_t)layout.size;
    layout.base = (uint8_t *)header;
    session->shared_stats = column(&layout, "stats", TB_MAX_STATS * sizeof(tb_stat));
    for (uint32_t i = 0; i < list.size; i++, tb_skip(&tables)) {
        layout.offsets = tables;
        place_tables(&layout, bridge->behaviors[i]);
    }
    if (!layout.valid) return 0;
    session->mapped_behaviors = list.size;
    session->awaits_segment = 0;
    tb_begin_message(bridge, "mapped", 0);
    tb_send_message(bridge);
    return 1;
}
