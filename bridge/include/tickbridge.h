/* tickbridge: the engine's side of the bridge, for any C or C++ engine.
 *
 * The core decides what happens when; the engine carries out the tasks that it is handed.
 * One tick:
 *
 *     tb_tick_open(bridge, frame);
 *     while (tb_next_task(bridge, &task)) carry_out(&task);
 *     ... the game's scripts ...
 *     tb_tick_close(bridge);
 *     while (tb_next_task(bridge, &task)) carry_out(&task);
 *     ... the physics step ...
 *
 * Who decides: the hub, if there is one; else the agent's own policy; else its heuristic. In real
 * time the next in that order also covers a hub that is late.
 * Threads: call everything on one bridge from one thread. The core starts none.
 * Text: UTF-8, zero-terminated, and copied where the core keeps it.
 * Re-entry: while carrying out a task, the game may call anything but tb_tick_open,
 * tb_tick_close, tb_next_task and tb_destroy.
 * Mistakes: a stale agent, a row or an index out of range is never undefined behaviour. What a
 * person should hear of comes back as a TB_TASK_WARNING or TB_TASK_ERROR, and goes to the hub too.
 * Memory: once the number of agents has stopped growing, a tick allocates nothing. Running out of
 * memory ends the process.
 */
#ifndef TICKBRIDGE_H
#define TICKBRIDGE_H

#include <stddef.h>
#include <stdint.h>

#if defined(TB_STATIC)
#define TB_API
#elif defined(_WIN32) && defined(TB_BUILDING)
#define TB_API __declspec(dllexport)
#elif defined(_WIN32)
#define TB_API __declspec(dllimport)
#else
#define TB_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define TB_PROTOCOL_VERSION 2

/* Limits. Anything past one is refused with an error. */
#define TB_MAX_BEHAVIORS 256
#define TB_MAX_AGENTS 262144          /* in one engine at one time */
#define TB_MAX_SENSORS 64             /* of one behavior */
#define TB_MAX_OBSERVATION (1u << 26) /* values of one sensor, its stack included */
#define TB_MAX_ACTIONS 65536          /* continuous actions; and choices of all branches */
#define TB_MAX_NAME 255               /* bytes of a behavior's, sensor's or stat's name */
#define TB_MAX_SETTINGS 65536         /* bytes of an agent's settings */
#define TB_MAX_STATS 256              /* different names */
#define TB_MAX_MESSAGE (64u << 20)    /* bytes of a control message */
#define TB_MAX_NESTING 32             /* lists and maps inside one another in a message */

/* ---- The bridge ---------------------------------------------------------------------------- */

typedef struct tb_bridge tb_bridge;

typedef struct tb_config {
    const char *engine;   /* shown to people, such as "Godot 4.6" */
    const char *channel;  /* NULL for "default"; the variable TICKBRIDGE_CHANNEL overrides it */
    uint32_t connect;     /* 0: seek a hub only if TICKBRIDGE_CHANNEL is set (release builds) */
    uint32_t budget_us;   /* real time: the longest that one frame waits for actions */
    uint32_t fallback_ms; /* real time: agents decide without an answer that is this late */
} tb_config;

typedef enum tb_mode {
    TB_MODE_OFFLINE = 0, /* no hub: agents use their own policy or their heuristic */
    TB_MODE_LOCKSTEP = 1,
    TB_MODE_REALTIME = 2
} tb_mode;

/* Returns a config that connects by itself, with a budget of 1 ms and a fallback after 250 ms. */
TB_API tb_config tb_default_config(void);

/* Makes a bridge, which the caller frees with tb_destroy.
 * If a hub is waiting, the greeting is done on return, so that tb_get_seed and tb_parameter can be
 * used before the game builds its world. Otherwise the bridge looks for one as the game plays. */
TB_API tb_bridge *tb_create(const tb_config *config);

/* Reports the remaining agents as gone, says goodbye and frees everything. Accepts NULL. */
TB_API void tb_destroy(tb_bridge *bridge);

/* Returns whether a hub is connected, and how. That may change in any tb_next_task, as a hub comes
 * or goes. */
TB_API tb_mode tb_get_mode(const tb_bridge *bridge);

/* 1 if a hub started this process. When its hub is gone, such an engine gets TB_TASK_QUIT and
 * no more tasks for its agents. */
