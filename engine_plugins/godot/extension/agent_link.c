#include "agent_link.h"

#include <stdlib.h>
#include <string.h>

#include "agent_tasks.h"
#include "native_policy.h"
#include "observation_writer.h"
#include "runtime.h"

linked_behavior linked_behaviors[TB_MAX_BEHAVIORS];
script_methods script_method;
tb_agent running_agent;

static agent_link *first_waiting, *last_waiting;
static const gd_string *node_2d, *node_3d;

static void start_waiting(agent_link *link) {
    if (link->waiting) return;
    link->waiting = true;
    link->previous = last_waiting;
    link->next = NULL;
    *(last_waiting ? &last_waiting->next : &first_waiting) = link;
    last_waiting = link;
}

static void stop_waiting(agent_link *link) {
    if (!link->waiting) return;
    link->waiting = false;
    *(link->previous ? &link->previous->next : &first_waiting) = link->next;
    *(link->next ? &link->next->previous : &last_waiting) = link->previous;
}

static void forget_labels(tb_sensor_spec *spec) {
    while (spec->label_count) free((char *)spec->labels[--spec->label_count]);
    free((void *)spec->labels);
    spec->labels = NULL;
}

static void forget_specs(agent_link *link) {
    for (uint32_t i = 0; link->specs && i < link->sensor_count; i++) {
        free((char *)link->specs[i].name);
        forget_labels(&link->specs[i]);
    }
    free(link->specs);
    link->specs = NULL;
    while (link->action_name_count)
        free((char *)link->action_names[--link->action_name_count].name);
    free(link->action_names);
    link->action_names = NULL;
    free(link->model);
    link->model = NULL;
}

static void forget_early_calls(agent_link *link) {
    link->early_reward = 0;
    link->early_request = false;
}

static bool has_joined(const agent_link *link) {
    return link->agent && runtime_bridge;
}

void agent_link_leave(agent_link *link) {
    if (has_joined(link))
        (link->scene_closed ? tb_agent_withdraw : tb_agent_remove)(runtime_bridge, link->agent);
    link->agent = 0;
    link->has_own_seed = false;
    forget_early_calls(link);
    forget_specs(link);
    free(link->sensors);
    link->sensors = NULL;
    link->sensor_count = 0;
}

void agent_links_settle(void) {
    while (first_waiting) {
        agent_link *link = first_waiting;
        stop_waiting(link);
        if (!link->node)
            agent_link_leave(link);
        else if (!link->agent)
            runtime_call_back(link->node, script_method.join);
    }
}

GD_METHOD(enter, agent_link) {
    if (!runtime_bridge)
        gd_error("A TickAgent needs the TickBridge autoload. Run `tickbridge install` on this "
                 "project, or enable the plugin in the project's settings.");
    self->node = GD_OBJECT_ARG(0);
    self->scene_closed = false;
    if (self->agent) return;
    agent_link_leave(self);
    stop_waiting(self); /* to the back, so that agents join in the order in which they entered */
    start_waiting(self);
}

GD_METHOD(exit_tree, agent_link) {
    self->node = NULL;
    start_waiting(self);
}

GD_METHOD(close_scene, agent_link) {
    self->scene_closed = true;
}

GD_METHOD(add_sensor, agent_link) {
    if (self->agent || (self->sensor_count && !self->specs)) return;
    size_t count = (size_t)self->sensor_count + 1;
    linked_sensor *sensors = realloc(self->sensors, count * sizeof *sensors);
    if (sensors) self->sensors = sensors;
    tb_sensor_spec *specs = realloc(self->specs, count * sizeof *specs);
    if (specs) self->specs = specs;
    if (!sensors || !specs) {
        runtime_error("There is no memory for another sensor.");
        return;
    }
    void *node = GD_OBJECT_ARG(0);
    sensors[self->sensor_count] = (linked_sensor){
        .node_id = node ? gd.object_get_instance_id(node) : 0,
        .prepares = node && gd.object_has_script_method(node, script_method.sensor_prepare),
        .begins_episodes =
            node && gd.object_has_script_method(node, script_method.sensor_begin_episode),
    };
    specs[self->sensor_count] = (tb_sensor_spec){
        .name = gd_text(args[1]),
        .stack = gd_uint32(GD_INT_ARG(3)),
        .kind = gd_uint32(GD_INT_ARG(4)),
        .dtype = gd_uint32(GD_INT_ARG(5)),
    };
    read_sensor_shape(args[2], &specs[self->sensor_count++]);
}

