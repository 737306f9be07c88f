#if defined(__linux__)
#define _GNU_SOURCE
#endif
#include "one_core.h"

#if defined(__linux__) && !defined(TB_NO_HUB)
#include <dirent.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The system chooses the core, and chooses again in each free spell. So games that were started by
 * different hubs spread out, which a core given at launch would prevent. */
#define HELD_SECONDS 0.5
#define FREE_SECONDS 0.02

static int is_wanted(void) {
    const char *wish = getenv("TICKBRIDGE_ONE_CORE");
    return getenv("TICKBRIDGE_LAUNCHED") && wish && strcmp(wish, "1") == 0;
}

static void confine_threads(const cpu_set_t *cores) {
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        if (entry->d_name[0] == '.') continue;
        int thread = atoi(entry->d_name);
        sched_setaffinity(thread, sizeof *cores, cores);
        /* Godot wakes a thread while it holds the lock that the thread needs next. A batch thread
         * does not interrupt its waker, which halves the switches between them. */
        if (sched_getscheduler(thread) == SCHED_OTHER)
            sched_setscheduler(thread, SCHED_BATCH, &(struct sched_param){0});
    }
    closedir(threads);
}

void one_core_keep(void) {
    static enum { UNASKED, UNWANTED, FREE, HELD } state;
    static cpu_set_t allowed;
    static double next_change;
    if (state == UNASKED) state = is_wanted() ? FREE : UNWANTED;
    if (state == UNWANTED) return;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (now < next_change) return;
    next_change = now + (state == HELD ? FREE_SECONDS : HELD_SECONDS);
    if (state == HELD) {
        confine_threads(&allowed);
        state = FREE;
        return;
    }
    int core = sched_getcpu();
    if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)core, &here);
    confine_threads(&here);
    state = HELD;
}
#else
void one_core_keep(void) {
}
#endif
