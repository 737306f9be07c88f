/* tickbridge: runs a .tbpolicy file, which `tickbridge export` or `tickbridge train` wrote.
 *
 *     char why[TB_POLICY_ERROR_SIZE];
 *     tb_policy *policy = tb_policy_load(bytes, size, why);
 *     if (!policy || !tb_policy_fit(policy, &spec, sensor_order, why)) show(why);
 *     ... for each agent, tb_policy_state_size(policy) bytes; tb_policy_seed_state on them ...
 *     tb_policy_run(policy, &batch);
 *
 * An engine that uses tickbridge.h only loads a policy and gives it to its agents; the core makes
 * the other calls. None of them needs a bridge.
 *
 * Results: an agent's actions follow from its observations, its mask and its state alone. They have
 * the same bits on every platform, whichever other agents are in the batch.
 * Files: any bytes are safe to load, and whatever loads is safe to run.
 * Threads: a policy holds its own working memory, so use it from one thread at a time.
 * Memory: only tb_policy_load allocates.
 */
#ifndef TICKBRIDGE_POLICY_H
#define TICKBRIDGE_POLICY_H

#include "tickbridge.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TB_POLICY_VERSION 2       /* the latest; every earlier one loads too */
#define TB_POLICY_ERROR_SIZE 1024 /* bytes of an error's text, with its zero */

/* Limits. A file past one is refused. */
#define TB_POLICY_MAX_FILE (256u << 20) /* bytes */
#define TB_POLICY_MAX_VALUES (1u << 24) /* values of one agent's working memory */
#define TB_POLICY_MAX_WORK 1000000000u  /* arithmetic steps of one agent's decision */

typedef struct tb_policy tb_policy;

/* Checks a file's bytes and copies them. Returns NULL if they are refused, and then `error`, of
 * TB_POLICY_ERROR_SIZE bytes, has a sentence that says why and what to do. `error` may be NULL. */
TB_API tb_policy *tb_policy_load(const void *bytes, size_t size, char *error);

/* A loaded policy has one reference, and is freed when the last is released. Both accept NULL. */
TB_API void tb_policy_retain(tb_policy *policy);
TB_API void tb_policy_release(tb_policy *policy);

/* The behavior that the policy was exported for. It lives as long as the policy. */
TB_API const tb_behavior_spec *tb_policy_spec(const tb_policy *policy);

/* Returns 1 if the policy can play this behavior. Sensors go by name, so their order is free, and
 * so is the behavior's name. `sensor_order`, unless NULL, gets for each of the policy's sensors
 * (TB_MAX_SENSORS at most) its index in `spec`. Otherwise returns 0, and `error`, unless NULL,
 * says what has changed. */
TB_API int tb_policy_fit(const tb_policy *policy, const tb_behavior_spec *spec,
                         uint32_t *sensor_order, char *error);

/* Returns the bytes of the file's note of this name, or NULL if it has none. They are aligned to 4
 * bytes, have a zero after them, and live as long as the policy. `size` may be NULL. */
TB_API const void *tb_policy_note(const tb_policy *policy, const char *name, uint32_t *size);

/* The note with the settings that a policy was trained with; see tb_agent_add_settings. */
#define TB_SETTINGS_NOTE "settings"

/* Returns 1 unless a setting has a value `now` that it did not have in training. Then `changes`, of
 * TB_POLICY_ERROR_SIZE bytes, says which. Names that only one side has are passed over, and so are
 * those that had five values or more in training. Each pointer may be NULL. */
TB_API int tb_compare_settings(const char *trained, const char *now, char *changes);

/* The bytes of one agent's state, a multiple of 8: its random stream and its recurrent memory.
 * The caller owns states, and aligns them to 8 bytes. A state is plain data that may be copied or
 * saved, and it belongs to one policy. */
TB_API uint32_t tb_policy_state_size(const tb_policy *policy);

/* Sets up a state with empty memory. `stream`, such as an agent's id, tells apart the agents that
 * share a seed. */
TB_API void tb_policy_seed_state(const tb_policy *policy, void *state, uint64_t seed,
                                 uint64_t stream);

/* Empties the memory for a new episode. The random stream goes on. */
TB_API void tb_policy_clear_memory(const tb_policy *policy, void *state);

/* The agents that decide. A table has rows that lie end to end, and may have more than `count`. */
typedef struct tb_policy_batch {
    uint32_t count;
    uint32_t deterministic; /* 1: the most likely actions. 0: sampled from each state's stream */
    const uint32_t *rows;   /* [count] each agent's row in the tables; NULL for 0, 1, 2, ... */
    void *const *states;    /* [count] read, and then updated */
    const void *const *sensors; /* a table for each of the POLICY's sensors, with its stack */
    const uint8_t *mask; /* table of all branches' choices, 0 if forbidden; NULL allows all */
    float *continuous;   /* table that gets continuous_count actions */
    int32_t *discrete;   /* table that gets branch_count choices */
    uint8_t *failed;     /* [count] gets 1 for each agent that failed, else 0; may be NULL */
} tb_policy_batch;

/* Decides for a batch of any size, and returns how many agents failed. One fails if an observation
 * or an action is not finite, or a choice is out of range. Its actions are then zeros, and its
 * memory stays as it was. */
TB_API uint32_t tb_policy_run(tb_policy *policy, const tb_policy_batch *batch);

/* ---- Skill ---------------------------------------------------------------------------------
 * Below a skill of 1, an agent's actions pass through tb_skill_apply after tb_policy_run. That
 * makes them late and inexact. How much is the handicap, from 0 for not at all to 1 for actions
 * that owe nothing to the policy. The results too have the same bits on every platform. */

/* The note with a calibration: the handicaps at TB_SKILL_KNOTS evenly spaced skills from 0 to 1, as
 * floats; first for sampled actions, and then for deterministic ones. */
#define TB_SKILL_NOTE "skill"
#define TB_SKILL_KNOTS 21

/* Returns the handicap for a skill from 0 to 1, by the policy's calibration, or else by a default
 * curve. It is 0 at a skill of 1 or more, and for NaN. */
TB_API float tb_skill_handicap(const tb_policy *policy, float skill, int deterministic);

/* An agent's skill has a state of its own, to which all that is said of a policy's state applies.
 * With the same seed and stream, the two still draw different numbers. */
TB_API uint32_t tb_skill_state_size(const tb_policy *policy);
TB_API void tb_skill_seed_state(const tb_policy *policy, void *state, uint64_t seed,
                                uint64_t stream);

/* Forgets what the agent was doing, as for a new episode. The random stream goes on. */
TB_API void tb_skill_clear_state(void *state);

/* Changes the actions that tb_policy_run has just written for `batch`, except those of the agents
 * that failed. `states` has each agent's skill state. It never turns a choice into one that the
 * mask forbids. A handicap of 0 leaves the actions' bits as they are. */
TB_API void tb_skill_apply(const tb_policy *policy, const tb_policy_batch *batch,
                           void *const *states, float handicap);

#ifdef __cplusplus
}
#endif
#endif
