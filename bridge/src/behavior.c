/* Checks and keeps the behaviors' specs. */
#include <stdlib.h>
#include <string.h>

#include "bridge.h"

static const char *const KINDS[] = {"vector", "rays", "grid", "buffer", "image"};
static const char *const DTYPES[] = {"float32", "uint8"};

int tb_is_name(const char *name) {
    return name && *name && strlen(name) <= TB_MAX_NAME;
}

int tb_intern_name(tb_buffer *names, const char *name, uint32_t most) {
    uint32_t count = TB_COUNT(tb_name, *names);
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(TB_ITEMS(tb_name, *names)[i], name) == 0) return (int)i;
    if (count >= most || !tb_is_name(name)) return -1;
    memcpy(TB_PUSH(tb_name, *names), name, strlen(name) + 1);
    return (int)count;
}

/* Both return what is wrong, or NULL. */
static const char *sensor_problem(const tb_behavior_spec *spec, uint32_t index) {
    const tb_sensor_spec *sensor = &spec->sensors[index];
    if (!tb_is_name(sensor->name)) return "needs a name of 1 to 255 bytes";
    for (uint32_t other = 0; other < index; other++)
        if (strcmp(sensor->name, spec->sensors[other].name) == 0)
            return "has the name of another sensor; rename one of them";
    if (sensor->kind > TB_SENSOR_IMAGE || sensor->dtype > TB_UINT8)
        return "has an unknown kind or dtype";
    if (sensor->rank < 1 || sensor->rank > 3) return "needs a shape of 1 to 3 dimensions";
    uint64_t values = sensor->stack;
    for (uint32_t axis = 0; axis < sensor->rank && values <= TB_MAX_OBSERVATION; axis++)
        values *= sensor->shape[axis];
    if (values == 0) return "needs a size and a stack of 1 or more";
    if (values > TB_MAX_OBSERVATION) return "has over 67,108,864 values; make it smaller";
    return NULL;
}

static int names_cover_actions(const tb_behavior_spec *spec) {
    uint64_t continuous = 0;
    uint32_t branch = 0;
    for (uint32_t i = 0; i < spec->action_name_count; i++) {
        const tb_action_name *action = &spec->action_names[i];
        if (!tb_is_name(action->name)) return 0;
        if (!action->discrete)
            continuous += action->size;
        else if (branch == spec->branch_count || spec->branches[branch++] != action->size)
            return 0;
    }
    return continuous == spec->continuous_count && branch == spec->branch_count;
}

static const char *behavior_problem(const tb_behavior_spec *spec) {
    if (!tb_is_name(spec->name)) return "needs a name of 1 to 255 bytes";
    if (spec->sensor_count > TB_MAX_SENSORS) return "has over 64 sensors; join some of them";
    if (spec->continuous_count > TB_MAX_ACTIONS) return "has over 65,536 continuous actions";
    uint64_t choices = 0;
    for (uint32_t branch = 0; branch < spec->branch_count; branch++) {
        if (spec->branches[branch] == 0) return "has a discrete branch with no choices";
        choices += spec->branches[branch];
        if (choices > TB_MAX_ACTIONS) return "has over 65,536 discrete choices";
    }
    if (spec->action_name_count && !names_cover_actions(spec))
        return "has action names that do not match its actions";
    return NULL;
}

static int is_valid(tb_bridge *bridge, const tb_behavior_spec *spec, const char *owner) {
    const char *problem = behavior_problem(spec);
    uint32_t sensors_checked = 0;
    while (!problem && sensors_checked < spec->sensor_count)
        problem = sensor_problem(spec, sensors_checked++);
    if (!problem) return 1;
    tb_buffer *text = tb_new_text(bridge);
    tb_buffer_print(text, "%s: behavior '%.255s'", owner, spec->name ? spec->name : "");
    if (sensors_checked) {
        const char *name = spec->sensors[sensors_checked - 1].name;
        tb_buffer_print(text, ", sensor '%.255s'", name ? name : "");
    }
    tb_error(bridge, tb_buffer_print(text, " %s.", problem));
    return 0;
}

static void pack_numbers(tb_buffer *out, const char *key, const uint32_t *numbers, uint32_t count) {
    tb_pack_string(out, key);
    tb_pack_list(out, count);
    for (uint32_t i = 0; i < count; i++) tb_pack_uint(out, numbers[i]);
}

