/* The launcher gives their number in TICKBRIDGE_COUNTERS, and the name of a segment that holds that
 * many uint64 in TICKBRIDGE_COVERAGE. Any thread may count, until the process ends, so nothing
 * here is ever freed. */
#if defined(__linux__) && !defined(TB_NO_HUB)
#define _GNU_SOURCE
#include <sys/mman.h>
#endif
#include "counters.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "../../../bridge/src/platform.h"

typedef _Atomic uint64_t counter;

static counter *_Atomic counts;
static uint64_t counter_count;
static bool is_shared;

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

static counter *map_shared(void) {
    char name[TB_PATH_SIZE];
    counter *shared = NULL;
    if (tb_environment("TICKBRIDGE_COVERAGE", name, sizeof name))
        shared = tb_map(name, counter_count * sizeof *shared);
    if (!shared) gd_error("Coverage is lost, since its shared memory cannot be opened.");
    return shared;
}

void counters_share(void) {
    if (is_shared || !counter_count) return;
    is_shared = true;
    counter *own = counts, *shared = map_shared();
    if (!shared) return;
    counts = shared;
    for (uint64_t i = 0; i < counter_count; i++)
        if (own[i]) shared[i] += own[i];
}

#if defined(__linux__) && !defined(TB_NO_HUB)
void counters_follow_hub(void) {
    counter *shared = is_shared ? map_shared() : NULL;
    size_t size = counter_count * sizeof *shared;
    /* The address stays, since another thread may be about to count there. */
    if (shared) mremap(shared, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)counts);
}
#endif

static void start(void) {
    char text[TB_PATH_SIZE];
    if (!tb_environment("TICKBRIDGE_COUNTERS", text, sizeof text)) return;
    size_t wanted = strtoul(text, NULL, 10);
    if (!wanted) return;
    counts = calloc(wanted, sizeof *counts);
    if (counts) counter_count = wanted;
    if (!tb_environment("TICKBRIDGE_FORK_SERVER", text, sizeof text)) counters_share();
}

static const gd_method methods[] = {
    {"hit", hit, GD_NIL, {{GD_INT, "counter"}}},
    {"hit_true", hit_true, GD_BOOL, {{GD_INT, "counter"}}},
    {"hit_false", hit_false, GD_BOOL, {{GD_INT, "counter"}}},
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
