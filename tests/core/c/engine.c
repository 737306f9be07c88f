/* A whole engine on the public header alone. It is compiled as C and as C++.
 *
 * Agents come and go, stack their observations, share rewards and end their episodes. Its argument
 * is a .tbpolicy file for them. Linked with --wrap=calloc,--wrap=realloc, it reports how often the
 * core has allocated. */
#include <stdio.h>
#include <stdlib.h>

#include "tickbridge.h"
#include "tickbridge_policy.h"

enum { AGENTS = 8 };

static int allocations;

#ifdef __cplusplus
extern "C" {
#endif
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    allocations++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    allocations++;
    return __real_realloc(memory, size);
}
#ifdef __cplusplus
}
#endif

static float actions[AGENTS];

/* Returns 0 when it is time to quit. */
static int carry_out_tasks(tb_bridge *bridge) {
    int goes_on = 1;
    tb_task task;
    while (tb_next_task(bridge, &task)) {
        if (task.kind == TB_TASK_QUIT) goes_on = 0;
        if (task.kind == TB_TASK_WARNING || task.kind == TB_TASK_ERROR) puts(task.text);
        for (uint32_t row = 0; row < task.count; row++) {
            if (task.kind == TB_TASK_ACT) {
                actions[task.tags[row]] = task.continuous[row];
                tb_add_reward(bridge, task.agents[row], 1);
                tb_add_group_reward(bridge, 1, 1);
            } else if (task.kind == TB_TASK_HEURISTIC) {
                actions[task.tags[row]] = -1;
                tb_report_actions(bridge, row, &actions[task.tags[row]], NULL);
            } else if (task.kind == TB_TASK_OBSERVE || task.kind == TB_TASK_OBSERVE_LAST) {
                tb_writer writer;
                tb_writer_open(bridge, row, 0, &writer);
                tb_write(&writer, actions[task.tags[row]]);
                tb_writer_close(bridge, &writer);
            }
        }
    }
    return goes_on;
}

static tb_policy *load_policy(const char *path) {
    static char bytes[1 << 16];
    char error[TB_POLICY_ERROR_SIZE];
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    tb_policy *policy = tb_policy_load(bytes, fread(bytes, 1, sizeof bytes, file), error);
    fclose(file);
    if (!policy) puts(error);
    return policy;
}

int main(int count, char **arguments) {
    tb_policy *policy = count > 1 ? load_policy(arguments[1]) : NULL;
    tb_config config = tb_default_config();
    tb_bridge *bridge = tb_create(&config);
    tb_sensor_spec sensor = {"vector", TB_SENSOR_VECTOR, TB_FLOAT32, 1, {1, 0, 0}, 2, 0, NULL};
    tb_behavior_spec spec = {"echo", &sensor, NULL, 1, 0, 1, 0, NULL, NULL};
    tb_agent agents[AGENTS] = {0};
    for (uint64_t tick = 0;; tick++) {
        uint64_t index = tick % AGENTS;
        tb_agent_config agent = {"echo", index, (uint32_t)tb_behavior_add(bridge, &spec, "main"),
                                 1,      0,     3};
        tb_agent_remove(bridge, agents[index]);
        agents[index] = tb_agent_add(bridge, &agent);
        tb_agent_set_team(bridge, agents[index], 0, 1);
        if (index % 2) tb_agent_set_policy(bridge, agents[index], policy, 0);
        tb_report_stat(bridge, "allocations", allocations);
        tb_tick_open(bridge, tick);
        if (!carry_out_tasks(bridge)) break;
        tb_tick_close(bridge);
        if (!carry_out_tasks(bridge)) break;
    }
    tb_policy_release(policy);
    tb_destroy(bridge);
    return 0;
}
