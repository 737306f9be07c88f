/* The core's own state, and what its files ask of one another. */
#ifndef TB_BRIDGE_H
#define TB_BRIDGE_H

#include "doorbell.h"
#include "link.h"
#include "msgpack.h"
#include "tickbridge_policy.h"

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
    tb_buffer gathered; /* the heap's column, from which the agents' own policies read */
    tb_buffer labels;   /* a msgpack list, or empty */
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
    double *ended_return, *ended_group_return;
    int32_t *team, *ended_team, *group, *ended_group;
    float *group_reward, *ended_group_reward, *place, *ended_place;
    int64_t *ended_episode, *ended_group_episode;
    uint8_t *decider; /* a tb_decider, written after the answer for rows left to the game */
} tb_tables;

/* What the hub asks for a row, in the `heuristic` column. */
typedef enum tb_request {
    TB_USE_ACTIONS,
    TB_USE_HEURISTIC,
    TB_LEAVE_TO_GAME,
    TB_OVERRULE_HEURISTIC /* it runs, for its random numbers, but the hub's actions count */
} tb_request;

typedef enum tb_decider { TB_BY_HUB, TB_BY_HEURISTIC, TB_BY_POLICY, TB_BY_NOBODY } tb_decider;

/* A deciding row, as the engine remembers it until the answer. */
typedef struct tb_sent_row {
    tb_agent agent;
    uint64_t episode;
} tb_sent_row;

typedef struct tb_behavior {
    tb_name name;
    uint32_t index;
    tb_behavior_spec spec; /* its own copy */
    tb_buffer packed_spec;
    tb_buffer description; /* of the spec and its first owner, for an error */
    tb_buffer model;       /* the path of the game's own, as text */
    tb_buffer settings;    /* text: every value that its agents have had, up to a few for a name */
    tb_buffer said_changes;
    int has_untold_settings;
    tb_sensor *sensors;
    uint32_t *branches;
    uint32_t sensor_count, branch_count, continuous_count, mask_size;
    size_t observation_bytes; /* one agent's, over all sensors */

    tb_buffer
        members; /* tb_agent, oldest first; those that were removed stay until the next tick */
    int has_removed, has_new, may_end, at_limit;
    int may_be_uneven; /* see tb_spread_decisions */
    int has_unkept;    /* see tb_keep_sent_frames */

    tb_tables tables;
    uint32_t asked_rows, asked_ended_rows; /* of the layout that the hub is making */
    uint32_t rows, ended_rows;             /* of this exchange */

    tb_buffer listed, due, acting, unaided; /* tb_agent; unaided ones are left to their heuristic */
    tb_buffer unobserved;                   /* tb_agent: due, and left to their own policies */
    tb_buffer thinking;  /* uint32_t: the rows of `acting` whose policies have yet to run */
    uint8_t *masks;      /* where the observe task writes them */
    tb_buffer own_masks; /* the heap's column */
    tb_buffer sent;      /* tb_sent_row */
    tb_buffer continuous, discrete; /* the acting agents' actions, copied out and checked */
    tb_buffer ended;                /* tb_ended_row, each followed by its observation */
    uint64_t quiet_until_ns;        /* outside lockstep, faults are reported now and then */
    int warned_of_heuristic;
} tb_behavior;

typedef enum tb_ending { TB_GOES_ON, TB_TRUNCATED, TB_TERMINATED } tb_ending;

