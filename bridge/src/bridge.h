/* The core's own state, and what its files ask of one another. */
#ifndef TB_BRIDGE_H
#define TB_BRIDGE_H

#include "doorbell.h"
#include "link.h"
#include "msgpack.h"

typedef char tb_name[TB_MAX_NAME + 1];

typedef struct tb_sensor {
    tb_name name;
    tb_writer blank; /* a writer for this sensor, but for its data */
    uint32_t stack;
    size_t frame_bytes;
    size_t bytes;      /* with the stack */
    size_t offset;     /* in an agent's observation */
    uint8_t *frames;   /* where the observe task writes, a frame a row */
    tb_buffer staging; /* holds the frames that cannot go straight to the segment */
    uint8_t *column, *ended_column;
    uint64_t spent_ns;
    int warned;
} tb_sensor;

/* Where a behavior's two tables lie in the segment. The sensors hold their own columns. */
typedef struct tb_tables {
    uint32_t capacity, ended_capacity; /* in rows */
    uint32_t *counts;                  /* deciding rows, ended rows */
    uint64_t *sensor_ns;
    int64_t *agent_id, *ended_agent_id;
    float *reward, *ended_reward, *continuous;
    int32_t *discrete, *ended_length;
    uint8_t *first, *mask, *heuristic, *ended_truncated, *ended_gone;
    double *ended_return;
} tb_tables;

/* A deciding row, as the engine remembers it until the answer. */
typedef struct tb_sent_row {
    tb_agent agent;
    uint64_t episode;
} tb_sent_row;

typedef struct tb_behavior {
    tb_name name;
    uint32_t index;
    tb_buffer packed_spec;
    tb_buffer description; /* of the spec and its first owner, for an error */
    tb_sensor *sensors;
    uint32_t *branches;
    uint32_t sensor_count, branch_count, continuous_count, mask_size;
    size_t observation_bytes; /* one agent's, over all sensors */

    tb_buffer
        members; /* tb_agent, oldest first; those that were removed stay until the next tick */
    int has_removed, has_new, may_end;
    int has_unkept; /* see tb_keep_sent_frames */

    tb_tables tables;
    uint32_t asked_rows, asked_ended_rows; /* of the layout that the hub is making */
    uint32_t rows, ended_rows;             /* of this exchange */

    tb_buffer listed, due, acting, unaided; /* tb_agent; unaided ones are left to their heuristic */
    tb_buffer sent;                         /* tb_sent_row */
    tb_buffer continuous, discrete;         /* the acting agents' actions, copied out and checked */
    tb_buffer ended;                        /* tb_ended_row, each followed by its observation */
    uint64_t quiet_until_ns;                /* outside lockstep, faults are reported now and then */
} tb_behavior;

typedef enum tb_ending { TB_GOES_ON, TB_TRUNCATED, TB_TERMINATED } tb_ending;

typedef struct tb_agent_state {
    uint32_t generation;
    uint32_t period, offset, max_steps;
    uint8_t alive, paused;
    uint8_t due;                   /* by its period or on request; stays set until it has decided */
    uint8_t ending;                /* a tb_ending */
    uint8_t begun;                 /* its episode has had its TB_TASK_BEGIN_EPISODE */
    uint8_t stacking;              /* `observation` is of this episode */
    uint8_t announced;             /* the hub knows its id */
    uint8_t bad_reward, bad_frame; /* not finite; the next decision is left to the heuristic */
    uint32_t task_row;
    uint32_t decisions; /* of this episode, the heuristic's included */
    uint32_t length;    /* those that went to the hub */
    uint64_t episode, tag;
    double reward; /* not yet sent */
    double episode_return;
    tb_behavior *behavior;
    tb_buffer observation; /* the previous one, which is also the stack */
    tb_buffer name;
} tb_agent_state;

typedef struct tb_ended_row {
    tb_agent agent;
    uint64_t tick;
    double reward, episode_return;
    uint32_t length;
    uint8_t truncated, gone;
    uint8_t leaving; /* in this exchange */
} tb_ended_row;