GD_METHOD(add_action_name, agent_link) {
    size_t count = (size_t)self->action_name_count + 1;
    tb_action_name *names = realloc(self->action_names, count * sizeof *names);
    if (!names) {
        runtime_error("There is no memory for another action.");
        return;
    }
    self->action_names = names;
    names[self->action_name_count++] =
        (tb_action_name){gd_text(args[0]), GD_BOOL_ARG(1), gd_uint32(GD_INT_ARG(2))};
}

GD_METHOD(set_model, agent_link) {
    free(self->model);
    self->model = gd_text(args[0]);
}

static bool remember_behavior(const agent_link *link, const tb_behavior_spec *spec) {
    linked_behavior *behavior = &linked_behaviors[link->config.behavior];
    if (spec->branch_count && !behavior->branches) {
        size_t bytes = spec->branch_count * sizeof *spec->branches;
        if (!(behavior->branches = malloc(bytes))) return false;
        memcpy(behavior->branches, spec->branches, bytes);
    }
    size_t actions = (size_t)spec->continuous_count + spec->branch_count;
    if (!behavior->chosen && !(behavior->chosen = calloc(actions + 1, sizeof(float)))) return false;
    behavior->sensor_count = spec->sensor_count;
    behavior->continuous_count = spec->continuous_count;
    behavior->branch_count = spec->branch_count;
    for (uint32_t i = 0; i < link->sensor_count; i++)
        behavior->preparing_sensors |= (uint64_t)link->sensors[i].prepares << i;
    return true;
}

static void repeat_early_calls(agent_link *link) {
    if (link->paused) tb_agent_set_paused(runtime_bridge, link->agent, 1);
    if (link->needs_hub) tb_agent_set_needs_hub(runtime_bridge, link->agent, 1);
    tb_agent_set_team(runtime_bridge, link->agent, link->team, link->group);
    if (link->early_reward != 0) tb_add_reward(runtime_bridge, link->agent, link->early_reward);
    if (link->early_request) tb_request_decision(runtime_bridge, link->agent);
    forget_early_calls(link);
}

static tb_behavior_spec spec_of(const agent_link *link, int64_t continuous, const void *branches) {
    tb_behavior_spec spec = {
        .sensors = link->specs,
        .sensor_count = link->specs ? link->sensor_count : 0,
        .action_names = link->action_names,
        .action_name_count = link->action_name_count,
        .model = link->model,
        .continuous_count = gd_uint32(continuous),
        .branch_count = gd_uint32(gd_size(GD_PACKED_INT32_ARRAY, branches)),
    };
    if (spec.branch_count)
        spec.branches = (const uint32_t *)gd.packed_int32_array_operator_index_const(branches, 0);
    return spec;
}

GD_METHOD(join, agent_link) {
    if (self->agent || !self->node || !runtime_bridge) return;
    char *name = gd_text(args[0]), *path = gd_text(args[1]);
    tb_behavior_spec spec = spec_of(self, GD_INT_ARG(2), args[3]);
    spec.name = name;
    int32_t behavior = name && path ? tb_behavior_add(runtime_bridge, &spec, path) : -1;
    self->config.name = path;
    self->config.tag = (uintptr_t)self;
    self->config.behavior = (uint32_t)behavior;
    if (behavior >= 0 && remember_behavior(self, &spec))
        self->agent = tb_agent_add(runtime_bridge, &self->config);
    self->config.name = NULL;
    free(name);
    free(path);
    forget_specs(self);
    if (self->agent) repeat_early_calls(self);
}

