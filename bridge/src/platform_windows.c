#include "platform.h"

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <stdarg.h>
#include <stdio.h>
#include <winsock2.h>

#include <mstcpip.h>
#include <windows.h>

#ifdef TB_NO_CRT
/* With no_crt_windows.c, these are all that the core needs of the C runtime. */
int vsnprintf(char *text, size_t capacity, const char *format, va_list values) {
    return __stdio_common_vsprintf(_CRT_INTERNAL_PRINTF_STANDARD_SNPRINTF_BEHAVIOR, text, capacity,
                                   format, NULL, values);
}

int snprintf(char *text, size_t capacity, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int size = vsnprintf(text, capacity, format, values);
    va_end(values);
    return size;
}
#endif

uint64_t tb_now_ns(void) {
    LARGE_INTEGER counter, frequency;
    QueryPerformanceCounter(&counter);
    QueryPerformanceFrequency(&frequency);
    uint64_t count = (uint64_t)counter.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return count / per_second * 1000000000u + count % per_second * 1000000000u / per_second;
}

void tb_yield(void) {
    SwitchToThread();
}

uint64_t tb_process_id(void) {
    return GetCurrentProcessId();
}

static int widen(const char *text, wchar_t *wide, int capacity) {
    return MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, capacity) > 0;
}

int tb_environment(const char *name, char *value, size_t capacity) {
    wchar_t wide_name[64], wide[TB_PATH_SIZE];
    if (!widen(name, wide_name, 64)) return 0;
    DWORD size = GetEnvironmentVariableW(wide_name, wide, TB_PATH_SIZE);
    if (size == 0 || size >= TB_PATH_SIZE) return 0;
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, (int)capacity, NULL, NULL) > 0;
}

static HANDLE open_to_read(const char *path) {
    wchar_t wide[TB_PATH_SIZE];
    if (!widen(path, wide, TB_PATH_SIZE)) return INVALID_HANDLE_VALUE;
    return CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                       NULL, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, NULL);
}

size_t tb_read_channel_file(const char *channel, uint8_t *data, size_t capacity) {
    char folder[TB_PATH_SIZE], path[TB_PATH_SIZE];
    int moved = tb_environment("TICKBRIDGE_DIR", folder, sizeof folder);
    if (!moved && !tb_environment("LOCALAPPDATA", folder, sizeof folder)) return 0;
    snprintf(path, sizeof path, "%s%s\\%s.channel", folder, moved ? "" : "\\tickbridge", channel);
    HANDLE file = open_to_read(path);
    if (file == INVALID_HANDLE_VALUE) return 0;
    DWORD size = 0;
    if (!ReadFile(file, data, (DWORD)capacity, &size, NULL)) size = 0;
    CloseHandle(file);
    return size;
}

/* Windows otherwise tries a closed port three times, over 2 s. Before version 1709 it still does.
 */
static void refuse_at_once(SOCKET handle) {
    TCP_INITIAL_RTO_PARAMETERS limits = {TCP_INITIAL_RTO_UNSPECIFIED_RTT,
                                         TCP_INITIAL_RTO_NO_SYN_RETRANSMISSIONS};
    DWORD size;
    WSAIoctl(handle, SIO_TCP_INITIAL_RTO, &limits, sizeof limits, NULL, 0, &size, NULL, NULL);
}

tb_socket tb_socket_connect(const char *endpoint) {
    uint16_t port = tb_loopback_port(endpoint);
    WSADATA started;
    if (!port || WSAStartup(MAKEWORD(2, 2), &started) != 0) return TB_NO_SOCKET;
    SOCKET handle = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0,
                               WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    u_long on = 1;
    ioctlsocket(handle, (long)FIONBIO, &on);
    setsockopt(handle, IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
    refuse_at_once(handle);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (connect(handle, (struct sockaddr *)&address, sizeof address) == 0 ||
        WSAGetLastError() == WSAEWOULDBLOCK)
        return (tb_socket)handle;
    tb_socket_close((tb_socket)handle);
    return TB_NO_SOCKET;
}

void tb_socket_close(tb_socket socket) {
    closesocket((SOCKET)socket);
    WSACleanup();
}

/* WSAENOTCONN comes both while a connection is being made and after that has failed. Only select's
 * set of exceptions tells the two apart. */
static ptrdiff_t after_failure(tb_socket socket) {
    int error = WSAGetLastError();
    if (error != WSAENOTCONN) return error == WSAEWOULDBLOCK ? 0 : -1;
    fd_set failed = {1, {(SOCKET)socket}};
    return select(0, NULL, NULL, &failed, &(struct timeval){0}) == 0 ? 0 : -1;
}

ptrdiff_t tb_socket_send(tb_socket socket, const void *data, size_t size) {
    int sent = send((SOCKET)socket, data, (int)size, 0);
    return sent >= 0 ? sent : after_failure(socket);
}

ptrdiff_t tb_socket_receive(tb_socket socket, void *data, size_t capacity) {
    int received = recv((SOCKET)socket, data, (int)capacity, 0);
    if (received == 0) return -1;
    return received > 0 ? received : after_failure(socket);
}

void tb_socket_wait(tb_socket socket, int to_write, uint64_t timeout_ns) {
    /* A sleep can last a whole timer period of 16 ms too long, which would break a frame's budget.
     * So short waits only look and yield; the caller loops. */
    struct timeval timeout = {.tv_usec = timeout_ns > 40 * TB_MS ? 20000 : 0};
    fd_set readable = {1, {(SOCKET)socket}}, writable = readable, failed = readable;
    if (select(0, &readable, to_write ? &writable : NULL, &failed, &timeout) <= 0) SwitchToThread();
}

void *tb_map(const char *name, size_t size) {
    wchar_t wide[TB_PATH_SIZE];
    if (!widen(name, wide, TB_PATH_SIZE)) return NULL;
    HANDLE mapping = OpenFileMappingW(FILE_MAP_WRITE, FALSE, wide);
    if (!mapping) return NULL;
    void *address = MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, size);
    CloseHandle(mapping);
    return address;
}

void tb_unmap(void *address, size_t size) {
    (void)size;
    UnmapViewOfFile(address);
}
#endif
