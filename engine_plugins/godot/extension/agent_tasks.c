#include "agent_tasks.h"

#include <stdio.h>

#include "action_array.h"
#include "agent_link.h"
#include "observation_writer.h"
#include "runtime.h"

/* Fewer agents than this stay in the caches. */
#define LEAST_ROWS_TO_PREFETCH 512
#define ROWS_AHEAD 4
#define CACHE_LINE_BYTES 64
/* The start of a Godot object, which has its script, its lock and its extension's instance. */
#define OBJECT_HEAD_BYTES 384

static gd_variant writer_variant;
/* Godot locks an object's bindings whenever its reference count passes between 1 and 2, as it would
 * twice in each call that is given the writer. */
static gd_variant writer_second_reference;
static observation_writer *writer;
static bool warned_of_kept_writer;
static action_array continuous = {.type = GD_PACKED_FLOAT32_ARRAY};
static action_array discrete = {.type = GD_PACKED_INT32_ARRAY};
static const void *is_queued_for_deletion, *get_parent, *get_ticks_usec;
static const void *is_inside_tree, *get_position_2d, *get_position_3d;
static void *time_singleton;

static struct {
    tb_agent agent;
    const linked_behavior *behavior;
    uint8_t *allowed; /* NULL unless a _mask_actions is running */
} masking;

bool agent_tasks_start(void) {
    is_queued_for_deletion = gd_method_bind("Object", "is_queued_for_deletion", 36873697);
    get_parent = gd_method_bind("Node", "get_parent", 3160264692);
    get_ticks_usec = gd_method_bind("Time", "get_ticks_usec", 3905245786);
    time_singleton = gd.global_get_singleton(gd_keep_name("Time"));
    is_inside_tree = gd_method_bind("Node", "is_inside_tree", 36873697);
    get_position_2d = gd_method_bind("Node2D", "get_global_position", 3341600327);
    get_position_3d = gd_method_bind("Node3D", "get_global_position", 3360562783);
    writer = gd_new(&observation_writer_class, &writer_variant);
    gd.variant_new_copy(&writer_second_reference, &writer_variant);
    if (writer) writer->lent = true;
    return writer != NULL;
}

void agent_tasks_stop(void) {
    action_array_stop(&continuous);
    action_array_stop(&discrete);
    gd_clear(&writer_second_reference);
    gd_clear(&writer_variant);
    writer = NULL;
}

static void report_failed_call(const tb_task *task, const char *signature) {
    linked_behavior *behavior = &linked_behaviors[task->behavior];
    if (behavior->call_failed) return;
    behavior->call_failed = true;
    char text[200];
    snprintf(text, sizeof text, "A script's method could not be called. Declare it as `func %s`.",
             signature);
    runtime_error(text);
}

static void prefetch(const void *start, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)start + offset));
}

/* Thousands of nodes outgrow the caches, and each call would then wait for one pointer after
 * another. This asks for the link of a row far ahead, and for what a nearer link points at. */
static void prefetch_ahead(const tb_task *task, uint32_t row) {
    if (task->count < LEAST_ROWS_TO_PREFETCH || row + 2 * ROWS_AHEAD >= task->count) return;
    prefetch((const void *)(uintptr_t)task->tags[row + 2 * ROWS_AHEAD], 2 * CACHE_LINE_BYTES);
    if (!task->agents[row + ROWS_AHEAD]) return;
    const agent_link *link = (const agent_link *)(uintptr_t)task->tags[row + ROWS_AHEAD];
    prefetch(link->node, OBJECT_HEAD_BYTES);
    if (task->kind == TB_TASK_ACT)
        prefetch(link->instance.object, CACHE_LINE_BYTES); /* for add_reward */
    else
        prefetch(link->sensors, CACHE_LINE_BYTES);
}

/* NULL if the sensor has been freed. */
static void *sensor_node(const linked_sensor *sensor) {
    return gd.object_get_instance_from_id(sensor->node_id);
}

void agent_tasks_begin_episode(const tb_task *task) {
    for (uint32_t row = 0; row < task->count; row++) {
        agent_link *link = agent_link_at(task, row);
        if (link && !gd_call_script(link->node, script_method.begin_episode, NULL, 0))
            report_failed_call(task, "_begin_episode()");
        for (uint32_t i = 0; (link = agent_link_at(task, row)) && i < link->sensor_count; i++) {
            void *node = link->sensors[i].begins_episodes ? sensor_node(&link->sensors[i]) : NULL;
            if (node && !gd_call_script(node, script_method.sensor_begin_episode, NULL, 0))
                report_failed_call(task, "_sensor_begin_episode()");
        }
    }
}

