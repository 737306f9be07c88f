#include "link.h"

#include <string.h>

#include "msgpack.h"

enum { FRAME_LONG = 2, FRAME_COMMAND = 4, GREETING_SIZE = 64, READ_SIZE = 16384 };

static const uint8_t GREETING[GREETING_SIZE] = {0xff, 0,    0, 0, 0,   0,   0,   0,
                                                0,    0x7f, 3, 0, 'N', 'U', 'L', 'L'};
static const char READY[] = "\5READY\13Socket-Type\0\0\0\6DEALER";

uint16_t tb_loopback_port(const char *endpoint) {
    static const char prefix[] = "tcp://127.0.0.1:";
    if (strncmp(endpoint, prefix, sizeof prefix - 1) != 0) return 0;
    uint32_t port = 0;
    for (const char *digit = endpoint + sizeof prefix - 1; *digit; digit++) {
        if (*digit < '0' || *digit > '9') return 0;
        port = 10 * port + (uint32_t)(*digit - '0');
        if (port > UINT16_MAX) return 0;
    }
    return (uint16_t)port;
}

static void queue_frame(tb_link *link, uint8_t flags, const void *data, size_t size) {
    size_t size_bytes = size > UINT8_MAX ? 8 : 1;
    uint8_t *head = tb_buffer_extend(&link->outbox, 1 + size_bytes);
    head[0] = size > UINT8_MAX ? flags | FRAME_LONG : flags;
    tb_store_big_endian(head + 1, size, size_bytes);
    tb_buffer_append(&link->outbox, data, size);
}

int tb_link_open(tb_link *link, const char *endpoint) {
    link->socket = tb_socket_connect(endpoint);
    if (link->socket == TB_NO_SOCKET) return 0;
    link->state = TB_LINK_GREETING;
    link->inbox.size = link->outbox.size = link->parsed = 0;
    tb_buffer_reserve(&link->inbox, 2 * READ_SIZE);
    tb_buffer_append(&link->outbox, GREETING, sizeof GREETING);
    queue_frame(link, FRAME_COMMAND, READY, sizeof READY - 1);
    tb_link_flush(link);
    return 1;
}

void tb_link_close(tb_link *link) {
    if (link->state != TB_LINK_CLOSED) tb_socket_close(link->socket);
    link->state = TB_LINK_CLOSED;
    link->outbox.size = 0;
}

void tb_link_flush(tb_link *link) {
    size_t done = 0;
    while (done < link->outbox.size) {
        ptrdiff_t sent =
            tb_socket_send(link->socket, link->outbox.data + done, link->outbox.size - done);
        if (sent == 0) break;
        done = sent < 0 ? link->outbox.size : done + (size_t)sent;
    }
    tb_buffer_drop_front(&link->outbox, done);
}

void tb_link_send(tb_link *link, const void *data, size_t size) {
    if (link->state != TB_LINK_OPEN) return;
    queue_frame(link, 0, data, size);
    tb_link_flush(link);
}

static int is_greeting(const uint8_t *bytes) {
    return bytes[0] == 0xff && bytes[9] == 0x7f && bytes[10] >= 3 &&
           memcmp(bytes + 12, GREETING + 12, 20) == 0;
}

int tb_link_parse(tb_link *link, tb_reader *message) {
    for (;;) {
        const uint8_t *at = link->inbox.data + link->parsed;
        size_t available = link->inbox.size - link->parsed;
        if (link->state == TB_LINK_GREETING) {
            if (available < GREETING_SIZE) return 0;
            if (!is_greeting(at)) return -1;
            link->parsed += GREETING_SIZE;
            link->state = TB_LINK_HANDSHAKE;
            continue;
        }
        if (available == 0) return 0;
        if (at[0] & ~(FRAME_LONG | FRAME_COMMAND)) return -1;
        size_t head_size = at[0] & FRAME_LONG ? 9 : 2;
        if (available < head_size) return 0;
        uint64_t size = tb_load_big_endian(at + 1, head_size - 1);
        if (size > TB_MAX_MESSAGE) return -1;
        if (available - head_size < size) return 0;
        link->parsed += head_size + (size_t)size;
        if (link->state == TB_LINK_HANDSHAKE) {
            if (!(at[0] & FRAME_COMMAND) || size < 6 || memcmp(at + head_size, READY, 6)) return -1;
            link->state = TB_LINK_OPEN;
        } else if (!(at[0] & FRAME_COMMAND)) {
            *message = (tb_reader){at + head_size, at + head_size + size};
            return 1;
        }
    }
}

int tb_link_receive(tb_link *link, tb_reader *message) {
    while (link->state != TB_LINK_CLOSED) {
        int parsed = tb_link_parse(link, message);
        if (parsed > 0) return 1;
        tb_buffer_drop_front(&link->inbox, link->parsed);
        link->parsed = 0;
        tb_buffer_reserve(&link->inbox, link->inbox.size + READ_SIZE);
        ptrdiff_t received =
            parsed < 0 ? -1
                       : tb_socket_receive(link->socket, link->inbox.data + link->inbox.size,
                                           link->inbox.capacity - link->inbox.size);
        if (received == 0) break;
        if (received < 0)
            tb_link_close(link);
        else
            link->inbox.size += (size_t)received;
    }
    return 0;
}

void tb_link_wait(tb_link *link, uint64_t timeout_ns) {
    if (link->state != TB_LINK_CLOSED)
        tb_socket_wait(link->socket, link->outbox.size > 0, timeout_ns);
}