typedef struct tb_stat {
    double count, total, least, greatest, last;
} tb_stat;

/* All that lasts for one connection. All zeros is "no hub". */
typedef struct tb_session {
    tb_mode mode;
    int said_hello, spins, profiling;
    uint64_t slot_stride, slot_offset, first_generation;
    uint64_t messages_sent, messages_read;
    tb_header *header;
    size_t segment_size;
    tb_stat *shared_stats;
    uint32_t asked_behaviors, mapped_behaviors;
    int refused_stat;
    uint32_t names_told; /* of the parameters that the game reads */
    int awaits_segment, awaits_answer;
    uint64_t asked_ns; /* when it began to await either */
    uint64_t rings, epoch;
    uint32_t idle_ticks; /* since the last exchange */
    int reset_pending, reset_has_seed;
    int call_pending;
    tb_reader call; /* in the link's inbox, which is not touched until the call is done */
    tb_spinner spinner;
    tb_totals totals;
} tb_session;

typedef struct tb_commands tb_commands;

struct tb_bridge {
    tb_name engine, channel;
    int seeks_hub, launched, quit_pending, has_seed;
    tb_name launch_ticket;
    uint64_t seed;
    uint64_t budget_ns, fallback_ns;

    tb_link link;
    tb_session session;
    tb_name token, refused_token;
    uint64_t dialled_ns;
    tb_buffer message; /* the one being written */

    tb_behavior *behaviors[TB_MAX_BEHAVIORS];
    uint32_t behavior_count;
    tb_buffer agents;     /* tb_agent_state by slot; moves when it grows */
    tb_buffer free_slots; /* uint32_t */
    uint32_t alive_count, paused_count;

    uint64_t tick; /* sets the agents' phases: stops in a pause, and restarts at a reset */
    uint64_t frame, frame_wait_ns, tick_opened_ns, tick_wait_ns;
    uint32_t phase, phase_after_acting, next_behavior;
    tb_task task; /* the one being carried out */
    tb_buffer task_agents, task_tags;

    tb_buffer reports; /* each a task kind and zero-terminated text */
    tb_buffer text;    /* scratch */
    tb_buffer task_text, last_error;
    tb_buffer parameters;        /* a msgpack map */
    tb_buffer parameter_names;   /* tb_name: those that the game has asked for */
    tb_buffer stats, stat_names; /* tb_stat, tb_name */
    tb_commands *commands;
};

static inline size_t tb_value_bytes(uint32_t dtype) {
    return dtype == TB_UINT8 ? 1 : sizeof(float);
}

/* agent.c */
static inline tb_agent_state *tb_find_agent(const tb_bridge *bridge, tb_agent agent) {
    if ((uint32_t)agent >= TB_COUNT(tb_agent_state, bridge->agents)) return NULL;
    tb_agent_state *state = TB_ITEMS(tb_agent_state, bridge->agents) + (uint32_t)agent;
    return state->alive && state->generation == agent >> 32 ? state : NULL;
}
static inline int64_t tb_public_id(const tb_session *session, tb_agent agent) {
    uint64_t generation = (session->first_generation + (agent >> 32)) & ((1ull << 39) - 1);
    return (int64_t)(generation << 24 |
                     ((uint32_t)agent * session->slot_stride + session->slot_offset));
}
void tb_release_slot(tb_bridge *bridge, tb_agent agent);
/* Reports a value that an agent cannot use, after its behavior, name and id. */
void tb_agent_fault(tb_bridge *bridge, tb_agent agent, const char *what);

/* behavior.c */
int tb_is_name(const char *name);
/* Returns its index in a buffer of tb_name, to which it is added if it is new; or -1 if it is no
 * name, or there are `most` already. */
int tb_intern_name(tb_buffer *names, const char *name, uint32_t most);
void tb_behavior_free(tb_behavior *behavior);