typedef struct tb_agent_state {
    uint32_t generation;
    uint32_t period, offset, max_steps;
    uint32_t offset_alone; /* while it plays its policy with no hub; TB_ANY_OFFSET until chosen */
    uint8_t takes_any_offset, settings_checked;
    uint8_t alive, paused;
    uint8_t due;                   /* by its period or on request; stays set until it has decided */
    uint8_t ending;                /* a tb_ending */
    uint8_t begun;                 /* its episode has had its TB_TASK_BEGIN_EPISODE */
    uint8_t stacking;              /* `observation` is of this episode */
    uint8_t announced;             /* the hub knows its id */
    uint8_t bad_reward, bad_frame; /* not finite; the next decision is left to the heuristic */
    uint8_t needs_hub;
    uint8_t overruled;   /* see TB_OVERRULE_HEURISTIC */
    uint32_t answer_row; /* 1 + its row of the answered exchange, while the game decides for it */
    uint32_t task_row;
    int32_t team, group;
    float place[3];
    uint32_t decisions;     /* of this episode, the heuristic's included */
    uint32_t length;        /* those that went to the hub */
    uint64_t episode;       /* unique in this engine */
    uint64_t ended_episode; /* the one before, until this one's TB_TASK_BEGIN_EPISODE is done */
    uint64_t tag;
    double reward;       /* not yet sent */
    double group_reward; /* the part of `reward` that its group earned */
    double group_seen;   /* its group's `earned` when it was last paid */
    double episode_return;
    tb_behavior *behavior;
    tb_buffer observation; /* the previous one, which is also the stack; then its mask */
    tb_policy *policy;
    int deterministic;
    uint64_t policy_seed, policy_stream;
    tb_buffer policy_state; /* the policy's state, and then the skill's */
    float skill, handicap;
    uint64_t skill_episode; /* the one that the skill's state belongs to */
    tb_buffer name, settings;
} tb_agent_state;

typedef struct tb_ended_row {
    tb_agent agent;
    uint64_t tick;
    uint64_t episode;
    uint64_t group_episode; /* the one that it left, or 0 */
    double reward, episode_return, group_reward, group_return;
    int32_t team, group;
    float place[3];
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
    int ties_stats; /* the hub wants each sample with its episode */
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
    int goodbye_pending; /* it came behind an answer, whose tick is played first */
    tb_reader call;      /* in the link's inbox, which is not touched until the call is done */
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
    tb_buffer message;        /* the one being written */
    tb_buffer early_messages; /* for tb_reconnect: each a size_t and that many bytes */

    tb_behavior *behaviors[TB_MAX_BEHAVIORS];
    uint32_t behavior_count;
    tb_buffer agents;     /* tb_agent_state by slot; moves when it grows */
    tb_buffer free_slots; /* uint32_t */
    uint32_t alive_count, paused_count;
    uint64_t episodes; /* numbers given out so far, to agents' episodes and to groups' */

    tb_buffer groups, group_totals; /* group.c's */
    int groups_may_end, groups_end, groups_changed, warned_of_no_group;

    uint64_t tick; /* sets the agents' phases: stops in a pause, and restarts at a reset */
    uint64_t frame, frame_wait_ns, tick_opened_ns, tick_wait_ns;
    uint32_t phase, phase_after_acting, next_behavior;
    tb_task task; /* the one being carried out */
    tb_buffer task_agents, task_tags;
    int observes_for_hub; /* the observe task's rows go to the segment */

    uint32_t offsets_given;
    uint64_t policy_streams;                          /* random streams given out so far */
    tb_buffer batch_rows, batch_states, batch_failed; /* of one policy's batch */

    tb_buffer reports;         /* each a task kind and zero-terminated text */
    uint32_t left_out_reports; /* since `reports` was last empty */
    int has_queued_error;
    tb_buffer text; /* scratch */
    tb_buffer task_text, last_error;
    tb_buffer parameters;        /* a msgpack map */
    tb_buffer parameter_names;   /* tb_name: those that the game has asked for */
    tb_buffer stats, stat_names; /* tb_stat, tb_name */
    tb_buffer samples;           /* stats.c's */
    tb_buffer events;            /* event.c's */
    tb_commands *commands;
};

static inline size_t tb_value_bytes(uint32_t dtype) {
    return dtype == TB_UINT8 ? 1 : sizeof(float);
}

