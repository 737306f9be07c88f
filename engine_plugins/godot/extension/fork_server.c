/* Requests come through the named pipe in TICKBRIDGE_FORK_SERVER. Replies are lines of output,
 * which keeps them in order with what the copies print. */
#if defined(__linux__)
#define _GNU_SOURCE
#endif
#include "fork_server.h"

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
    char variables[4095]; /* of the next hub: NAME=VALUE, each ended by a zero, and then a zero */
} request;

/* Copies share their open files with the server, and so the place that each has been read to. */
static struct {
    int handle;
    off_t offset;
} files[MOST_FILES];
static int file_count;
static bool is_copy;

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
        if (strstr(line, " rw-s ")) obstacle = "it has shared memory";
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

/* `life` is a pipe whose other end only the copy has, and so closes with it. */
static void await_end(int copy, int life, int requests) {
    struct pollfd news[] = {{.fd = life, .events = POLLIN}, {.fd = requests, .events = POLLIN}};
    while (poll(news, 2, -1) < 0) {
    }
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
        for (int i = 0; i < file_count; i++) lseek(files[i].handle, files[i].offset, SEEK_SET);
        int life[2];
        int copy = pipe2(life, O_CLOEXEC) == 0 ? whole_fork() : -1;
        if (copy < 0) _exit(EXIT_FAILURE);
        if (copy == 0) return;
        close(life[1]);
        await_end(copy, life[0], requests);
        close(life[0]);
    }
}

void fork_server_run(tb_bridge *bridge) {
    static bool has_run;
    if (has_run) return;
    has_run = true;
    const char *path = getenv("TICKBRIDGE_FORK_SERVER");
    if (!path || !tb_is_launched(bridge) || tb_get_mode(bridge) != TB_MODE_LOCKSTEP) return;
    int requests = open(path, O_RDONLY | O_CLOEXEC);
    if (requests < 0) return;
    fflush(NULL);
    const char *obstacle = check_memory();
    if (!obstacle) obstacle = note_handles();
    if (!obstacle && !whole_fork_freeze()) obstacle = "its threads cannot be stopped";
    reply(obstacle ? "refused" : "ready", obstacle ? obstacle : "");
    if (!obstacle) serve(requests);
    close(requests);
    is_copy = !obstacle;
    if (is_copy) prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (request.kind != NEXT_COPY) return;
    for (char *variable = request.variables; *variable; variable += strlen(variable) + 1)
        putenv(variable);
    tb_reconnect(bridge);
}

void fork_server_end_copy(void) {
    if (!is_copy) return;
    fflush(NULL);
    _exit(EXIT_SUCCESS);
}
#else
void fork_server_run(tb_bridge *bridge) {
    (void)bridge;
}

void fork_server_end_copy(void) {
}
#endif
