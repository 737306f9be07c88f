/* The order of a tick. Each phase either hands out a task or moves on to another phase. */
#include "bridge.h"

/* A game with nothing to decide still rings this often. The hub can then tell it from a hung one,
 * and in lockstep it stands still at known ticks, where commands reach it. */
#define IDLE_TICKS 30
/* In real time, a hub that lets this many bytes of ended rows pile up is left and dialled anew. */
#define MOST_ENDED_BYTES (256u << 20)

typedef enum phase {
    DONE,
    /* tb_tick_open */
    LISTEN,
    BEGIN_FIRST,
    PLAN,
    PLAN_AGAIN,
    AWAIT_SEGMENT,
    OBSERVE,
    AWAIT_ANSWER,
    OBSERVE_ALONE,
    ACT,
    HEURISTIC,
    /* tb_tick_close */
    RESET,
    OBSERVE_LAST,
    BEGIN_NEXT
} phase;

static void enter(tb_bridge *bridge, phase next) {
    bridge->phase = next;
    bridge->next_behavior = 0;
}

/* Returns the phase's next behavior, or enters `then` and returns NULL. */
static tb_behavior *next_behavior(tb_bridge *bridge, phase then) {
    if (bridge->next_behavior < bridge->behavior_count)
        return bridge->behaviors[bridge->next_behavior++];
    enter(bridge, then);
    return NULL;
}

/* Makes a task of the list, if it is not empty, and empties it. */
static int hand_out(tb_bridge *bridge, tb_task_kind kind, const tb_behavior *behavior,
                    tb_buffer *agents) {
    if (!agents->size) return 0;
    bridge->task.kind = kind;
    bridge->task.behavior = behavior->index;
    tb_set_task_rows(bridge, agents);
    agents->size = 0;
    return 1;
}

static void count_tick_time(tb_bridge *bridge) {
    tb_totals *totals = &bridge->session.totals;
    uint64_t now = tb_now_ns();
    if (bridge->tick_opened_ns) {
        uint64_t busy = now - bridge->tick_opened_ns - bridge->tick_wait_ns;
        totals->ticks++;
        totals->busy_ns += busy;
        if (busy > totals->longest_tick_ns) totals->longest_tick_ns = busy;
    }
    bridge->tick_opened_ns = now;
    bridge->tick_wait_ns = 0;
}

void tb_tick_open(tb_bridge *bridge, uint64_t frame) {
    count_tick_time(bridge);
    if (frame != bridge->frame) bridge->frame_wait_ns = 0;
    bridge->frame = frame;
    bridge->session.idle_ticks++;
    enter(bridge, LISTEN);
}

void tb_tick_close(tb_bridge *bridge) {
    if (!bridge->alive_count || bridge->paused_count < bridge->alive_count) bridge->tick++;
    enter(bridge, RESET);
}

void tb_request_exchange(tb_bridge *bridge) {
    bridge->session.idle_ticks = IDLE_TICKS;
}

void tb_plan_again(tb_bridge *bridge) {
    enter(bridge, PLAN_AGAIN);
}

static void start_acting(tb_bridge *bridge, phase then) {
    bridge->phase_after_acting = then;
    enter(bridge, ACT);
}

/* A lockstep engine reads its messages when it waits, which saves a system call a tick. */
static void listen_to_hub(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    if (session->mode != TB_MODE_LOCKSTEP) tb_poll_hub(bridge);
    if (session->call_pending) return;
    if (tb_is_answered(session)) {
        for (uint32_t i = 0; i < bridge->behavior_count; i++)
            if (bridge->behaviors[i]->sent.size) {
                session->totals.late_answers++;
                break;
            }
        tb_take_answer(bridge);
    }
    start_acting(bridge, BEGIN_FIRST);
}

static void fall_back(tb_bridge *bridge) {
    for (uint32_t i = 0; i < bridge->behavior_count; i++) {
        tb_behavior *behavior = bridge->behaviors[i];
        tb_decide_alone(bridge, behavior);
        if (behavior->ended.size > MOST_ENDED_BYTES) tb_disconnect(bridge);
    }
    enter(bridge, OBSERVE_ALONE);
}

static void plan(tb_bridge *bridge, int starts_tick) {
    tb_session *session = &bridge->session;
    int has_rows = tb_count_rows(bridge, starts_tick);
    int hub_is_busy = session->awaits_answer || session->awaits_segment;
    if (session->mode == TB_MODE_OFFLINE ||
        (hub_is_busy && tb_now_ns() - session->asked_ns > bridge->fallback_ns))
        fall_back(bridge);
    else if (hub_is_busy || session->reset_pending ||
             (!has_rows && session->rings && session->idle_ticks < IDLE_TICKS))
        enter(bridge, DONE);
    else
        enter(bridge, tb_ensure_room(bridge) ? OBSERVE : AWAIT_SEGMENT);
}

/* Returns 0 if a call came, after which the wait goes on. */
static int await_hub(tb_bridge *bridge) {
    uint64_t budget_left =
        bridge->frame_wait_ns < bridge->budget_ns ? bridge->budget_ns - bridge->frame_wait_ns : 0;
    tb_await_hub(bridge, bridge->session.mode == TB_MODE_LOCKSTEP ? TB_FOREVER : budget_left);
    return !bridge->session.call_pending;
}

static void observe(tb_bridge *bridge, tb_behavior *behavior, tb_task_kind kind,
                    tb_buffer *agents) {
    if (behavior->has_removed) tb_drop_removed(bridge, agents);
    bridge->observes_for_hub = bridge->phase == OBSERVE;
    if (hand_out(bridge, kind, behavior, agents)) tb_prepare_frames(bridge, behavior);
}

