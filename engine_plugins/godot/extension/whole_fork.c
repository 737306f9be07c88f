/* Each thread waits in a signal handler, whose frame on its own stack holds all its registers. The
 * child has a copy of that stack, so a new kernel thread that takes over the old thread pointer and
 * jumps into the handler is the same thread to libc and to Godot. */
#if defined(__linux__)
#define _GNU_SOURCE
#endif
#include "whole_fork.h"

#ifdef HAS_WHOLE_FORK
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_THREADS 512
#define STOP_SIGNAL (SIGRTMAX - 3)
#define LOOK_US 100
#define MOST_LOOKS 20000

typedef struct stopped_thread {
    jmp_buf in_handler;
    void *thread_pointer;
    int *id_word; /* which the kernel clears at the thread's end, for pthread_join */
    _Alignas(16) char first_stack[8192]; /* until the jump */
} stopped_thread;

static stopped_thread threads[MOST_THREADS];
static atomic_int claimed_count, stopped_count, is_frozen;

static void wait_until_thawed(__attribute__((unused)) int signal_number) {
    if (!is_frozen) return;
    int error = errno;
    stopped_thread *self = &threads[claimed_count++];
    self->thread_pointer = __builtin_thread_pointer();
    prctl(PR_GET_TID_ADDRESS, &self->id_word);
    if (_setjmp(self->in_handler) == 0) {
        stopped_count++;
        while (is_frozen) syscall(SYS_futex, &is_frozen, FUTEX_WAIT_PRIVATE, 1, NULL);
    }
    stopped_count--;
    errno = error;
}

/* Returns how many others there are, or -1. opendir would call malloc. */
static int list_other_threads(int *ids) {
    int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return -1;
    int count = 0, own_id = (int)syscall(SYS_gettid);
    _Alignas(struct dirent64) char entries[4096];
    for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            int id = atoi(((struct dirent64 *)(entries + at))->d_name);
            if (id && id != own_id && count++ < MOST_THREADS) ids[count - 1] = id;
        }
    }
    close(folder);
    return count <= MOST_THREADS ? count : -1;
}

static bool contains(const int *ids, int count, int id) {
    while (count--)
        if (ids[count] == id) return true;
    return false;
}

/* A thread that still runs may start another, so the list is read again until it stands still. */
static bool stop_other_threads(void) {
    int ids[MOST_THREADS], told[MOST_THREADS], told_count = 0;
    for (int look = 0; look < MOST_LOOKS; look++) {
        int stopped_before = stopped_count, count = list_other_threads(ids);
        if (count < 0) return false;
        if (count == stopped_before) return true;
        for (int i = 0; i < count; i++) {
            if (contains(told, told_count, ids[i])) continue;
            if (told_count == MOST_THREADS) return false;
            told[told_count++] = ids[i];
            syscall(SYS_tgkill, getpid(), ids[i], STOP_SIGNAL);
        }
        usleep(LOOK_US);
    }
    return false;
}

bool whole_fork_freeze(void) {
    int *id_word;
    if (prctl(PR_GET_TID_ADDRESS, &id_word) != 0) return false;
    struct sigaction action = {.sa_handler = wait_until_thawed, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    if (sigaction(STOP_SIGNAL, &action, NULL) != 0) return false;
    while (stopped_count) sched_yield(); /* until all have gone on from the last freeze */
    claimed_count = 0;
    is_frozen = 1;
    if (stop_other_threads()) return true;
    is_frozen = 0;
    syscall(SYS_futex, &is_frozen, FUTEX_WAKE_PRIVATE, INT_MAX, NULL);
    return false;
}

static int go_on(void *thread) {
    _longjmp(((stopped_thread *)thread)->in_handler, 1);
}

int whole_fork(void) {
    /* libc's fork() would hand the other threads' stacks out again. */
    int child = (int)syscall(SYS_clone, SIGCHLD, NULL, NULL, NULL, NULL);
    if (child != 0) return child;
    is_frozen = 0;
    /* libc keeps each thread's old id, by which its locks know their owner. The old threads live as
     * long as the frozen process, so no new thread gets one of those ids. */
    const int as_a_thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                            CLONE_SYSVSEM | CLONE_SETTLS | CLONE_CHILD_CLEARTID;
    for (stopped_thread *thread = threads; thread < threads + claimed_count; thread++) {
        char *stack_top = thread->first_stack + sizeof thread->first_stack;
        if (clone(go_on, stack_top, as_a_thread, thread, NULL, thread->thread_pointer,
                  thread->id_word) < 0)
            _exit(EXIT_FAILURE);
    }
    return 0;
}
#endif