TB_API int tb_is_launched(const tb_bridge *bridge);

/* For a copy of a launched process, made by fork() before the first tb_tick_open or during a
 * command. It leaves the original's hub without a goodbye, and joins the one that the environment
 * now names, which must have the same settings. Before the first tick, that hub hears again all
 * that the game has reported. Later, its first exchange is in the tick that is open, and the agents
 * that were waiting for the old hub's actions choose their own. */
TB_API void tb_reconnect(tb_bridge *bridge);

/* 1 and the seed, if the hub has given one in its greeting or in a reset. */
TB_API int tb_get_seed(const tb_bridge *bridge, uint64_t *seed);

/* Tells the person and the hub of a problem that the plugin found. An error ends a lockstep run. */
TB_API void tb_warn(tb_bridge *bridge, const char *text);
TB_API void tb_error(tb_bridge *bridge, const char *text);

/* Something that happened in the game and that a test should hear of. */
typedef struct tb_event {
    const char *kind;     /* "script_error", "failed" for the game's own checks, or another word */
    const char *text;     /* for people */
    const char *source;   /* such as "res://door.gd:12" or a node's path; may be NULL */
    float position[3];    /* in the game's world */
    uint32_t dimensions;  /* of `position`: 2 or 3, or 0 if the event has no place */
    uint32_t in_callback; /* an agent's or a sensor's own code raised it. The core sets this itself
                             during a task for agents. */
} tb_event;

/* Sends the event to the hub at once, and shows nothing in the game. Equal events of one exchange
 * are counted rather than sent. None is dropped. */
TB_API void tb_report_event(tb_bridge *bridge, const tb_event *event);

/* The text of the newest error, valid until the next one; for bindings that throw. */
TB_API const char *tb_last_error(const tb_bridge *bridge);

/* For a sensor that must draw, in an engine that cannot. If the hub launched this engine and its
 * first exchange is still to come, the hub starts it again with a display. Otherwise the hub
 * reports an error. */
TB_API void tb_need_display(tb_bridge *bridge);

/* ---- Behaviors ----------------------------------------------------------------------------- */

typedef enum tb_dtype {
    TB_FLOAT32 = 0,
    TB_UINT8 = 1 /* a byte b stands for b / 255 */
} tb_dtype;

/* What the values mean, so that a learner can choose a network. The layout is the same for all. */
typedef enum tb_sensor_kind {
    TB_SENSOR_VECTOR = 0,
    TB_SENSOR_RAYS = 1,
    TB_SENSOR_GRID = 2,
    TB_SENSOR_BUFFER = 3,
    TB_SENSOR_IMAGE = 4
} tb_sensor_kind;

typedef struct tb_sensor_spec {
    const char *name;
    uint32_t kind;     /* a tb_sensor_kind */
    uint32_t dtype;    /* a tb_dtype */
    uint32_t rank;     /* 1 to 3 */
    uint32_t shape[3]; /* of one frame: (n), (rows, n) or (h, w, c) */
    uint32_t stack;    /* frames kept, 1 or more; oldest first on the last axis */
    uint32_t label_count;
    const char *const *labels; /* what the first values of a frame's last axis stand for */
} tb_sensor_spec;

/* A name for one branch, or for a run of continuous actions. */
typedef struct tb_action_name {
    const char *name;
    uint32_t discrete; /* 1: the next branch, of `size` choices. 0: the next `size` continuous */
    uint32_t size;
} tb_action_name;

typedef struct tb_behavior_spec {
    const char *name;
    const tb_sensor_spec *sensors;
    const uint32_t *branches; /* the number of choices of each discrete action */
    uint32_t sensor_count;
    uint32_t branch_count;
    uint32_t continuous_count;
    uint32_t action_name_count;         /* 0, or enough to cover all actions */
    const tb_action_name *action_names; /* in the game's order, which some models' outputs keep */
    const char *model; /* the path of the game's own model, which trainers leave alone; or NULL */
} tb_behavior_spec;

/* Returns the behavior's index, counted from 0; the same one for the same name. `owner` names who
 * asks, such as a node's path. Returns -1, with an error, if the spec is invalid or differs from
 * the one that the name already has; that error names both owners. Owners need not agree on `model`
 * and `labels`: the last ones given count. */
