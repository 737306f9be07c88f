/* Warnings and errors, on their way to the engine's log and to the hub. */
#include <string.h>

#include "bridge.h"

#define LONGEST_REPORT 8192     /* bytes; a longer text ends in CUT_MARK */
#define MOST_QUEUED (64u << 10) /* bytes; a flood past this is only counted */
#define CUT_MARK " [cut]"

/* Of a text that is too long, what fits with CUT_MARK, up to a whole character. */
static uint32_t cut_size(const char *text) {
    size_t size = strlen(text);
    if (size <= LONGEST_REPORT) return (uint32_t)size;
    size = LONGEST_REPORT - strlen(CUT_MARK);
    while (size && ((uint8_t)text[size] & 0xC0) == 0x80) size--;
    return (uint32_t)(size + strlen(CUT_MARK));
}

/* `out` ends with the first `size` bytes of the text. */
static void mark_cut(tb_buffer *out, const char *text, uint32_t size) {
    if (text[size]) memcpy(out->data + out->size - strlen(CUT_MARK), CUT_MARK, strlen(CUT_MARK));
}

void tb_pack_report_field(tb_buffer *out, const char *key, const char *text) {
    if (!text) text = "";
    uint32_t size = cut_size(text);
    tb_pack_string(out, key);
    tb_pack_text(out, text, size);
    mark_cut(out, text, size);
}

static void report(tb_bridge *bridge, uint8_t kind, const char *text) {
    /* An error ends a lockstep run, so no flood of warnings may hide the first one. */
    int is_first_error = kind == TB_TASK_ERROR && !bridge->has_queued_error;
    if (bridge->reports.size > MOST_QUEUED && !is_first_error) {
        bridge->left_out_reports++;
        return;
    }
    bridge->has_queued_error |= is_first_error;
    tb_buffer_append(&bridge->reports, &kind, 1);
    tb_buffer_append(&bridge->reports, text, cut_size(text));
    mark_cut(&bridge->reports, text, cut_size(text));
    tb_buffer_append(&bridge->reports, "", 1);
    if (bridge->session.mode == TB_MODE_OFFLINE) return;
    tb_buffer *out = tb_begin_message(bridge, kind == TB_TASK_ERROR ? "error" : "warning", 1);
    tb_pack_report_field(out, "text", text);
    tb_send_message(bridge);
}

void tb_warn(tb_bridge *bridge, const char *text) {
    report(bridge, TB_TASK_WARNING, text);
}

void tb_error(tb_bridge *bridge, const char *text) {
    bridge->last_error.size = 0;
    report(bridge, TB_TASK_ERROR, tb_buffer_print(&bridge->last_error, "%s", text));
}

const char *tb_last_error(const tb_bridge *bridge) {
    return bridge->last_error.size ? (const char *)bridge->last_error.data : "";
}

void tb_need_display(tb_bridge *bridge) {
    if (bridge->session.mode == TB_MODE_OFFLINE) return;
    tb_begin_message(bridge, "needs_display", 0);
    tb_send_message(bridge);
}

int tb_take_report(tb_bridge *bridge, tb_task *task) {
    if (!bridge->reports.size) return 0;
    const char *text = (const char *)bridge->reports.data + 1;
    bridge->task_text.size = 0;
    task->kind = bridge->reports.data[0];
    task->text = tb_buffer_print(&bridge->task_text, "%s", text);
    tb_buffer_drop_front(&bridge->reports, strlen(text) + 2);
    if (bridge->reports.size) return 1;
    bridge->has_queued_error = 0;
    if (bridge->left_out_reports)
        tb_warn(bridge,
                tb_buffer_print(tb_new_text(bridge),
                                "%u more warnings and errors came at once, and are not shown.",
                                bridge->left_out_reports));
    bridge->left_out_reports = 0;
    return 1;
}

tb_buffer *tb_new_text(tb_bridge *bridge) {
    bridge->text.size = 0;
    return &bridge->text;
}

/* Finite as a float32, which is how rewards travel. */
int tb_is_finite(double value) {
    return value >= -3.4e38 && value <= 3.4e38;
}

const char *tb_non_finite_name(double value) {
    return value > 0 ? "+infinity" : value < 0 ? "-infinity" : "NaN";
}