static void pack_spec(tb_buffer *out, const tb_behavior_spec *spec) {
    tb_pack_map(out, 5);
    tb_pack_text_field(out, "name", spec->name);
    tb_pack_unsigned_field(out, "continuous", spec->continuous_count);
    pack_numbers(out, "branches", spec->branches, spec->branch_count);
    tb_pack_string(out, "sensors");
    tb_pack_list(out, spec->sensor_count);
    for (uint32_t i = 0; i < spec->sensor_count; i++) {
        const tb_sensor_spec *sensor = &spec->sensors[i];
        tb_pack_map(out, 5);
        tb_pack_text_field(out, "name", sensor->name);
        tb_pack_text_field(out, "kind", KINDS[sensor->kind]);
        tb_pack_text_field(out, "dtype", DTYPES[sensor->dtype]);
        pack_numbers(out, "frame", sensor->shape, sensor->rank);
        tb_pack_unsigned_field(out, "stack", sensor->stack);
    }
    tb_pack_string(out, "action_names");
    tb_pack_list(out, spec->action_name_count);
    for (uint32_t i = 0; i < spec->action_name_count; i++) {
        tb_pack_list(out, 3);
        tb_pack_string(out, spec->action_names[i].name);
        tb_pack_string(out, spec->action_names[i].discrete ? "discrete" : "continuous");
        tb_pack_uint(out, spec->action_names[i].size);
    }
}

static void print_numbers(tb_buffer *text, const uint32_t *numbers, uint32_t count) {
    tb_buffer_print(text, "[");
    for (uint32_t i = 0; i < count; i++) tb_buffer_print(text, "%s%u", i ? ", " : "", numbers[i]);
    tb_buffer_print(text, "]");
}

static void describe(tb_buffer *text, const tb_behavior_spec *spec, const char *owner) {
    tb_buffer_print(text, "\n  %s has", owner);
    for (uint32_t i = 0; i < spec->sensor_count; i++) {
        const tb_sensor_spec *sensor = &spec->sensors[i];
        tb_buffer_print(text, " sensor '%s' (%s, %s", sensor->name, KINDS[sensor->kind],
                        DTYPES[sensor->dtype]);
        print_numbers(text, sensor->shape, sensor->rank);
        tb_buffer_print(text, ", stack %u),", sensor->stack);
    }
    tb_buffer_print(text, " %u continuous actions, discrete branches ", spec->continuous_count);
    print_numbers(text, spec->branches, spec->branch_count);
    for (uint32_t i = 0; i < spec->action_name_count; i++)
        tb_buffer_print(text, "%s'%s'", i ? ", " : ", named ", spec->action_names[i].name);
}

static void *copy_of(const void *data, size_t size) {
    return size ? memcpy(tb_allocate(size), data, size) : NULL;
}

static void keep_spec(tb_behavior *behavior, const tb_behavior_spec *spec) {
    tb_sensor_spec *sensors = copy_of(spec->sensors, spec->sensor_count * sizeof *sensors);
    tb_action_name *actions =
        copy_of(spec->action_names, spec->action_name_count * sizeof *actions);
    for (uint32_t i = 0; i < spec->sensor_count; i++) {
        sensors[i].name = behavior->sensors[i].name;
        sensors[i].labels = NULL; /* `keep_descriptions` has these, and the model */
        sensors[i].label_count = 0;
    }
    for (uint32_t i = 0; i < spec->action_name_count; i++)
        actions[i].name = copy_of(actions[i].name, strlen(actions[i].name) + 1);
    behavior->spec = *spec;
    behavior->spec.name = behavior->name;
    behavior->spec.branches = behavior->branches;
    behavior->spec.sensors = sensors;
    behavior->spec.action_names = actions;
    behavior->spec.model = NULL;
}

static void keep_labels(tb_sensor *sensor, const tb_sensor_spec *spec) {
    uint32_t values = sensor->blank.shape[2];
    uint32_t count = spec->label_count < values ? spec->label_count : values;
    sensor->labels.size = 0;
    tb_pack_list(&sensor->labels, count);
    for (uint32_t i = 0; i < count; i++)
        tb_pack_string(&sensor->labels, tb_is_name(spec->labels[i]) ? spec->labels[i] : "");
}

/* The parts of a spec that its owners need not agree on. */
static void keep_descriptions(tb_behavior *behavior, const tb_behavior_spec *spec) {
    for (uint32_t i = 0; i < spec->sensor_count; i++)
        if (spec->sensors[i].label_count) keep_labels(&behavior->sensors[i], &spec->sensors[i]);
    if (!spec->model) return;
    behavior->model.size = 0;
    tb_buffer_print(&behavior->model, "%s", spec->model);
}