TB_API int32_t tb_behavior_add(tb_bridge *bridge, const tb_behavior_spec *spec, const char *owner);

/* ---- Agents -------------------------------------------------------------------------------- */

/* A slot in the low 32 bits and a generation above them. 0 is no agent. */
typedef uint64_t tb_agent;

/* As a decision_offset, this is 0 under a hub or a heuristic. With no hub, the agents that have it
 * and play their own policy are spread evenly over their period, the same way in every run. */
#define TB_ANY_OFFSET UINT32_MAX

typedef struct tb_agent_config {
    const char *name; /* for error messages; may be NULL */
    uint64_t tag;     /* the engine's own, such as a pointer; handed back in tasks */
    uint32_t behavior;
    uint32_t decision_period; /* decides when tick % period == offset % period; 0: on request */
    uint32_t decision_offset;
    uint32_t max_steps; /* decisions after which an episode is truncated; 0: no limit */
} tb_agent_config;

/* Returns 0, with an error, past TB_MAX_AGENTS or for an unknown behavior. The agent's first
 * episode begins in the next tb_tick_open or tb_tick_close. */
TB_API tb_agent tb_agent_add(tb_bridge *bridge, const tb_agent_config *config);

/* Removes the agent, and makes its handle stale. The hub gets a row that is `gone` and repeats the
 * agent's previous observation. Its episode terminates, unless that or its group's has just been
 * truncated. */
TB_API void tb_agent_remove(tb_bridge *bridge, tb_agent agent);

/* As tb_agent_remove, for an agent whose scene is closing: an episode under way is truncated. */
TB_API void tb_agent_withdraw(tb_bridge *bridge, tb_agent agent);

/* Changes these three values of the agent's tb_agent_config, at any time. */
TB_API void tb_agent_set_schedule(tb_bridge *bridge, tb_agent agent, uint32_t decision_period,
                                  uint32_t decision_offset, uint32_t max_steps);

/* Tells what gives the agent's observations and actions their meaning, such as a ray's length; call
 * it after tb_agent_add. Each line is a name, a tab and a value. The core adds `decision_period`,
 * as the agent was added. Trained policies remember the lines. If a value differs when the agent's
 * own policy first decides, it plays on, and a warning says what has changed. */
TB_API void tb_agent_add_settings(tb_bridge *bridge, tb_agent agent, const char *settings);

/* A paused agent makes no decisions. Ticks are not counted while every agent is paused. */
TB_API void tb_agent_set_paused(tb_bridge *bridge, tb_agent agent, int paused);

/* For an agent that exists only to test the game. While there is no hub it begins no episode, and
 * nothing decides for it. */
TB_API void tb_agent_set_needs_hub(tb_bridge *bridge, tb_agent agent, int needs_hub);

/* Says where the agent is, in 2 or 3 `dimensions`; 0 for nowhere. Its rows carry the latest place,
 * so call this while it observes. */
TB_API void tb_agent_set_place(tb_bridge *bridge, tb_agent agent, const float *position,
                               uint32_t dimensions);

/* Makes the agent decide in the next tick, whatever its decision period. */
TB_API void tb_request_decision(tb_bridge *bridge, tb_agent agent);

/* Add to what an agent has earned since its last decision; the second takes `count` agents and a
 * reward for each. A reward that is not finite is an error and is left out. */
TB_API void tb_add_reward(tb_bridge *bridge, tb_agent agent, double reward);
TB_API void tb_add_rewards(tb_bridge *bridge, const tb_agent *agents, const double *rewards,
                           uint32_t count);

/* Mark the episode as won or lost (terminated), or as cut short (truncated). These only mark the
 * agent; the episode ends in the next tb_tick_close. If both are called, the episode counts as
 * terminated. */
TB_API void tb_end_episode(tb_bridge *bridge, tb_agent agent);
TB_API void tb_truncate_episode(tb_bridge *bridge, tb_agent agent);

/* ---- Agents' own policies ------------------------------------------------------------------ */

/* tickbridge_policy.h loads one from the bytes of a .tbpolicy file. */
struct tb_policy;