/* episode.c */
void tb_restart_episode(tb_agent_state *state);
/* Forgets all that the hub was or would be told. With `begin_anew`, episodes start over too. */
void tb_abandon_episodes(tb_bridge *bridge, int begin_anew);
void tb_queue_ended(tb_bridge *bridge, tb_agent agent, tb_ending ending, int gone);
/* Returns 0 if the hub need not hear of this removal, so that the slot is free at once. */
int tb_queue_gone(tb_bridge *bridge, tb_agent agent);
uint32_t tb_choose_ended(tb_bridge *bridge, tb_behavior *behavior);
void tb_write_ended(tb_bridge *bridge, tb_behavior *behavior);

/* schedule.c */
static inline int tb_is_at_limit(const tb_agent_state *state) {
    return state->max_steps && state->decisions >= state->max_steps;
}
static inline int tb_decides_now(const tb_agent_state *state) {
    return state->due && state->begun && !state->paused && !tb_is_at_limit(state);
}
void tb_set_task_rows(tb_bridge *bridge, const tb_buffer *agents);
/* These fill `behavior->listed`. */
void tb_list_new(tb_bridge *bridge, tb_behavior *behavior);
void tb_list_ending(tb_bridge *bridge, tb_behavior *behavior);
/* Lists every behavior's due agents and leaving ended rows. Returns 0 if there are none.
 * `starts_tick` first marks the agents whose period has come round. */
int tb_count_rows(tb_bridge *bridge, int starts_tick);
/* Takes removed agents out of the list, and returns how many are left. */
uint32_t tb_drop_removed(const tb_bridge *bridge, tb_buffer *list);
void tb_count_decision(tb_agent_state *state);
void tb_leave_unaided(tb_agent_state *state, tb_agent agent);

/* observe.c */
void tb_prepare_frames(tb_bridge *bridge, tb_behavior *behavior);
void tb_commit_decisions(tb_bridge *bridge, tb_behavior *behavior);
/* Copies the deciding rows' unstacked frames to their agents, who repeat them if they are removed.
 * It is put off until the hub has the exchange, or until an agent is about to be removed. */
void tb_keep_sent_frames(tb_bridge *bridge, tb_behavior *behavior);
void tb_commit_last_observations(tb_bridge *bridge, tb_behavior *behavior);

/* segment.c */
/* Asks the hub for a new segment and returns 0, unless this exchange's rows fit. */
int tb_ensure_room(tb_bridge *bridge);
int tb_map_segment(tb_bridge *bridge, tb_reader message);

/* exchange.c */
void tb_ring(tb_bridge *bridge);
int tb_is_answered(const tb_session *session);
/* Waits for the segment or the answer; less if a call comes, the link breaks or time is up. */
void tb_await_hub(tb_bridge *bridge, uint64_t timeout_ns);
void tb_take_answer(tb_bridge *bridge);

/* session.c */
/* Starts a message of `field_count` fields besides its type. */
tb_buffer *tb_begin_message(tb_bridge *bridge, const char *type, uint32_t field_count);
void tb_send_message(tb_bridge *bridge);
/* Looks for a hub, or reads what it has sent. Never waits. Stops at a call. */
void tb_poll_hub(tb_bridge *bridge);
void tb_disconnect(tb_bridge *bridge);

/* report.c */
const char *tb_non_finite_name(double value);
int tb_is_finite(double value);
int tb_take_report(tb_bridge *bridge, tb_task *task);
/* Empties the bridge's scratch text, for tb_buffer_print. */
tb_buffer *tb_new_text(tb_bridge *bridge);

/* parameters.c */
void tb_tell_parameter_names(tb_bridge *bridge);

/* stats.c */
void tb_publish_stats(tb_bridge *bridge);

/* tensor.c */
uint64_t tb_tensor_bytes(const tb_tensor *tensor); /* spelt out */

/* command.c */
/* Fills the task, or answers the pending call by itself. */
void tb_start_call(tb_bridge *bridge, tb_task *task);
void tb_finish_call(tb_bridge *bridge);
void tb_commands_free(tb_commands *commands);

#endif