static tb_behavior *create(const tb_behavior_spec *spec, const char *owner) {
    tb_behavior *behavior = tb_allocate(sizeof *behavior);
    memcpy(behavior->name, spec->name, strlen(spec->name));
    pack_spec(&behavior->packed_spec, spec);
    describe(&behavior->description, spec, owner);
    behavior->continuous_count = spec->continuous_count;
    behavior->branch_count = spec->branch_count;
    behavior->branches = tb_allocate(spec->branch_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < spec->branch_count; i++)
        behavior->mask_size += behavior->branches[i] = spec->branches[i];
    behavior->sensor_count = spec->sensor_count;
    behavior->sensors = tb_allocate(spec->sensor_count * sizeof(tb_sensor));
    for (uint32_t i = 0; i < spec->sensor_count; i++) {
        const tb_sensor_spec *given = &spec->sensors[i];
        tb_sensor *sensor = &behavior->sensors[i];
        memcpy(sensor->name, given->name, strlen(given->name));
        tb_writer_init(&sensor->blank, NULL, given);
        sensor->blank.sensor = i;
        sensor->stack = given->stack;
        sensor->frame_bytes = sensor->blank.size * tb_value_bytes(given->dtype);
        sensor->bytes = sensor->frame_bytes * given->stack;
        sensor->offset = behavior->observation_bytes;
        behavior->observation_bytes += (sensor->bytes + 7) & ~(size_t)7;
    }
    keep_spec(behavior, spec);
    keep_descriptions(behavior, spec);
    return behavior;
}

static int32_t join(tb_bridge *bridge, tb_behavior *behavior, const tb_behavior_spec *spec,
                    const char *owner) {
    tb_buffer *packed = tb_new_text(bridge);
    pack_spec(packed, spec);
    if (packed->size == behavior->packed_spec.size &&
        memcmp(packed->data, behavior->packed_spec.data, packed->size) == 0) {
        keep_descriptions(behavior, spec);
        return (int32_t)behavior->index;
    }
    tb_buffer *text = tb_new_text(bridge);
    tb_buffer_print(text, "Agents of behavior '%s' disagree on its spec:%s", spec->name,
                    (const char *)behavior->description.data);
    describe(text, spec, owner);
    tb_error(bridge, tb_buffer_print(text, "\nMake them the same, or give one another behavior."));
    return -1;
}

int32_t tb_behavior_add(tb_bridge *bridge, const tb_behavior_spec *spec, const char *owner) {
    if (!owner) owner = "an agent";
    if (!is_valid(bridge, spec, owner)) return -1;
    for (uint32_t i = 0; i < bridge->behavior_count; i++)
        if (strcmp(bridge->behaviors[i]->name, spec->name) == 0)
            return join(bridge, bridge->behaviors[i], spec, owner);
    if (bridge->behavior_count == TB_MAX_BEHAVIORS) {
        tb_error(bridge, tb_buffer_print(tb_new_text(bridge),
                                         "%s: behavior '%s' is one more than the limit of %d. Let "
                                         "agents of one kind share a behavior.",
                                         owner, spec->name, TB_MAX_BEHAVIORS));
        return -1;
    }
    tb_behavior *behavior = create(spec, owner);
    behavior->index = bridge->behavior_count;
    bridge->behaviors[bridge->behavior_count++] = behavior;
    return (int32_t)behavior->index;
}

void tb_behavior_free(tb_behavior *behavior) {
    for (uint32_t i = 0; i < behavior->sensor_count; i++) {
        tb_buffer_free(&behavior->sensors[i].staging);
        tb_buffer_free(&behavior->sensors[i].labels);
        tb_buffer_free(&behavior->sensors[i].gathered);
    }
    for (uint32_t i = 0; i < behavior->spec.action_name_count; i++)
        free((void *)behavior->spec.action_names[i].name);
    free((void *)behavior->spec.action_names);
    free((void *)behavior->spec.sensors);
    tb_buffer *buffers[] = {&behavior->packed_spec, &behavior->description, &behavior->members,
                            &behavior->due,         &behavior->acting,      &behavior->unaided,
                            &behavior->sent,        &behavior->continuous,  &behavior->discrete,
                            &behavior->ended,       &behavior->listed,      &behavior->model,
                            &behavior->unobserved,  &behavior->thinking,    &behavior->own_masks,
                            &behavior->settings,    &behavior->said_changes};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) tb_buffer_free(buffers[i]);
    free(behavior->sensors);
    free(behavior->branches);
    free(behavior);
}