static inline int tb_is_task_for_agents(const tb_task *task) {
    return task->kind >= TB_TASK_BEGIN_EPISODE && task->kind <= TB_TASK_HEURISTIC;
}

/* Visits the living and the dead. */
#define TB_EACH_SLOT(state, bridge) TB_EACH(tb_agent_state, state, (bridge)->agents)

/* agent.c */
static inline int tb_is_switched_off(const tb_bridge *bridge, const tb_agent_state *state) {
    return state->needs_hub && bridge->session.mode == TB_MODE_OFFLINE;
}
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
void tb_mark_ending(tb_bridge *bridge, tb_agent_state *state, tb_ending ending);
/* Reports an error after the agent's behavior, name and id; outside lockstep, only now and then. */
void tb_agent_error(tb_bridge *bridge, tb_agent agent, const char *text);
/* The same, for a value that the agent cannot use. */
void tb_agent_fault(tb_bridge *bridge, tb_agent agent, const char *what);

/* tick.c: holds the open tick's exchange once more, with the rows that have not been sent. */
void tb_plan_again(tb_bridge *bridge);

/* behavior.c */
int tb_is_name(const char *name);
/* Returns its index in a buffer of tb_name, to which it is added if it is new; or -1 if it is no
 * name, or there are `most` already. */
int tb_intern_name(tb_buffer *names, const char *name, uint32_t most);
void tb_behavior_free(tb_behavior *behavior);

/* episode.c */
void tb_restart_episode(tb_bridge *bridge, tb_agent_state *state);
/* Forgets all that the hub was or would be told. With `begin_anew`, episodes start over too. */
void tb_abandon_episodes(tb_bridge *bridge, int begin_anew);
void tb_queue_ended(tb_bridge *bridge, tb_agent agent, tb_ending ending, int gone);
/* Returns 0 if the hub need not hear of this removal, so that the slot is free at once. */
int tb_queue_gone(tb_bridge *bridge, tb_agent agent);
uint32_t tb_choose_ended(tb_bridge *bridge, tb_behavior *behavior);
void tb_write_ended(tb_bridge *bridge, tb_behavior *behavior);

/* group.c */
int tb_is_group_truncated(tb_bridge *bridge, int32_t number);
/* Adds to a member's reward what its group has earned since it was last paid. */
void tb_pay_member(tb_bridge *bridge, tb_agent_state *state);
/* Notes in the row that its agent leaves the group's episode, unless that ends too. */
void tb_note_departure(tb_bridge *bridge, tb_ended_row *row);
/* For a row that travels now: whether more will be told of the group's episode that it left. */
int tb_is_owed(tb_bridge *bridge, const tb_ended_row *row);
/* Before the last observations: marks the members of the groups that end. */
void tb_mark_groups(tb_bridge *bridge);
/* After them: begins those groups' next episodes. */
void tb_restart_groups(tb_bridge *bridge);
void tb_abandon_groups(tb_bridge *bridge, int begin_anew);
void tb_tell_group_totals(tb_bridge *bridge);

/* schedule.c */
static inline int tb_is_at_limit(const tb_agent_state *state) {
    return state->max_steps && state->decisions >= state->max_steps;
}
static inline int tb_decides_now(const tb_agent_state *state) {
    return state->due && state->begun && !state->paused && !tb_is_at_limit(state);
}
void tb_set_task_rows(tb_bridge *bridge, const tb_buffer *agents);
/* Marks the agents that have used their `max_steps`. */
void tb_mark_limits(tb_bridge *bridge, tb_behavior *behavior);
/* These fill `behavior->listed`. */
void tb_list_new(tb_bridge *bridge, tb_behavior *behavior);
void tb_list_ending(tb_bridge *bridge, tb_behavior *behavior);
/* Lists every behavior's due agents and leaving ended rows. Returns 0 if there are none.
 * `starts_tick` first marks the agents whose period has come round. */
