/* TickCounters: what the probes in a launched game's scripts count, for coverage. */
#ifndef TICKBRIDGE_COUNTERS_H
#define TICKBRIDGE_COUNTERS_H

#include "binding.h"

extern gd_class counters_class;

/* Moves the counts into the launcher's shared memory, where they outlive the game. Call it once
 * this process is the one that will play, since each forked copy has memory of its own. */
void counters_share(void);

/* In a copy of a process that has shared its counts: counts from 0 in the new hub's memory. */
void counters_follow_hub(void);

#endif
