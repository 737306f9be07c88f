/* TickAgentLink: ties one TickAgent node to its agent in the core. The node alone owns it.
 *
 * Entering or leaving the tree only puts a link on a waiting list, which is settled between
 * tasks. So a node's _ready can still set its exports, and a reparented node keeps its episode.
 */
#ifndef TICKBRIDGE_AGENT_LINK_H
#define TICKBRIDGE_AGENT_LINK_H

#include "binding.h"
#include "tickbridge.h"

typedef struct linked_sensor {
    uint64_t node_id; /* 0 for the agent's own _observe; an id, since a node may be freed */
    bool prepares;
    bool begins_episodes;
} linked_sensor;

typedef struct agent_link {
    gd_instance instance;
    tb_agent agent; /* 0 until it has joined */
    void *node;     /* NULL while it is outside the tree */
    linked_sensor *sensors;
    uint32_t sensor_count;
    bool place_is_3d;
    uint64_t place_id; /* of the node whose position is the agent's; 0 for none */

    /* Only while it joins; they own their names. */
    tb_sensor_spec *specs; /* [sensor_count] */
    tb_action_name *action_names;
    uint32_t action_name_count;
    char *model;

    tb_agent_config config;
    bool paused, needs_hub, has_own_seed, is_weakened;
    int32_t team, group;

    /* What the node asked for between entering the tree and joining. */
    double early_reward;
    bool early_request;

    bool scene_closed; /* it left the tree with its scene, and did not die */
    bool waiting;
    struct agent_link *previous, *next; /* on the waiting list */
} agent_link;

/* What the agents of one behavior have in common. */
typedef struct linked_behavior {
    uint32_t sensor_count, continuous_count, branch_count;
    uint32_t *branches;
    void *chosen;               /* room for one heuristic's actions, the continuous ones first */
    uint64_t preparing_sensors; /* a bit for each column in which some sensor prepares */
    bool call_failed;           /* reported already */
} linked_behavior;

typedef struct script_methods {
    const gd_name *join, *begin_episode, *observe, *mask_actions, *act, *heuristic;
    const gd_name *sensor_write, *sensor_prepare, *sensor_begin_episode;
} script_methods;

extern gd_class agent_link_class;
extern linked_behavior linked_behaviors[TB_MAX_BEHAVIORS];
extern script_methods script_method;
/* The agent whose row of a task is being carried out, or 0. */
extern tb_agent running_agent;

/* Joins the nodes that have entered the tree, and removes those that have left it. */
void agent_links_settle(void);

/* Removes the agent from the core now. */
void agent_link_leave(agent_link *link);

/* A task's row, or NULL if its node is gone. Ask again after every call into a script, which may
 * free any node and its link with it. */
static inline agent_link *agent_link_at(const tb_task *task, uint32_t row) {
    if (!task->agents[row]) return NULL;
    agent_link *link = (agent_link *)(uintptr_t)task->tags[row];
    running_agent = link->agent;
    if (link->node) return link;
    agent_link_leave(link);
    return NULL;
}

#endif