int tb_count_rows(tb_bridge *bridge, int starts_tick);
/* Takes removed agents out of the list, and returns how many are left. */
uint32_t tb_drop_removed(const tb_bridge *bridge, tb_buffer *list);
void tb_count_decision(tb_agent_state *state);

/* spread.c */
/* Chooses the `offset_alone` of those that take any, after agents or their schedules changed. */
void tb_spread_decisions(tb_bridge *bridge, tb_behavior *behavior);

/* settings.c */
/* Warns if the agent's settings are not those that its policy was trained with. */
void tb_check_settings(tb_bridge *bridge, tb_agent_state *state);

/* decide.c */
typedef struct tb_actions {
    float *continuous;
    int32_t *discrete;
} tb_actions;
/* A row of the behavior's own copy of the actions. */
tb_actions tb_actions_at(const tb_behavior *behavior, size_t row);
void tb_reserve_actions(tb_behavior *behavior, size_t rows);
void tb_copy_actions(const tb_behavior *behavior, tb_actions to, tb_actions from, size_t rows);
/* Tells the hub what the game chose, if it was the hub that left this decision to the game. */
void tb_tell_actions(tb_agent_state *state, tb_decider decider, tb_actions actions);
void tb_leave_unaided(tb_agent_state *state, tb_agent agent);
/* For an agent that has observed, and gets no actions from the hub. */
void tb_leave_to_game(tb_agent_state *state, tb_agent agent);
/* Lists who decides for the due agents, since the hub is absent or late. */
void tb_decide_alone(tb_bridge *bridge, tb_behavior *behavior);
/* Lists who acts on the hub's answer, and how. */
void tb_take_actions(tb_bridge *bridge, tb_behavior *behavior);
void tb_finish_heuristic(tb_bridge *bridge);

/* own_policy.c */
/* Fills in the actions of the behavior's `thinking` rows. Those that fail use their heuristic. */
void tb_run_policies(tb_bridge *bridge, tb_behavior *behavior);
/* Starts every agent's random stream anew, from the hub's seed. */
void tb_seed_policies(tb_bridge *bridge);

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
/* Sends an array of structs as the `data` of as many messages as it needs. */
void tb_send_records(tb_bridge *bridge, const char *type, const uint8_t *records, uint32_t count,
                     uint32_t record_size);
/* Looks for a hub, or reads what it has sent. Never waits. Stops at a call. */
void tb_poll_hub(tb_bridge *bridge);
void tb_disconnect(tb_bridge *bridge);
/* Takes the channel and the launch ticket from the environment. Returns 0 if it names no channel.
 */
int tb_read_environment(tb_bridge *bridge);

/* report.c */
const char *tb_non_finite_name(double value);
int tb_is_finite(double value);
/* Packs a text field, cut to a length that a report may have. NULL is an empty text. */
void tb_pack_report_field(tb_buffer *out, const char *key, const char *text);
int tb_take_report(tb_bridge *bridge, tb_task *task);
/* Empties the bridge's scratch text, for tb_buffer_print. */
tb_buffer *tb_new_text(tb_bridge *bridge);

/* parameters.c */
void tb_tell_parameter_names(tb_bridge *bridge);

/* stats.c */
void tb_publish_stats(tb_bridge *bridge);
/* After TB_TASK_BEGIN_EPISODE: its agents' samples now count for their new episodes. */
void tb_finish_beginning(tb_bridge *bridge);
void tb_forget_stats(tb_bridge *bridge);

/* event.c */
void tb_tell_repeated_events(tb_bridge *bridge);

/* tensor.c */
uint64_t tb_tensor_bytes(const tb_tensor *tensor); /* spelt out */

/* command.c */
/* Fills the task, or answers the pending call by itself. */
void tb_start_call(tb_bridge *bridge, tb_task *task);
void tb_finish_call(tb_bridge *bridge);
void tb_commands_free(tb_commands *commands);

#endif