/* Gives the agent a policy, or with NULL takes it away; at any time. The core retains it. Where the
 * hub does not decide, the agent then gets TB_TASK_OBSERVE and TB_TASK_ACT as it would from a hub,
 * and a behavior's agents that share a policy run as one batch. Its memory starts empty with each
 * episode and each new policy. With `deterministic` it takes the most likely actions; otherwise it
 * samples them.
 *
 * Returns 0 if the policy does not fit the behavior, and tb_last_error says what has changed. That
 * becomes an error only when the policy is needed, so a hub can train its successor. */
TB_API int tb_agent_set_policy(tb_bridge *bridge, tb_agent agent, struct tb_policy *policy,
                               int deterministic);

/* From 0, which plays about as well as random actions, to 1, which is the whole policy and the
 * default; at any time. It weakens only the agent's own policy, never a hub or a heuristic. Values
 * outside that range count as its nearer end, and NaN is an error. */
TB_API void tb_agent_set_skill(tb_bridge *bridge, tb_agent agent, float skill);

/* Sampling repeats: it follows from the hub's latest seed, or from 0, and from the order in which
 * agents were added. This sets another seed for one agent and its later policies, until
 * the hub gives a seed. It empties the policy's memory. */
TB_API void tb_agent_seed_policy(tb_bridge *bridge, tb_agent agent, uint64_t seed);

/* ---- Teams and groups ---------------------------------------------------------------------- */

/* `team` is the agent's side in self-play. The agents of one `group`, whatever their behavior,
 * share rewards and end their episodes together; 0 is no group. Both start as 0, and may change at
 * any time. A paused agent stays a member, unless it has yet to decide in its episode. */
TB_API void tb_agent_set_team(tb_bridge *bridge, tb_agent agent, int32_t team, int32_t group);

/* Adds the whole reward to each member's. The hub is also told what to pay those who have left the
 * group's episode, by being removed or by ending their own. */
TB_API void tb_add_group_reward(tb_bridge *bridge, int32_t group, double reward);

/* These mark every member, as tb_end_episode and tb_truncate_episode do. A group's episode also
 * ends, marking nobody, when members begin anew and none from before is still playing. */
TB_API void tb_end_group_episode(tb_bridge *bridge, int32_t group);
TB_API void tb_truncate_group_episode(tb_bridge *bridge, int32_t group);

/* ---- Ticks and tasks ----------------------------------------------------------------------- */

typedef enum tb_task_kind {
    TB_TASK_BEGIN_EPISODE = 1, /* reset these agents */
    TB_TASK_OBSERVE = 2,       /* write each agent's sensors, and its mask */
    TB_TASK_OBSERVE_LAST = 3,  /* write each agent's sensors: its episode is over */
    TB_TASK_ACT = 4,           /* apply `continuous` and `discrete` */
    TB_TASK_HEURISTIC = 5,     /* these agents choose and apply actions; see tb_report_actions */
    TB_TASK_RESET = 6,         /* seed the game if `has_seed`; every agent then begins an episode */
    TB_TASK_WARNING = 7,       /* show `text` */
    TB_TASK_ERROR = 8,         /* show `text` */
    TB_TASK_QUIT = 9,          /* end the process; handed out once */
    TB_TASK_COMMAND = 10       /* see "Commands" */
} tb_task_kind;

/* Pointers belong to the core and are valid until the next tb_next_task. An engine ignores kinds
 * that it does not know. */
typedef struct tb_task {
    uint32_t kind;     /* a tb_task_kind */
    uint32_t behavior; /* all agents of a task have the same one */
    uint32_t count;    /* rows */
    uint32_t has_seed;
    uint64_t seed;
    const tb_agent *agents;  /* [count], oldest first. Skip a 0: it was removed during the task */
    const uint64_t *tags;    /* [count] */
    const float *continuous; /* [count, continuous_count], finite */
    const int32_t *discrete; /* [count, branch_count], in range */
    const char *text;
    uint64_t command_tag; /* see "Commands" */
    uint64_t object_tag;
} tb_task;

/* Call before the game's scripts, and then take tasks: the agents that are due observe and act.
 * `frame` is any number that changes when a new frame is drawn: in real time, the ticks of one
 * frame share one budget. */
TB_API void tb_tick_open(tb_bridge *bridge, uint64_t frame);

/* Call after the game's scripts, and then take tasks: the episodes that are marked end, and the
 * next ones begin. */
TB_API void tb_tick_close(tb_bridge *bridge);

