/* The loops over a task's agents, which call straight into their scripts. */
#ifndef TICKBRIDGE_AGENT_TASKS_H
#define TICKBRIDGE_AGENT_TASKS_H

#include <stdbool.h>

#include "tickbridge.h"

/* False without memory. */
bool agent_tasks_start(void);
void agent_tasks_stop(void);

void agent_tasks_begin_episode(const tb_task *task);
void agent_tasks_observe(const tb_task *task); /* both kinds of observe task */
void agent_tasks_act(const tb_task *task);
void agent_tasks_use_heuristic(const tb_task *task);

/* Godot's clock. The core has none on the platforms that have no hub. */
uint64_t agent_tasks_microseconds(void);

/* False unless the agent's _mask_actions is running and it has such a choice. */
bool agent_tasks_forbid(tb_agent agent, int64_t branch, int64_t choice);

#endif
