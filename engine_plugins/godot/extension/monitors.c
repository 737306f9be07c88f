#include "monitors.h"

#include "agent_tasks.h"

#define KEPT_TICKS 120 /* The editor reads its monitors once a second. */

typedef struct tick_cost {
    uint64_t microseconds, decisions;
} tick_cost;

static tick_cost kept[KEPT_TICKS], current;
static uint64_t ticks_opened, began;

void monitors_begin(bool opens_tick) {
    if (opens_tick) {
        if (ticks_opened) kept[(ticks_opened - 1) % KEPT_TICKS] = current;
        ticks_opened++;
        current = (tick_cost){0};
    }
    began = agent_tasks_microseconds();
}

void monitors_end(void) {
    current.microseconds += agent_tasks_microseconds() - began;
}

void monitors_count_decisions(uint32_t count) {
    current.decisions += count;
}

double monitors_read(int64_t which) {
    if (ticks_opened < 2) return 0;
    uint64_t count = ticks_opened - 1 < KEPT_TICKS ? ticks_opened - 1 : KEPT_TICKS, worst = 0;
    tick_cost total = {0};
    for (uint64_t i = 0; i < count; i++) {
        total.microseconds += kept[i].microseconds;
        total.decisions += kept[i].decisions;
        if (kept[i].microseconds > worst) worst = kept[i].microseconds;
    }
    if (which == MONITOR_DECISIONS) return (double)total.decisions / (double)count;
    if (which == MONITOR_WORST_MS) return (double)worst / 1000;
    return (double)total.microseconds / (double)count / 1000;
}