/* Makes the next tb_tick_open ring even if no agent decides. In lockstep, the hub's commands can
 * then reach the game at exactly that tick. */
TB_API void tb_request_exchange(tb_bridge *bridge);

/* Returns 1 and a task, or 0 when this half of the tick is done. It is here that the core waits
 * for the hub. */
TB_API int tb_next_task(tb_bridge *bridge, tb_task *task);

/* During TB_TASK_HEURISTIC, call this for each row between choosing and applying its actions, so
 * that the hub and recordings learn them. In a replay it overwrites them with the recorded ones.
 * The arrays have continuous_count and branch_count values. Actions that are not finite or are out
 * of range get a warning, and the hub does not learn them. */
TB_API void tb_report_actions(tb_bridge *bridge, uint32_t row, float *continuous,
                              int32_t *discrete);

/* ---- Writing observations ------------------------------------------------------------------ */

/* One frame of one sensor. The fields are public so that a binding can write without a call for
 * each value, if it keeps `count` as the functions below do. */
typedef struct tb_writer {
    void *data;          /* `size` values of `dtype` */
    uint32_t dtype;      /* a tb_dtype */
    uint32_t size;       /* h * w * c */
    uint32_t shape[3];   /* (h, w, c); a lower rank is padded with 1 in front */
    uint32_t count;      /* values given so far, those that did not fit included */
    uint32_t strays;     /* [h, w, c] writes that lay outside the shape */
    uint32_t dropped;    /* entities that did not fit in a buffer sensor */
    uint32_t non_finite; /* the core's own from here on */
    uint32_t sensor;
    uint32_t row;
    uint64_t opened_ns;
} tb_writer;

/* During an observe task, points `writer` at a row's zeroed frame, until the next tb_next_task.
 * At any other time, or out of range, the writer has size 0 and takes nothing. */
TB_API void tb_writer_open(tb_bridge *bridge, uint32_t row, uint32_t sensor, tb_writer *writer);

/* Too many values were cut and too few stay padded with zeros: warns of either, once for each
 * behavior and sensor. Leaves the writer with size 0. */
TB_API void tb_writer_close(tb_bridge *bridge, tb_writer *writer);

/* Points `writer` at the caller's own memory, which is left as it is. For tests of sensors. */
TB_API void tb_writer_init(tb_writer *writer, void *data, const tb_sensor_spec *spec);

/* Append one value, or `count` values. Into a uint8 sensor, a float is clamped to 0..1, scaled by
 * 255 and rounded. Into a float sensor, a byte is divided by 255. */
TB_API void tb_write(tb_writer *writer, float value);
TB_API void tb_write_floats(tb_writer *writer, const float *values, uint32_t count);
TB_API void tb_write_bytes(tb_writer *writer, const uint8_t *values, uint32_t count);

/* Appends `count` values: 1 at `index` and 0 elsewhere; all 0 if `index` is out of range. */
TB_API void tb_write_one_hot(tb_writer *writer, int32_t index, uint32_t count);

/* Sets one value by its flat index. Appending goes on after the highest index so far. */
TB_API void tb_write_at(tb_writer *writer, uint32_t index, float value);

/* Sets one cell. A frame that is written this way counts as complete; the rest stays zero. */
TB_API void tb_write_cell(tb_writer *writer, uint32_t h, uint32_t w, uint32_t c, float value);

/* Writes one sensor for every row of the observe task, from `values`[count, values_per_row] of
 * the given tb_dtype. */
TB_API void tb_write_rows(tb_bridge *bridge, uint32_t sensor, const void *values, uint32_t dtype,
                          uint32_t values_per_row);

/* During TB_TASK_OBSERVE, a row's mask: a byte for each choice of each branch, end to end, all 1
 * (allowed) to start with. The rows lie end to end too. NULL at any other time, or if the behavior
 * has no discrete actions. Forbidding a whole branch is an error. */
TB_API uint8_t *tb_mask(tb_bridge *bridge, uint32_t row);

/* While the hub profiles, the time from tb_writer_open to tb_writer_close counts toward a sensor.
 * Work that is done for all rows at once, such as drawing, is added with tb_add_sensor_time
 * during the observe task. */
TB_API int tb_is_profiling(const tb_bridge *bridge);
TB_API void tb_add_sensor_time(tb_bridge *bridge, uint32_t sensor, uint64_t nanoseconds);