static void reset(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    enter(bridge, OBSERVE_LAST);
    if (!session->reset_pending) {
        for (uint32_t i = 0; i < bridge->behavior_count; i++)
            tb_mark_limits(bridge, bridge->behaviors[i]);
        tb_mark_groups(bridge);
        return;
    }
    tb_abandon_episodes(bridge, 1);
    if (session->reset_has_seed) tb_seed_policies(bridge);
    bridge->tick = 0;
    bridge->task.kind = TB_TASK_RESET;
    bridge->task.has_seed = (uint32_t)session->reset_has_seed;
    bridge->task.seed = bridge->seed;
    session->reset_pending = session->reset_has_seed = 0;
}

static void end_episodes(tb_bridge *bridge, tb_behavior *behavior) {
    tb_list_ending(bridge, behavior);
    if (bridge->session.mode == TB_MODE_OFFLINE) {
        for (uint32_t row = 0; row < TB_COUNT(tb_agent, behavior->listed); row++)
            tb_restart_episode(bridge,
                               tb_find_agent(bridge, TB_ITEMS(tb_agent, behavior->listed)[row]));
    } else {
        observe(bridge, behavior, TB_TASK_OBSERVE_LAST, &behavior->listed);
    }
}

static void advance(tb_bridge *bridge) {
    tb_behavior *behavior;
    switch ((phase)bridge->phase) {
    case LISTEN:
        listen_to_hub(bridge);
        break;
    case BEGIN_FIRST:
    case BEGIN_NEXT:
        if (!(behavior = next_behavior(bridge, bridge->phase == BEGIN_FIRST ? PLAN : DONE))) break;
        tb_list_new(bridge, behavior);
        hand_out(bridge, TB_TASK_BEGIN_EPISODE, behavior, &behavior->listed);
        break;
    case PLAN:
    case PLAN_AGAIN:
        plan(bridge, bridge->phase == PLAN);
        break;
    case AWAIT_SEGMENT:
        if (await_hub(bridge)) plan(bridge, 0);
        break;
    case OBSERVE:
        if (!(behavior = next_behavior(bridge, AWAIT_ANSWER)))
            tb_ring(bridge);
        else
            observe(bridge, behavior, TB_TASK_OBSERVE, &behavior->due);
        break;
    case OBSERVE_ALONE:
        if (!(behavior = next_behavior(bridge, ACT)))
            start_acting(bridge, DONE);
        else
            observe(bridge, behavior, TB_TASK_OBSERVE, &behavior->unobserved);
        break;
    case AWAIT_ANSWER:
        if (!await_hub(bridge)) break;
        if (tb_is_answered(&bridge->session))
            tb_take_answer(bridge);
        else if (bridge->session.mode == TB_MODE_LOCKSTEP)
            break; /* a message was counted between the wait and this look */
        start_acting(bridge, DONE);
        break;
    case ACT:
        if (!(behavior = next_behavior(bridge, HEURISTIC))) break;
        if (behavior->thinking.size) tb_run_policies(bridge, behavior);
        if (!hand_out(bridge, TB_TASK_ACT, behavior, &behavior->acting)) break;
        bridge->task.continuous = TB_ITEMS(float, behavior->continuous);
        bridge->task.discrete = TB_ITEMS(int32_t, behavior->discrete);
        break;
    case HEURISTIC:
        if ((behavior = next_behavior(bridge, (phase)bridge->phase_after_acting)))
            hand_out(bridge, TB_TASK_HEURISTIC, behavior, &behavior->unaided);
        break;
    case RESET:
        reset(bridge);
        break;
    case OBSERVE_LAST:
        if ((behavior = next_behavior(bridge, BEGIN_NEXT)))
            end_episodes(bridge, behavior);
        else
            tb_restart_groups(bridge);
        break;
    case DONE:
        break;
    }
}

static void finish_task(tb_bridge *bridge) {
    tb_task *task = &bridge->task;
    if (task->kind == TB_TASK_BEGIN_EPISODE)
        tb_finish_beginning(bridge);
    else if (task->kind == TB_TASK_OBSERVE)
        tb_commit_decisions(bridge, bridge->behaviors[task->behavior]);
    else if (task->kind == TB_TASK_OBSERVE_LAST)
        tb_commit_last_observations(bridge, bridge->behaviors[task->behavior]);
    else if (task->kind == TB_TASK_HEURISTIC)
        tb_finish_heuristic(bridge);
    else if (task->kind == TB_TASK_COMMAND)
        tb_finish_call(bridge);
    *task = (tb_task){0};
}

/* What its agents would still do, such as a heuristic's forbidden move, is no part of the run. */
static int is_quitting(const tb_bridge *bridge) {
    return bridge->launched && !bridge->seeks_hub;
}

int tb_next_task(tb_bridge *bridge, tb_task *task) {
    finish_task(bridge);
    while (!bridge->task.kind && !tb_take_report(bridge, &bridge->task)) {
        if (bridge->quit_pending) {
            bridge->quit_pending = 0;
            bridge->task.kind = TB_TASK_QUIT;
        } else if (bridge->session.call_pending) {
            tb_start_call(bridge, &bridge->task);
        } else if (bridge->phase == DONE || is_quitting(bridge)) {
            return 0;
        } else {
            advance(bridge);
        }
    }
    *task = bridge->task;
    return 1;
}
