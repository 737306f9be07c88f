/* What the bridge's ticks have cost lately, for Godot's profiler. */
#ifndef TICKBRIDGE_MONITORS_H
#define TICKBRIDGE_MONITORS_H

#include <stdbool.h>
#include <stdint.h>

/* As in monitors.gd. */
typedef enum monitor { MONITOR_MEAN_MS, MONITOR_WORST_MS, MONITOR_DECISIONS } monitor;

/* Each half of a tick lies between these two. */
void monitors_begin(bool opens_tick);
void monitors_end(void);

void monitors_count_decisions(uint32_t count);

/* Over the latest whole ticks; 0 before the first. */
double monitors_read(int64_t which);

#endif