/* ---- Sensors ------------------------------------------------------------------------------- */

/* An engine gathers hits, objects and pixels; these encode them, the same everywhere. Each
 * sets every value that it covers. */

typedef enum tb_ray_order {
    TB_RAYS_ALTERNATING = 0,  /* from the middle outward, the right one of each pair first */
    TB_RAYS_RIGHT_TO_LEFT = 1 /* which ML-Agents calls "left to right" */
} tb_ray_order;

/* Fills `degrees`[count] with a fan that reaches `max_degrees` to each side. 90 is ahead and less
 * is to the right: a ray points cos(angle) to the right and sin(angle) ahead. An odd count gives
 * ML-Agents' angles. */
TB_API void tb_ray_angles(uint32_t count, float max_degrees, uint32_t order, float *degrees);

#define TB_RAY_MISS (-2)
#define TB_RAY_OTHER (-1) /* it hit something that is in no detectable group */

typedef struct tb_ray_hit {
    int32_t group;  /* an index, TB_RAY_OTHER or TB_RAY_MISS */
    float fraction; /* of the ray's length; clamped to 0..1, and ignored for a miss */
} tb_ray_hit;

/* Appends, for each of `count` rays, `group_count` + 2 values: the group's one-hot, 1 for a miss,
 * and the fraction, which is 1 for a miss. */
TB_API void tb_write_rays(tb_writer *writer, const tb_ray_hit *hits, uint32_t count,
                          uint32_t group_count);

/* Appends the fraction of each of `count` rays, which is 1 for a miss. */
TB_API void tb_write_ray_distances(tb_writer *writer, const tb_ray_hit *hits, uint32_t count);

typedef enum tb_grid_encoding {
    TB_GRID_ONE_HOT = 0, /* the group of the object nearest the sensor; of two, the lower */
    TB_GRID_COUNTING = 1
} tb_grid_encoding;

typedef enum tb_grid_axes {
    TB_GRID_AHEAD_IS_UP = 0, /* row 0 is farthest ahead, and column 0 is on the left */
    TB_GRID_ML_AGENTS = 1    /* row 0 is on the right, and column 0 is at the rear */
} tb_grid_axes;

/* Centred on the sensor. Its shape is (cells_deep, cells_wide, groups), and with ML-Agents' axes
 * (cells_wide, cells_deep, groups). */
typedef struct tb_grid {
    uint32_t cells_wide, cells_deep, groups;
    uint32_t encoding; /* a tb_grid_encoding */
    uint32_t axes;     /* a tb_grid_axes */
    float cell_width, cell_depth;
} tb_grid;

/* An object as seen from above, in the grid's frame: a turned rectangle that is grown by `radius`.
 * With zeros that is a point, a circle, a box or a capsule. */
typedef struct tb_footprint {
    float right, ahead;           /* of its centre */
    float axis_right, axis_ahead; /* a unit vector along its width; zeros mean (1, 0) */
    float half_width, half_depth;
    float radius;
    int32_t group; /* it is left out unless this is a group's index */
} tb_footprint;

/* Fills a whole float32 frame. An object is in each cell that it overlaps by more than a touch; a
 * point on a border is in the cell to its right, or ahead. Beyond clearing the frame, the cost is
 * by the cells that objects cover. */
TB_API void tb_write_grid(tb_writer *writer, const tb_grid *grid, const tb_footprint *objects,
                          uint32_t count);

/* Fills a whole (max, size) frame from `values`[count, size]. Entities past `max` are dropped, with
 * a warning, and the rest of the frame is zeros. */
TB_API void tb_write_entities(tb_writer *writer, const float *values, uint32_t count);

typedef struct tb_image {
    const uint8_t *pixels; /* the first in memory */
    uint32_t width, height;
    uint32_t channels;  /* 3 for RGB24, or 4 for RGBA32 */
    uint32_t row_bytes; /* from one row to the next, as in part of an atlas; 0 if they are packed */
    uint32_t bottom_up; /* the first row in memory is the bottom one */
} tb_image;