/* For the editor: in place of joining, after the sensors have been added. */
GD_METHOD(find_misfit, agent_link) {
    const tb_policy *policy = native_policy_of(GD_OBJECT_ARG(0));
    if (policy) native_policy_find_misfit(policy, spec_of(self, GD_INT_ARG(1), args[2]), result);
}

GD_METHOD(add_settings, agent_link) {
    char *settings = has_joined(self) ? gd_text(args[0]) : NULL;
    if (settings) tb_agent_add_settings(runtime_bridge, self->agent, settings);
    free(settings);
}

GD_METHOD(has_agent, agent_link) {
    *(uint8_t *)result = has_joined(self);
}

GD_METHOD(set_policy, agent_link) {
    tb_policy *policy = native_policy_of(GD_OBJECT_ARG(0));
    uint64_t seed;
    *(uint8_t *)result = false;
    if (!has_joined(self)) return;
    tb_agent_set_policy(runtime_bridge, self->agent, policy, GD_BOOL_ARG(1));
    /* Whether it wants a seed. */
    bool draws = !GD_BOOL_ARG(1) || self->is_weakened;
    *(uint8_t *)result =
        policy && draws && !self->has_own_seed && !tb_get_seed(runtime_bridge, &seed);
}

GD_METHOD(set_skill, agent_link) {
    self->is_weakened = GD_FLOAT_ARG(0) < 1;
    if (has_joined(self)) tb_agent_set_skill(runtime_bridge, self->agent, (float)GD_FLOAT_ARG(0));
}

GD_METHOD(seed_policy, agent_link) {
    self->has_own_seed = true;
    if (has_joined(self))
        tb_agent_seed_policy(runtime_bridge, self->agent, (uint64_t)GD_INT_ARG(0));
}

/* Between adding the sensor and joining. */
GD_METHOD(set_labels, agent_link) {
    uint32_t sensor = gd_uint32(GD_INT_ARG(0));
    uint32_t count = gd_uint32(gd_size(GD_PACKED_STRING_ARRAY, args[1]));
    bool is_wanted = self->specs && sensor < self->sensor_count && count;
    const char **labels = is_wanted ? calloc(count, sizeof *labels) : NULL;
    if (!labels) return;
    for (uint32_t i = 0; i < count; i++)
        labels[i] = gd_text(gd.packed_string_array_operator_index((void *)args[1], i));
    forget_labels(&self->specs[sensor]);
    self->specs[sensor].labels = labels;
    self->specs[sensor].label_count = count;
}

GD_METHOD(set_place_node, agent_link) {
    void *node = GD_OBJECT_ARG(0);
    self->place_is_3d = gd_is_a(node, node_3d);
    bool has_place = self->place_is_3d || gd_is_a(node, node_2d);
    self->place_id = has_place ? gd.object_get_instance_id(node) : 0;
    if (has_joined(self) && !has_place) tb_agent_set_place(runtime_bridge, self->agent, NULL, 0);
}

GD_METHOD(set_team, agent_link) {
    if (GD_INT_ARG(0) != (int32_t)GD_INT_ARG(0) || GD_INT_ARG(1) != (int32_t)GD_INT_ARG(1)) {
        runtime_error("An agent's team and group must fit in 32 bits, which an instance id does "
                      "not. Number them from 1.");
        return;
    }
    self->team = (int32_t)GD_INT_ARG(0);
    self->group = (int32_t)GD_INT_ARG(1);
    if (has_joined(self)) tb_agent_set_team(runtime_bridge, self->agent, self->team, self->group);
}

GD_METHOD(set_needs_hub, agent_link) {
    self->needs_hub = GD_BOOL_ARG(0);
    if (has_joined(self)) tb_agent_set_needs_hub(runtime_bridge, self->agent, self->needs_hub);
}

