/* Each server has a named pipe for its requests. Replies are lines of output, which keeps them in
 * order with what the copies print. Only one copy of all servers runs at a time. */
#if defined(__linux__)
#define _GNU_SOURCE
#endif
#include "fork_server.h"

#include "counters.h"
#include "whole_fork.h"

#ifdef HAS_WHOLE_FORK
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MOST_FILES 256

/* One write to a pipe of this size is never torn. */
static struct {
    enum { FIRST_COPY = 'f', NEXT_COPY = 'n', KILL_COPY = 'k' } __attribute__((packed)) kind;
    char variables[4095]; /* of the next hub: names and values, each ended by a zero, and a zero */
} request;

/* Copies share their open files with the server, and so the place that each has been read to. */
static struct {
    int handle;
    off_t offset;
} files[MOST_FILES];
static int file_count;
/* In a copy, the pipe by which its server notices that it has ended or has become a server too. */
static int life = -1;

static void reply(const char *word, const char *detail) {
    char line[128];
    int size = snprintf(line, sizeof line, "tickbridge-fork-server %s %s\n", word, detail);
    if (write(STDOUT_FILENO, line, (size_t)size) < 0) _exit(EXIT_FAILURE);
}

/* Returns why copies cannot share this handle, or NULL. */
static const char *note_handle(int handle) {
    struct sockaddr_storage address = {0};
    if (getsockname(handle, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0)
        return address.ss_family == AF_INET || address.ss_family == AF_INET6
                   ? "it has a network socket"
                   : NULL;
    off_t offset = lseek(handle, 0, SEEK_CUR);
    if (offset < 0) return NULL;
    /* An eventfd and the like can seek too, but has no path. */
    char link[32], path[2] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    if (readlink(link, path, 1) < 0 || path[0] != '/') return NULL;
    if ((fcntl(handle, F_GETFL) & O_ACCMODE) != O_RDONLY) return "it has a file open for writing";
    if (file_count == MOST_FILES) return "it has too many open files";
    files[file_count].handle = handle;
    files[file_count++].offset = offset;
    return NULL;
}

static const char *note_handles(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) return "there is no /proc";
    const char *obstacle = NULL;
    file_count = 0;
    for (const struct dirent *entry; !obstacle && (entry = readdir(folder));) {
        int handle = atoi(entry->d_name);
        if (handle > STDERR_FILENO && handle != dirfd(folder)) obstacle = note_handle(handle);
    }
    closedir(folder);
    return obstacle;
}

static const char *check_memory(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) return "there is no /proc";
    const char *obstacle = NULL;
    for (char line[512]; !obstacle && fgets(line, sizeof line, maps);) {
        /* A copy maps its own hub's segment and counters in place of these. */
        if (strstr(line, " rw-s ") && !strstr(line, "/tickbridge-"))
            obstacle = "it has shared memory";
        if (strstr(line, "libcoreclr")) obstacle = "it runs .NET, whose collector signals threads";
    }
    fclose(maps);
    return obstacle;
}

/* The end of the pipe means that the launcher is gone. */
static void read_request(int requests) {
    ssize_t size;
    do size = read(requests, &request, sizeof request);
    while (size < 0 && errno == EINTR);
    if (size != sizeof request) _exit(EXIT_SUCCESS);
}

static void await_end(int copy, int its_life, int requests) {
    struct pollfd news[] = {{.fd = its_life, .events = POLLIN}, {.fd = requests, .events = POLLIN}};
    while (poll(news, 2, -1) < 0) {
    }
    if (news[0].revents & POLLIN) return; /* It lives on as a server. */
    if (!news[0].revents) {
        read_request(requests);
        kill(copy, SIGKILL);
    }
    int status = 0;
    while (waitpid(copy, &status, 0) < 0 && errno == EINTR) {
    }
    char text[16];
    snprintf(text, sizeof text, "%d",
             WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status));
    reply("ended", text);
}

/* Returns only in a copy. */
static void serve(int requests) {
    for (;;) {
        read_request(requests);
        if (request.kind == KILL_COPY) continue; /* It had ended by itself. */
        while (waitpid(-1, NULL, WNOHANG) > 0) { /* the servers that have been closed */
        }
        for (int i = 0; i < file_count; i++) lseek(files[i].handle, files[i].offset, SEEK_SET);
        int ends[2];
        int copy = pipe2(ends, O_CLOEXEC) == 0 ? whole_fork() : -1;
        if (copy < 0) _exit(EXIT_FAILURE);
        close(ends[copy ? 1 : 0]);
        if (copy == 0) {
            life = ends[1];
            return;
        }
        await_end(copy, ends[0], requests);
        close(ends[0]);
    }
}

/* A server outlives the one that it was copied from. The first one adopts such orphans. */
static void leave_own_server(void) {
    if (life < 0) {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        return;
    }
    prctl(PR_SET_PDEATHSIG, 0);
    if (write(life, "s", 1) < 0) _exit(EXIT_FAILURE);
    close(life);
}

void fork_server_run(tb_bridge *bridge, const char *pipe_path) {
    if (!tb_is_launched(bridge) || tb_get_mode(bridge) != TB_MODE_LOCKSTEP) return;
    int requests = open(pipe_path, O_RDONLY | O_CLOEXEC);
    if (requests < 0) return;
    fflush(NULL);
    const char *obstacle = check_memory();
    if (!obstacle) obstacle = note_handles();
    if (!obstacle && !whole_fork_freeze()) obstacle = "its threads cannot be stopped";
    if (obstacle) {
        reply("refused", obstacle);
        close(requests);
        return;
    }
    leave_own_server();
    reply("ready", "");
    serve(requests);
    close(requests);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (request.kind != NEXT_COPY) return;
    for (char *name = request.variables, *value; *name; name = value + strlen(value) + 1) {
        value = name + strlen(name) + 1;
        setenv(name, value, 1);
    }
    counters_follow_hub();
    tb_reconnect(bridge);
}

void fork_server_start(tb_bridge *bridge) {
    static bool has_run;
    if (has_run) return;
    has_run = true;
    const char *path = getenv("TICKBRIDGE_FORK_SERVER");
    if (path) fork_server_run(bridge, path);
}

void fork_server_end_copy(void) {
    if (life < 0) return;
    fflush(NULL);
    _exit(EXIT_SUCCESS);
}
#else
void fork_server_run(tb_bridge *bridge, const char *pipe_path) {
    (void)bridge;
    (void)pipe_path;
}

void fork_server_start(tb_bridge *bridge) {
    (void)bridge;
}

void fork_server_end_copy(void) {
}
#endif
