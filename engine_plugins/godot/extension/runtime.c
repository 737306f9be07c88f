#include "runtime.h"

#include <stdlib.h>
#include <string.h>

#include "agent_link.h"
#include "agent_tasks.h"
#include "command_link.h"
#include "counters.h"
#include "fork_server.h"
#include "monitors.h"
#include "one_core.h"

typedef struct runtime {
    gd_instance instance;
} runtime;

tb_bridge *runtime_bridge;

/* The state is the process's, not an instance's, so that it outlives an autoload that a script
 * frees in the middle of a task. */
static struct {
    const runtime *owner;
    uint64_t host_id;
    tb_mode announced_mode;
    bool started, tick_is_open, in_task, in_callback;
    const gd_name *on_mode_changed, *on_reset, *on_command, *on_quit;
    void *engine;
    const void *get_process_frames;
} state;

void runtime_warn(const char *text) {
    if (runtime_bridge)
        tb_warn(runtime_bridge, text);
    else
        gd_warn(text);
}

void runtime_error(const char *text) {
    if (runtime_bridge)
        tb_error(runtime_bridge, text);
    else
        gd_error(text);
}

void runtime_report(const gd_string *string, void (*report)(const char *text)) {
    char *text = gd_text(string);
    if (text) report(text);
    free(text);
}

void runtime_report_stat(tb_agent agent, const gd_string *name, double value) {
    char *text = runtime_bridge ? gd_text(name) : NULL;
    if (text && agent)
        tb_report_agent_stat(runtime_bridge, agent, text, value);
    else if (text)
        tb_report_stat(runtime_bridge, text, value);
    free(text);
}

void runtime_call_back(void *node, const gd_name *method) {
    state.in_callback = true;
    gd_call_script(node, method, NULL, 0);
    state.in_callback = false;
}

static void shut_down(void) {
    state.owner = NULL;
    if (!runtime_bridge || state.in_task) return;
    tb_destroy(runtime_bridge);
    runtime_bridge = NULL;
    agent_tasks_stop();
}

/* Calls the autoload with one integer, or with null. */
static void tell_host(const gd_name *method, const int64_t *value) {
    void *host = gd.object_get_instance_from_id(state.host_id);
    gd_variant variant = {{0}};
    if (value) gd.to_variant[GD_INT](&variant, (void *)value);
    const void *args[] = {&variant};
    if (host) gd_call_script(host, method, args, 1);
}

static void announce_mode(void) {
    tb_mode mode = tb_get_mode(runtime_bridge);
    if (mode == state.announced_mode) return;
    state.announced_mode = mode;
    tell_host(state.on_mode_changed, &(int64_t){mode});
}

static void carry_out(const tb_task *task) {
    switch (task->kind) {
    case TB_TASK_BEGIN_EPISODE:
        agent_tasks_begin_episode(task);
        break;
    case TB_TASK_OBSERVE:
    case TB_TASK_OBSERVE_LAST:
        agent_tasks_observe(task);
        break;
    case TB_TASK_ACT:
        monitors_count_decisions(task->count);
        agent_tasks_act(task);
        break;
    case TB_TASK_HEURISTIC:
        monitors_count_decisions(task->count);
        agent_tasks_use_heuristic(task);
        break;
    case TB_TASK_RESET:
        tell_host(state.on_reset, task->has_seed ? &(int64_t){(int64_t)task->seed} : NULL);
        agent_links_settle();
        break;
    case TB_TASK_COMMAND:
        command_link_begin_call();
        tell_host(state.on_command, &(int64_t){(int64_t)task->command_tag});
        agent_links_settle();
        break;
    case TB_TASK_WARNING:
        gd_warn(task->text);
        break;
    case TB_TASK_ERROR:
        gd_error(task->text);
        break;
    case TB_TASK_QUIT:
        fork_server_end_copy();
        tell_host(state.on_quit, &(int64_t){0});
        break;
    default:
        break;
    }
}

static void run_half_tick(bool opening) {
    if (!runtime_bridge || state.in_task || (!opening && !state.tick_is_open)) return;
    state.in_task = true;
    state.tick_is_open = opening;
    agent_links_settle();
    if (opening) {
        fork_server_start(runtime_bridge);
        counters_share();
        one_core_keep();
        uint64_t frame = 0;
        gd.object_method_bind_ptrcall(state.get_process_frames, state.engine, NULL, &frame);
        tb_tick_open(runtime_bridge, frame);
    } else {
        tb_tick_close(runtime_bridge);
    }
    monitors_begin(opening);
    tb_task task;
    while (tb_next_task(runtime_bridge, &task)) {
        announce_mode();
        state.in_callback = task.count > 0;
        carry_out(&task);
        state.in_callback = false;
        running_agent = 0;
    }
    monitors_end();
    announce_mode();
    state.in_task = false;
    if (!state.owner) shut_down();
}

GD_METHOD(start_bridge, runtime) {
    if (state.started || !GD_OBJECT_ARG(0)) {
        gd_error("There can be only one TickBridge. Use the autoload.");
        return;
    }
    state.started = true;
    state.owner = self;
    state.host_id = gd.object_get_instance_id(GD_OBJECT_ARG(0));
    state.on_mode_changed = gd_keep_name("_on_mode_changed");
    state.on_reset = gd_keep_name("_on_reset");
    state.on_command = gd_keep_name("_on_command");
    state.on_quit = gd_keep_name("_on_quit");
    state.engine = gd.global_get_singleton(gd_keep_name("Engine"));
    state.get_process_frames = gd_method_bind("Engine", "get_process_frames", 3905245786);

    char *engine = gd_text(args[1]), *channel = gd_text(args[2]);
    tb_config config = tb_default_config();
    config.engine = engine;
    config.channel = channel;
    config.connect = GD_BOOL_ARG(3);
    config.budget_us = gd_uint32(GD_INT_ARG(4));
    config.fallback_ms = gd_uint32(GD_INT_ARG(5));
    if (agent_tasks_start()) runtime_bridge = tb_create(&config);
    if (!runtime_bridge) gd_error("There is no memory for the bridge.");
    free(engine);
    free(channel);
}