GD_METHOD(add_group_reward, agent_link) {
    if (runtime_bridge) tb_add_group_reward(runtime_bridge, self->group, GD_FLOAT_ARG(0));
}

GD_METHOD(end_group_episode, agent_link) {
    if (runtime_bridge) tb_end_group_episode(runtime_bridge, self->group);
}

GD_METHOD(truncate_group_episode, agent_link) {
    if (runtime_bridge) tb_truncate_group_episode(runtime_bridge, self->group);
}

GD_METHOD(report_stat, agent_link) {
    runtime_report_stat(self->agent, args[0], GD_FLOAT_ARG(1));
}

GD_METHOD(set_schedule, agent_link) {
    tb_agent_config *config = &self->config;
    config->decision_period = gd_uint32(GD_INT_ARG(0));
    config->decision_offset = GD_INT_ARG(1) < 0 ? TB_ANY_OFFSET : gd_uint32(GD_INT_ARG(1));
    config->max_steps = gd_uint32(GD_INT_ARG(2));
    if (has_joined(self))
        tb_agent_set_schedule(runtime_bridge, self->agent, config->decision_period,
                              config->decision_offset, config->max_steps);
}

GD_METHOD(set_paused, agent_link) {
    self->paused = GD_BOOL_ARG(0);
    if (has_joined(self)) tb_agent_set_paused(runtime_bridge, self->agent, self->paused);
}

GD_METHOD(add_reward, agent_link) {
    if (has_joined(self))
        tb_add_reward(runtime_bridge, self->agent, GD_FLOAT_ARG(0));
    else
        self->early_reward += GD_FLOAT_ARG(0);
}

GD_METHOD(request_decision, agent_link) {
    if (has_joined(self))
        tb_request_decision(runtime_bridge, self->agent);
    else
        self->early_request = true;
}

GD_METHOD(end_episode, agent_link) {
    if (has_joined(self)) tb_end_episode(runtime_bridge, self->agent);
}

GD_METHOD(truncate_episode, agent_link) {
    if (has_joined(self)) tb_truncate_episode(runtime_bridge, self->agent);
}

GD_METHOD(forbid_action, agent_link) {
    *(uint8_t *)result = agent_tasks_forbid(self->agent, GD_INT_ARG(0), GD_INT_ARG(1));
}

GD_METHOD(add_sensor_time, agent_link) {
    if (has_joined(self) && GD_INT_ARG(1) > 0 && tb_is_profiling(runtime_bridge))
        tb_add_sensor_time(runtime_bridge, gd_uint32(GD_INT_ARG(0)),
                           (uint64_t)GD_INT_ARG(1) * 1000);
}

GD_METHOD(report_error, agent_link) {
    runtime_report(args[0], runtime_error);
}

static void release(void *instance) {
    stop_waiting(instance);
    agent_link_leave(instance);
}

static void start(void) {
    node_2d = gd_keep_string("Node2D");
    node_3d = gd_keep_string("Node3D");
    script_method = (script_methods){
        .join = gd_keep_name("_tickbridge_join"),
        .begin_episode = gd_keep_name("_begin_episode"),
        .observe = gd_keep_name("_observe"),
        .mask_actions = gd_keep_name("_mask_actions"),
        .act = gd_keep_name("_act"),
        .heuristic = gd_keep_name("_heuristic"),
        .sensor_write = gd_keep_name("_sensor_write"),
        .sensor_prepare = gd_keep_name("_sensor_prepare"),
        .sensor_begin_episode = gd_keep_name("_sensor_begin_episode"),
    };
}

static void stop(void) {
    for (size_t i = 0; i < TB_MAX_BEHAVIORS; i++) {
        free(linked_behaviors[i].branches);
        free(linked_behaviors[i].chosen);
    }
    memset(linked_behaviors, 0, sizeof linked_behaviors);
}

