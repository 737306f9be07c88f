/* The launcher gives their number in TICKBRIDGE_COUNTERS, and the name of a segment that holds that
 * many uint64 in TICKBRIDGE_COVERAGE. Any thread may count, until the process ends, so nothing
 * here is ever freed. */
#include "counters.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "../../../bridge/src/platform.h"

typedef _Atomic uint64_t counter;

static counter *_Atomic counts;
static uint64_t *taken; /* the counts as of the last take_hits */
static uint64_t counter_count;

static inline void count(int64_t index) {
    if ((uint64_t)index < counter_count)
        atomic_fetch_add_explicit(counts + index, 1, memory_order_relaxed);
}

GD_METHOD(hit, void) {
    count(GD_INT_ARG(0));
}

GD_METHOD(hit_true, void) {
    count(GD_INT_ARG(0));
    *(uint8_t *)result = true;
}

GD_METHOD(hit_false, void) {
    count(GD_INT_ARG(0));
    *(uint8_t *)result = false;
}

/* Pairs of a counter and how much it has grown since the last call. */
GD_METHOD(take_hits, void) {
    int64_t size = 0;
    for (uint64_t i = 0; i < counter_count; i++) size += counts[i] != taken[i] ? 2 : 0;
    if (!size || !gd_resize(GD_PACKED_INT64_ARRAY, result, size)) return;
    int64_t *pair = gd.packed_int64_array_operator_index(result, 0);
    const int64_t *end = pair + size; /* What a thread adds meanwhile waits for the next call. */
    for (uint64_t i = 0; i < counter_count && pair < end; i++) {
        uint64_t now = counts[i];
        if (now == taken[i]) continue;
        *pair++ = (int64_t)i;
        *pair++ = (int64_t)(now - taken[i]);
        taken[i] = now;
    }
}

void counters_share(void) {
    static bool has_run;
    if (has_run || !counter_count) return;
    has_run = true;
    char name[TB_PATH_SIZE];
    counter *own = counts, *shared = NULL;
    if (tb_environment("TICKBRIDGE_COVERAGE", name, sizeof name))
        shared = tb_map(name, counter_count * sizeof *shared);
    if (!shared) {
        gd_error("Coverage is lost, since its shared memory cannot be opened.");
        return;
    }
    counts = shared;
    for (uint64_t i = 0; i < counter_count; i++)
        if (own[i]) shared[i] += own[i];
}

static void start(void) {
    char text[TB_PATH_SIZE];
    if (!tb_environment("TICKBRIDGE_COUNTERS", text, sizeof text)) return;
    size_t wanted = strtoul(text, NULL, 10);
    if (!wanted) return;
    counts = calloc(wanted, sizeof *counts);
    taken = calloc(wanted, sizeof *taken);
    if (counts && taken) counter_count = wanted;
    if (!tb_environment("TICKBRIDGE_FORK_SERVER", text, sizeof text)) counters_share();
}

static const gd_method methods[] = {
    {"hit", hit, GD_NIL, {{GD_INT, "counter"}}},
    {"hit_true", hit_true, GD_BOOL, {{GD_INT, "counter"}}},
    {"hit_false", hit_false, GD_BOOL, {{GD_INT, "counter"}}},
    {"take_hits", take_hits, GD_PACKED_INT64_ARRAY, {{0}}},
    {0},
};

gd_class counters_class = {
    .name = "TickCounters",
    .size = sizeof(gd_instance),
    .methods = methods,
    .is_static = true,
    .start = start,
    .stop = counters_share, /* for a game that quits before its first tick */
};
