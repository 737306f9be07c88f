/* A ZeroMQ DEALER on a plain socket: ZMTP 3.0, the NULL mechanism, one frame a message. */
#ifndef TB_LINK_H
#define TB_LINK_H

#include "buffer.h"
#include "platform.h"

typedef enum tb_link_state {
    TB_LINK_CLOSED,
    TB_LINK_GREETING,  /* waits for the peer's 64 bytes */
    TB_LINK_HANDSHAKE, /* waits for its READY, before which libzmq takes no message */
    TB_LINK_OPEN
} tb_link_state;

typedef struct tb_link {
    tb_link_state state;
    tb_socket socket;
    tb_buffer inbox, outbox;
    size_t parsed; /* bytes of the inbox */
} tb_link;

int tb_link_open(tb_link *link, const char *endpoint);
void tb_link_close(tb_link *link);

/* Queues a message and sends what the socket takes. Only tb_link_receive closes a broken link. */
void tb_link_send(tb_link *link, const void *data, size_t size);
void tb_link_flush(tb_link *link);

/* Returns 1 and a message, which is valid until the next call; or 0 for now or for good. */
int tb_link_receive(tb_link *link, tb_reader *message);

/* The same, from what is in the inbox already. Returns -1 if the bytes are not ZMTP. */
int tb_link_parse(tb_link *link, tb_reader *message);

void tb_link_wait(tb_link *link, uint64_t timeout_ns);

#endif