/* Fills a whole (height, width, c) frame, with row 0 at the top. With c = 3 that is byte / 255;
 * with c = 4, alpha too; with c = 1, (r + g + b) / 3 / 255, each step in float32. A uint8 frame
 * takes the bytes, and grey rounded to the nearest. Returns 0, writing nothing, if the shapes
 * differ. */
TB_API int tb_write_image(tb_writer *writer, const tb_image *image);

/* ---- Parameters and stats ------------------------------------------------------------------ */

/* The value that the hub has set, or `fallback`. The hub learns that the game reads this name. */
TB_API double tb_parameter(tb_bridge *bridge, const char *name, double fallback);

/* Adds a sample to the agent's episode; during TB_TASK_BEGIN_EPISODE, to the one that has just
 * ended. The hub gets each name's count, sum, minimum, maximum and last sample. */
TB_API void tb_report_agent_stat(tb_bridge *bridge, tb_agent agent, const char *name, double value);

/* Adds a sample that belongs to no episode, unless the engine has only ever had one agent. While an
 * agent's own code runs, a binding calls tb_report_agent_stat with that agent instead. */
TB_API void tb_report_stat(tb_bridge *bridge, const char *name, double value);

/* ---- Values in messages -------------------------------------------------------------------- */

typedef enum tb_type {
    TB_NIL = 0,
    TB_BOOL = 1,   /* `integer` */
    TB_INT = 2,    /* `integer`, and `real` too */
    TB_UINT = 3,   /* above INT64_MAX: the bits of `integer`, and `real` */
    TB_FLOAT = 4,  /* `real` */
    TB_TEXT = 5,   /* `size` `bytes` of UTF-8, with no terminating zero */
    TB_BYTES = 6,  /* `size` `bytes` */
    TB_LIST = 7,   /* the next `size` values are its items */
    TB_MAP = 8,    /* the next 2 * `size` values are its keys and values in turn */
    TB_TENSOR = 9, /* for tb_tensor_open */
    TB_HANDLE = 10 /* `integer` is a tb_handle */
} tb_type;

typedef struct tb_value {
    uint32_t type; /* a tb_type */
    uint32_t size;
    int64_t integer;
    double real;
    const uint8_t *bytes; /* in the reader's memory */
} tb_value;

/* Reads msgpack from memory that it does not own. */
typedef struct tb_reader {
    const uint8_t *at;
    const uint8_t *end;
} tb_reader;

/* Reads the next value, and returns 1. Returns 0 at the end, or if what follows is malformed. */
TB_API int tb_read(tb_reader *reader, tb_value *value);

/* Growing memory that msgpack is written to. */
typedef struct tb_buffer tb_buffer;

/* Each appends one value to `out`, and copies what it is given. A text is `size` bytes of UTF-8. */
TB_API void tb_pack_nil(tb_buffer *out);
TB_API void tb_pack_bool(tb_buffer *out, int value);
TB_API void tb_pack_int(tb_buffer *out, int64_t value);
TB_API void tb_pack_uint(tb_buffer *out, uint64_t value);
TB_API void tb_pack_float(tb_buffer *out, double value);
TB_API void tb_pack_text(tb_buffer *out, const char *text, uint32_t size);
TB_API void tb_pack_bytes(tb_buffer *out, const void *bytes, uint32_t size);
TB_API void tb_pack_list(tb_buffer *out, uint32_t count); /* then pack its items */
TB_API void tb_pack_map(tb_buffer *out, uint32_t count);  /* then each key and its value */

/* Appends `size` bytes that are msgpack already, for an engine that has a library of its own. */
TB_API void tb_pack_raw(tb_buffer *out, const void *msgpack, uint32_t size);

/* ---- Tensors in messages ------------------------------------------------------------------- */

#define TB_MAX_TENSOR_RANK 8

typedef enum tb_element {
    TB_ELEMENT_BOOL = 0,
    TB_ELEMENT_INT8 = 1,
    TB_ELEMENT_UINT8 = 2,
    TB_ELEMENT_INT16 = 3,
    TB_ELEMENT_UINT16 = 4,
    TB_ELEMENT_INT32 = 5,
    TB_ELEMENT_UINT32 = 6,
    TB_ELEMENT_INT64 = 7,
    TB_ELEMENT_UINT64 = 8,
    TB_ELEMENT_FLOAT32 = 9,
    TB_ELEMENT_FLOAT64 = 10,
    TB_ELEMENT_STRING = 11
} tb_element;