static bool is_about_to_be_freed(void *node) {
    while (node) {
        uint8_t queued = 0;
        gd.object_method_bind_ptrcall(is_queued_for_deletion, node, NULL, &queued);
        if (queued) return true;
        void *parent = NULL;
        gd.object_method_bind_ptrcall(get_parent, node, NULL, &parent);
        node = parent;
    }
    return false;
}

/* Godot frees queued nodes after the tick closes. An agent that ends its episode and calls
 * queue_free must not begin another episode in between. */
static void remove_dying_agents(const tb_task *task) {
    for (uint32_t row = 0; row < task->count; row++) {
        agent_link *link = agent_link_at(task, row);
        if (link && is_about_to_be_freed(link->node)) agent_link_leave(link);
    }
}

uint64_t agent_tasks_microseconds(void) {
    uint64_t now = 0;
    gd.object_method_bind_ptrcall(get_ticks_usec, time_singleton, NULL, &now);
    return now;
}

/* Hands all the sensors of one column that prepare to the first of them. */
static void prepare_column(const tb_task *task, uint32_t column) {
    uint64_t started_us = tb_is_profiling(runtime_bridge) ? agent_tasks_microseconds() : 0;
    gd_array nodes;
    gd.variant_get_ptr_constructor(GD_ARRAY, 0)(&nodes, NULL);
    uint32_t rows = gd_resize(GD_ARRAY, &nodes, task->count) ? task->count : 0;
    void *first = NULL;
    int64_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        const agent_link *link = agent_link_at(task, row);
        const linked_sensor *sensor = link ? &link->sensors[column] : NULL;
        void *node = sensor && sensor->prepares ? sensor_node(sensor) : NULL;
        if (!node) continue;
        if (!first) first = node;
        gd.to_variant[GD_OBJECT](gd.array_operator_index(&nodes, count++), &node);
    }
    gd_resize(GD_ARRAY, &nodes, count);
    gd_variant variant;
    gd.to_variant[GD_ARRAY](&variant, &nodes);
    const void *args[] = {&variant};
    running_agent = 0; /* This call is for all the rows. */
    if (first && !gd_call_script(first, script_method.sensor_prepare, args, 1))
        report_failed_call(task, "_sensor_prepare(sensors: Array)");
    gd.variant_destroy(&variant);
    gd_destroy(GD_ARRAY, &nodes);
    if (started_us)
        tb_add_sensor_time(runtime_bridge, column,
                           (agent_tasks_microseconds() - started_us) * 1000);
}

static void write_sensor(const tb_task *task, uint32_t row, uint32_t column,
                         const agent_link *link) {
    const linked_sensor *sensor = &link->sensors[column];
    bool own = !sensor->node_id;
    void *node = own ? link->node : sensor_node(sensor);
    const gd_name *method = own ? script_method.observe : script_method.sensor_write;
    const void *args[] = {&writer_variant};
    tb_writer_open(runtime_bridge, row, column, &writer->frame);
    if (node && !gd_call_script(node, method, args, 1))
        report_failed_call(task, own ? "_observe(writer: ObservationWriter)"
                                     : "_sensor_write(writer: ObservationWriter)");
    tb_writer_close(runtime_bridge, &writer->frame);
}

static void write_mask(const tb_task *task, uint32_t row, const agent_link *link) {
    masking.agent = link->agent;
    masking.behavior = &linked_behaviors[task->behavior];
    masking.allowed = tb_mask(runtime_bridge, row);
    if (!gd_call_script(link->node, script_method.mask_actions, NULL, 0))
        report_failed_call(task, "_mask_actions()");
    masking.allowed = NULL;
}

static void write_place(const agent_link *link) {
    void *node = gd.object_get_instance_from_id(link->place_id);
    uint8_t is_inside = 0;
    float position[3] = {0};
    if (node) gd.object_method_bind_ptrcall(is_inside_tree, node, NULL, &is_inside);
    if (is_inside)
        gd.object_method_bind_ptrcall(link->place_is_3d ? get_position_3d : get_position_2d, node,
                                      NULL, position);
    tb_agent_set_place(runtime_bridge, link->agent, position,
                       is_inside ? 2 + link->place_is_3d : 0);
}

