/* Named numbers that a game reports to the hub. */
#include <string.h>

#include "bridge.h"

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

void tb_report_stat(tb_bridge *bridge, const char *name, double value) {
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
}
