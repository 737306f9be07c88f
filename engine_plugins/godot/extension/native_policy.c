#include "native_policy.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct native_policy {
    gd_instance instance;
    tb_policy *policy;
} native_policy;

static void set_text(gd_string *result, const char *text) {
    gd_destroy(GD_STRING, result);
    gd.string_new_with_utf8_chars(result, text);
}

tb_policy *native_policy_of(void *object) {
    const native_policy *native = gd_instance_of(object, &native_policy_class);
    return native ? native->policy : NULL;
}

static bool has_sensor(const tb_behavior_spec *spec, const char *name) {
    for (uint32_t i = 0; i < spec->sensor_count; i++)
        if (spec->sensors[i].rank && strcmp(spec->sensors[i].name, name) == 0) return true;
    return false;
}

void native_policy_find_misfit(const tb_policy *policy, tb_behavior_spec spec, gd_string *result) {
    const tb_behavior_spec *exported = tb_policy_spec(policy);
    if (spec.sensor_count > TB_MAX_SENSORS) return;
    /* An unknown sensor's script may also name it, so it stands for any that is otherwise missing.
     */
    tb_sensor_spec sensors[TB_MAX_SENSORS];
    uint32_t next = 0;
    for (uint32_t i = 0; i < spec.sensor_count; i++) {
        sensors[i] = spec.sensors[i];
        while (!sensors[i].rank && next < exported->sensor_count) {
            if (!has_sensor(&spec, exported->sensors[next].name))
                sensors[i] = exported->sensors[next];
            next++;
        }
    }
    spec.sensors = spec.sensor_count ? sensors : exported->sensors;
    if (!spec.sensor_count) spec.sensor_count = exported->sensor_count;
    if (!spec.continuous_count && !spec.branch_count) {
        spec.continuous_count = exported->continuous_count;
        spec.branch_count = exported->branch_count;
        spec.branches = exported->branches;
    }
    char misfit[TB_POLICY_ERROR_SIZE];
    if (!tb_policy_fit(policy, &spec, NULL, misfit)) set_text(result, misfit);
}

GD_METHOD(load, native_policy) {
    char error[TB_POLICY_ERROR_SIZE];
    size_t size = (size_t)gd_size(GD_PACKED_BYTE_ARRAY, args[0]);
    const void *bytes = size ? gd.packed_byte_array_operator_index_const(args[0], 0) : (void *)"";
    tb_policy_release(self->policy);
    self->policy = tb_policy_load(bytes, size, error);
    set_text(result, self->policy ? "" : error);
}

typedef struct summary {
    char text[(TB_MAX_SENSORS + 4) * (TB_MAX_NAME + 64)];
    size_t size;
} summary;

static void add_text(summary *out, const char *before, const char *text) {
    size_t room = sizeof out->text - out->size;
    size_t size = (size_t)snprintf(out->text + out->size, room, "%s%s", before, text);
    out->size += size < room ? size : room - 1;
}

static void add_number(summary *out, const char *before, uint32_t number) {
    char text[16];
    snprintf(text, sizeof text, "%u", (unsigned)number);
    add_text(out, before, text);
}

static void add_list(summary *out, const uint32_t *numbers, uint32_t count) {
    add_text(out, " [", "");
    for (uint32_t i = 0; i < count; i++) add_number(out, i ? ", " : "", numbers[i]);
    add_text(out, "]", "");
}

/* For the inspector. */
GD_METHOD(describe, native_policy) {
    if (!self->policy) return;
    const tb_behavior_spec *spec = tb_policy_spec(self->policy);
    summary out = {0};
    add_text(&out, "Behavior: ", spec->name);
    add_number(&out, "\nContinuous actions: ", spec->continuous_count);
    add_text(&out, "\nDiscrete branches:", "");
    add_list(&out, spec->branches, spec->branch_count);
    for (uint32_t i = 0; i < spec->sensor_count; i++) {
        add_text(&out, "\nSensor: ", spec->sensors[i].name);
        add_list(&out, spec->sensors[i].shape, spec->sensors[i].rank);
        if (spec->sensors[i].stack > 1) add_number(&out, ", stack ", spec->sensors[i].stack);
    }
    set_text(result, out.text);
}

GD_METHOD(get_note, native_policy) {
    char *name = gd_text(args[0]);
    const char *note = self->policy && name ? tb_policy_note(self->policy, name, NULL) : NULL;
    set_text(result, note ? note : "");
    free(name);
}

/* One a line. */
GD_METHOD(get_action_names, native_policy) {
    const tb_behavior_spec *spec = self->policy ? tb_policy_spec(self->policy) : NULL;
    char *text = spec ? calloc((size_t)spec->action_name_count + 1, TB_MAX_NAME + 1) : NULL;
    size_t at = 0;
    for (uint32_t i = 0; text && i < spec->action_name_count; i++)
        at += (size_t)snprintf(text + at, TB_MAX_NAME + 2, "%s\n", spec->action_names[i].name);
    set_text(result, text ? text : "");
    free(text);
}

GD_METHOD(compare_settings, native_policy) {
    char *now = gd_text(args[0]), changes[TB_POLICY_ERROR_SIZE];
    const char *trained = self->policy ? tb_policy_note(self->policy, TB_SETTINGS_NOTE, NULL) : "";
    tb_compare_settings(trained, now, changes);
    set_text(result, changes);
    free(now);
}

static void release(void *instance) {
    tb_policy_release(((native_policy *)instance)->policy);
}

static const gd_method methods[] = {
    {"load", load, GD_STRING, {{GD_PACKED_BYTE_ARRAY, "bytes"}}},
    {"get_note", get_note, GD_STRING, {{GD_STRING, "name"}}},
    {"get_action_names", get_action_names, GD_STRING, {{0}}},
    {"compare_settings", compare_settings, GD_STRING, {{GD_STRING, "settings"}}},
    {"describe", describe, GD_STRING, {{0}}},
    {0},
};

gd_class native_policy_class = {
    .name = "TickNativePolicy",
    .size = sizeof(native_policy),
    .methods = methods,
    .release = release,
};