/* Row-major. Spelt out, it would fit in TB_MAX_MESSAGE bytes, so it is safe to allocate for. */
typedef struct tb_tensor {
    uint32_t element; /* a tb_element */
    uint32_t rank;
    uint32_t shape[TB_MAX_TENSOR_RANK];
    uint32_t count;  /* the product of the shape */
    uint32_t stored; /* `count`; or 1, for an element that stands for all */
    tb_reader data;  /* for strings, `stored` texts to tb_read */
} tb_tensor;

/* Reads a TB_TENSOR value and infers a negative dimension. Returns NULL, or what is wrong. */
TB_API const char *tb_tensor_open(const tb_value *value, tb_tensor *tensor);

/* Writes all `count` numbers to `out` as another element type. Returns NULL, or what is wrong: a
 * cast may go from bool to unsigned to signed to float and not back, and must keep whole numbers
 * whole and finite ones finite. */
TB_API const char *tb_tensor_copy(const tb_tensor *tensor, uint32_t element, void *out);

/* Packs `count` elements; strings are given as `const char *`. The shape is as in a message: one
 * dimension may be negative, and one element may stand for all. Returns NULL, or what is wrong,
 * and has then packed nothing. */
TB_API const char *tb_pack_tensor(tb_buffer *out, uint32_t element, const int32_t *shape,
                                  uint32_t rank, const void *elements, uint32_t count);

/* ---- Commands ------------------------------------------------------------------------------ */

/* The hub can call the commands that a game registers, and nothing else. A call arrives between
 * ticks as a TB_TASK_COMMAND: `text` is the command's name, `command_tag` its tag, and
 * `object_tag` that of its object, or 0. Read tb_command_arguments, then either pack at most one
 * value into tb_command_result or call tb_command_fail. The next tb_next_task answers the hub. */

/* An object that the hub can address. 0 is the game itself. A removed handle never returns. */
typedef uint64_t tb_handle;

/* Returns a new handle. `tag` is the engine's own, and comes back as a task's `object_tag`. */
TB_API tb_handle tb_object_add(tb_bridge *bridge, uint64_t tag);

/* Makes the handle stale, and removes the object's commands. */
TB_API void tb_object_remove(tb_bridge *bridge, tb_handle object);

/* Returns 1 and the object's tag, or 0 if the handle is stale or was never given out. */
TB_API int tb_object_tag(const tb_bridge *bridge, tb_handle object, uint64_t *tag);

/* Appends a handle, by which the hub can then call the object's commands. */
TB_API void tb_pack_handle(tb_buffer *out, tb_handle object);

typedef struct tb_command_spec {
    const char *name;
    const char *help; /* one line for people, such as the arguments' names; may be NULL */
    uint64_t tag;
    uint32_t least_arguments;
    uint32_t most_arguments;
} tb_command_spec;

/* Registers a command, in place of the object's command of that name. Returns 1; or 0, with an
 * error, for a bad name or handle.
 */
TB_API int tb_command_add(tb_bridge *bridge, tb_handle object, const tb_command_spec *spec);

/* Removes the object's command of that name, if it has one. */
TB_API void tb_command_remove(tb_bridge *bridge, tb_handle object, const char *name);

/* During TB_TASK_COMMAND, points `arguments` at the call's. Returns their number, which is within
 * the command's bounds. They are well formed, every tensor among them opens, and every handle is
 * live. */
TB_API uint32_t tb_command_arguments(tb_bridge *bridge, tb_reader *arguments);

/* During TB_TASK_COMMAND, returns the core's buffer for the result. Left empty, it means nil. */
TB_API tb_buffer *tb_command_result(tb_bridge *bridge);

typedef enum tb_failure {
    TB_COMMAND_FAILED = 0,
    TB_WRONG_ARGUMENTS = 1,
    TB_BAD_HANDLE = 2, /* such as an object that the engine finds freed */
    TB_UNKNOWN_COMMAND = 3
} tb_failure;

/* During TB_TASK_COMMAND, makes the call fail with a tb_failure and a text for people, whatever
 * its result holds. The first failure of a call is the one that counts. */
TB_API void tb_command_fail(tb_bridge *bridge, uint32_t failure, const char *text);

#ifdef __cplusplus
}
#endif
#endif