bool agent_tasks_forbid(tb_agent agent, int64_t branch, int64_t choice) {
    if (!masking.allowed || agent != masking.agent) return false;
    const uint32_t *branches = masking.behavior->branches;
    if (gd_uint32(branch) >= masking.behavior->branch_count) return false;
    if (gd_uint32(choice) >= branches[branch]) return false;
    for (int64_t i = 0; i < branch; i++) choice += branches[i];
    masking.allowed[choice] = 0;
    return true;
}

void agent_tasks_observe(const tb_task *task) {
    if ((writer->frame.count || writer->frame.strays) && !warned_of_kept_writer) {
        warned_of_kept_writer = true;
        tb_warn(runtime_bridge, "An ObservationWriter was used after the call that it was given "
                                "to, so those values were dropped. Do not keep it or await.");
    }
    const linked_behavior *behavior = &linked_behaviors[task->behavior];
    uint32_t columns = behavior->sensor_count;
    bool masks = task->kind == TB_TASK_OBSERVE && behavior->branch_count;
    if (task->kind == TB_TASK_OBSERVE_LAST) remove_dying_agents(task);
    for (uint32_t column = 0; behavior->preparing_sensors && column < columns; column++)
        if (behavior->preparing_sensors >> column & 1) prepare_column(task, column);
    for (uint32_t row = 0; row < task->count; row++) {
        const agent_link *link;
        prefetch_ahead(task, row);
        for (uint32_t column = 0; column < columns && (link = agent_link_at(task, row)); column++)
            write_sensor(task, row, column, link);
        if (masks && (link = agent_link_at(task, row))) write_mask(task, row, link);
        if ((link = agent_link_at(task, row)) && link->place_id) write_place(link);
    }
    writer->frame = (tb_writer){0};
}

static void call_act(const tb_task *task, const agent_link *link) {
    const void *args[] = {&continuous.variant, &discrete.variant};
    if (!gd_call_script(link->node, script_method.act, args, 2))
        report_failed_call(task,
                           "_act(continuous: PackedFloat32Array, discrete: PackedInt32Array)");
}

void agent_tasks_act(const tb_task *task) {
    uint32_t floats = linked_behaviors[task->behavior].continuous_count;
    uint32_t ints = linked_behaviors[task->behavior].branch_count;
    for (uint32_t row = 0; row < task->count; row++) {
        prefetch_ahead(task, row);
        const agent_link *link = agent_link_at(task, row);
        if (!link) continue;
        action_array_fill(&continuous, floats ? task->continuous + (size_t)row * floats : NULL,
                          floats);
        action_array_fill(&discrete, ints ? task->discrete + (size_t)row * ints : NULL, ints);
        call_act(task, link);
    }
}

/* The core learns what the heuristic chose, and in a replay puts the recorded actions there. */
static void report_actions(const linked_behavior *behavior, uint32_t row) {
    float *floats = behavior->chosen;
    int32_t *ints = (int32_t *)(void *)(floats + behavior->continuous_count);
    if (!action_array_read(&continuous, floats) || !action_array_read(&discrete, ints)) return;
    tb_report_actions(runtime_bridge, row, floats, ints);
    action_array_fill(&continuous, floats, behavior->continuous_count);
    action_array_fill(&discrete, ints, behavior->branch_count);
}

void agent_tasks_use_heuristic(const tb_task *task) {
    const linked_behavior *behavior = &linked_behaviors[task->behavior];
    const void *args[] = {&continuous.variant, &discrete.variant};
    for (uint32_t row = 0; row < task->count; row++) {
        const agent_link *link = agent_link_at(task, row);
        if (!link) continue;
        action_array_fill(&continuous, NULL, behavior->continuous_count);
        action_array_fill(&discrete, NULL, behavior->branch_count);
        if (!gd_call_script(link->node, script_method.heuristic, args, 2))
            report_failed_call(
                task, "_heuristic(continuous: PackedFloat32Array, discrete: PackedInt32Array)");
        if (!(link = agent_link_at(task, row))) continue;
        if (tb_get_mode(runtime_bridge) != TB_MODE_OFFLINE) report_actions(behavior, row);
        call_act(task, link);
    }
}