GD_METHOD(stop_bridge, runtime) {
    if (self == state.owner) shut_down();
}

GD_METHOD(open_tick, runtime) {
    if (self == state.owner) run_half_tick(true);
}

GD_METHOD(close_tick, runtime) {
    if (self == state.owner) run_half_tick(false);
}

GD_METHOD(request_exchange, runtime) {
    if (runtime_bridge) tb_request_exchange(runtime_bridge);
}

GD_METHOD(get_mode, runtime) {
    *(int64_t *)result = runtime_bridge ? tb_get_mode(runtime_bridge) : TB_MODE_OFFLINE;
}

GD_METHOD(is_launched, runtime) {
    *(uint8_t *)result = runtime_bridge && tb_is_launched(runtime_bridge);
}

GD_METHOD(get_seed, runtime) {
    uint64_t seed;
    gd_clear(result);
    if (runtime_bridge && tb_get_seed(runtime_bridge, &seed)) gd.to_variant[GD_INT](result, &seed);
}

GD_METHOD(get_parameter, runtime) {
    char *name = gd_text(args[0]);
    double fallback = GD_FLOAT_ARG(1);
    *(double *)result =
        runtime_bridge && name ? tb_parameter(runtime_bridge, name, fallback) : fallback;
    free(name);
}

GD_METHOD(report_stat, runtime) {
    runtime_report_stat(running_agent, args[0], GD_FLOAT_ARG(1));
}

GD_METHOD(is_in_callback, runtime) {
    *(uint8_t *)result = state.in_callback;
}

GD_METHOD(report_event, runtime) {
    char *kind = gd_text(args[0]), *text = gd_text(args[1]), *source = gd_text(args[2]);
    tb_event event = {.kind = kind, .text = text, .source = source};
    event.in_callback = state.in_callback;
    int64_t size = gd_size(GD_PACKED_FLOAT32_ARRAY, args[3]);
    if (size == 2 || size == 3) {
        event.dimensions = (uint32_t)size;
        memcpy(event.position, gd.packed_float32_array_operator_index_const(args[3], 0),
               event.dimensions * sizeof(float));
    }
    if (runtime_bridge) tb_report_event(runtime_bridge, &event);
    free(kind);
    free(text);
    free(source);
}

GD_METHOD(snapshot, runtime) {
    char *pipe_path = gd_text(args[0]);
    if (runtime_bridge && pipe_path) fork_server_run(runtime_bridge, pipe_path);
    free(pipe_path);
}

GD_METHOD(read_monitor, runtime) {
    *(double *)result = monitors_read(GD_INT_ARG(0));
}

GD_METHOD(need_display, runtime) {
    if (runtime_bridge) tb_need_display(runtime_bridge);
}

GD_METHOD(report_warning, runtime) {
    runtime_report(args[0], runtime_warn);
}

GD_METHOD(report_error, runtime) {
    runtime_report(args[0], runtime_error);
}

static void release(void *instance) {
    if (instance == state.owner) shut_down();
}

static const gd_method methods[] = {
    {"start",
     start_bridge,
     GD_NIL,
     {{GD_OBJECT, "host"},
      {GD_STRING, "engine"},
      {GD_STRING, "channel"},
      {GD_BOOL, "connect"},
      {GD_INT, "budget_us"},
      {GD_INT, "fallback_ms"}}},
    {"stop", stop_bridge, GD_NIL, {{0}}},
    {"open_tick", open_tick, GD_NIL, {{0}}},
    {"close_tick", close_tick, GD_NIL, {{0}}},
    {"request_exchange", request_exchange, GD_NIL, {{0}}},
    {"get_mode", get_mode, GD_INT, {{0}}},
    {"is_launched", is_launched, GD_BOOL, {{0}}},
    {"get_seed", get_seed, GD_ANY, {{0}}},
    {"get_parameter", get_parameter, GD_FLOAT, {{GD_STRING, "name"}, {GD_FLOAT, "fallback"}}},
    {"report_stat", report_stat, GD_NIL, {{GD_STRING, "name"}, {GD_FLOAT, "value"}}},
    {"is_in_callback", is_in_callback, GD_BOOL, {{0}}},
    {"report_event",
     report_event,
     GD_NIL,
     {{GD_STRING, "kind"},
      {GD_STRING, "text"},
      {GD_STRING, "source"},
      {GD_PACKED_FLOAT32_ARRAY, "position"}}},
    {"snapshot", snapshot, GD_NIL, {{GD_STRING, "pipe_path"}}},
    {"read_monitor", read_monitor, GD_FLOAT, {{GD_INT, "monitor"}}},
    {"need_display", need_display, GD_NIL, {{0}}},
    {"report_warning", report_warning, GD_NIL, {{GD_STRING, "text"}}},
    {"report_error", report_error, GD_NIL, {{GD_STRING, "text"}}},
    {0},
};

gd_class runtime_class = {
    .name = "TickRuntime",
    .size = sizeof(runtime),
    .methods = methods,
    .release = release,
    .stop = shut_down,
};