static const gd_method methods[] = {
    {"enter", enter, GD_NIL, {{GD_OBJECT, "node"}}},
    {"exit", exit_tree, GD_NIL, {{0}}},
    {"close_scene", close_scene, GD_NIL, {{0}}},
    {"add_sensor",
     add_sensor,
     GD_NIL,
     {{GD_OBJECT, "node"},
      {GD_STRING, "name"},
      {GD_PACKED_INT32_ARRAY, "shape"},
      {GD_INT, "stack"},
      {GD_INT, "kind"},
      {GD_INT, "dtype"}}},
    {"add_action_name",
     add_action_name,
     GD_NIL,
     {{GD_STRING, "name"}, {GD_BOOL, "discrete"}, {GD_INT, "size"}}},
    {"join",
     join,
     GD_NIL,
     {{GD_STRING, "behavior"},
      {GD_STRING, "path"},
      {GD_INT, "continuous_actions"},
      {GD_PACKED_INT32_ARRAY, "discrete_branches"}}},
    {"set_schedule",
     set_schedule,
     GD_NIL,
     {{GD_INT, "period"}, {GD_INT, "offset"}, {GD_INT, "max_steps"}}},
    {"find_misfit",
     find_misfit,
     GD_STRING,
     {{GD_OBJECT, "policy"},
      {GD_INT, "continuous_actions"},
      {GD_PACKED_INT32_ARRAY, "discrete_branches"}}},
    {"add_settings", add_settings, GD_NIL, {{GD_STRING, "settings"}}},
    {"has_joined", has_agent, GD_BOOL, {{0}}},
    {"set_policy", set_policy, GD_BOOL, {{GD_OBJECT, "policy"}, {GD_BOOL, "deterministic"}}},
    {"set_skill", set_skill, GD_NIL, {{GD_FLOAT, "skill"}}},
    {"seed_policy", seed_policy, GD_NIL, {{GD_INT, "seed"}}},
    {"set_model", set_model, GD_NIL, {{GD_STRING, "path"}}},
    {"set_labels", set_labels, GD_NIL, {{GD_INT, "sensor"}, {GD_PACKED_STRING_ARRAY, "labels"}}},
    {"set_place_node", set_place_node, GD_NIL, {{GD_OBJECT, "node"}}},
    {"set_team", set_team, GD_NIL, {{GD_INT, "team"}, {GD_INT, "group"}}},
    {"set_needs_hub", set_needs_hub, GD_NIL, {{GD_BOOL, "needs_hub"}}},
    {"add_group_reward", add_group_reward, GD_NIL, {{GD_FLOAT, "reward"}}},
    {"end_group_episode", end_group_episode, GD_NIL, {{0}}},
    {"truncate_group_episode", truncate_group_episode, GD_NIL, {{0}}},
    {"report_stat", report_stat, GD_NIL, {{GD_STRING, "name"}, {GD_FLOAT, "value"}}},
    {"set_paused", set_paused, GD_NIL, {{GD_BOOL, "paused"}}},
    {"add_reward", add_reward, GD_NIL, {{GD_FLOAT, "reward"}}},
    {"request_decision", request_decision, GD_NIL, {{0}}},
    {"end_episode", end_episode, GD_NIL, {{0}}},
    {"truncate_episode", truncate_episode, GD_NIL, {{0}}},
    {"forbid_action", forbid_action, GD_BOOL, {{GD_INT, "branch"}, {GD_INT, "choice"}}},
    {"add_sensor_time", add_sensor_time, GD_NIL, {{GD_INT, "sensor"}, {GD_INT, "microseconds"}}},
    {"report_error", report_error, GD_NIL, {{GD_STRING, "text"}}},
    {0},
};

gd_class agent_link_class = {
    .name = "TickAgentLink",
    .size = sizeof(agent_link),
    .methods = methods,
    .release = release,
    .start = start,
    .stop = stop,
};
