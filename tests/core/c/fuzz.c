/* Feeds bytes to the core's readers: ZMTP, msgpack, tensors, and calls of commands.
 *
 * On its own it mutates a valid conversation: `fuzz SEED ROUNDS`. For a long run that is guided
 * by coverage, build it with clang -fsanitize=fuzzer -DLIBFUZZER. */
#include <string.h>

#include "bridge.h"
#include "check.h"

static unsigned long messages, tensors, calls;

static void read_tensor(const tb_value *value) {
    tb_tensor tensor;
    if (tb_tensor_open(value, &tensor)) return;
    tensors++;
    CHECK(tb_tensor_bytes(&tensor) <= TB_MAX_MESSAGE);
    if (tensor.count > 4096) return;
    void *out = malloc(tensor.count * sizeof(int16_t) + 1);
    tb_tensor_copy(&tensor, TB_ELEMENT_INT16, out);
    free(out);
}

static void call(tb_reader message) {
    static tb_bridge *bridge;
    if (!bridge) {
        bridge = tb_create(&(tb_config){0});
        tb_command_add(bridge, 0, &(tb_command_spec){"go", NULL, 0, 0, 9});
        tb_object_add(bridge, 0);
    }
    bridge->session.call = message;
    bridge->session.call_pending = 1;
    tb_task task;
    while (tb_next_task(bridge, &task)) calls += task.kind == TB_TASK_COMMAND;
}

/* In an allocation of its exact size, so that a read past its end shows. */
static void read_message(const uint8_t *data, size_t size) {
    uint8_t *copy = malloc(size + !size);
    memcpy(copy, data, size);
    tb_reader message = {copy, copy + size}, reader = message;
    tb_value value;
    char text[8];
    uint64_t number;
    while (tb_read(&reader, &value))
        if (value.type == TB_TENSOR) read_tensor(&value);
    CHECK(reader.at <= reader.end);
    tb_text_field(message, "type", text, sizeof text);
    tb_unsigned_field(message, "object", &number);
    reader = message;
    if (tb_skip(&reader)) call(message);
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_message(data, size);
    tb_link link = {.state = TB_LINK_GREETING};
    int parsed = 0;
    for (size_t at = 0, piece = 1; at < size && parsed >= 0; at += piece, piece += 7) {
        tb_buffer_append(&link.inbox, data + at, piece < size - at ? piece : size - at);
        tb_reader message;
        while ((parsed = tb_link_parse(&link, &message)) > 0) {
            CHECK(message.at >= link.inbox.data &&
                  message.end <= link.inbox.data + link.inbox.size);
            read_message(message.at, (size_t)(message.end - message.at));
            messages++;
        }
    }
    tb_buffer_free(&link.inbox);
    return 0;
}

#ifndef LIBFUZZER
static uint64_t state;

static size_t below(size_t limit) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(state >> 33) % limit;
}

static void write_conversation(tb_buffer *out) {
    static const uint8_t greeting[64] = {0xff, [9] = 0x7f, 3, 1, 'N', 'U', 'L', 'L'};
    tb_buffer body = {0};
    tb_pack_map(&body, 3);
    tb_pack_text_field(&body, "command", "go");
    tb_pack_unsigned_field(&body, "object", 0);
    tb_pack_string(&body, "arguments");
    tb_pack_list(&body, 5);
    tb_pack_tensor(&body, TB_ELEMENT_INT32, (int32_t[]){-1, 2}, 2, (int32_t[]){1, 2, 3, 4}, 4);
    tb_pack_tensor(&body, TB_ELEMENT_STRING, (int32_t[]){3}, 1, (const char *[]){"ab"}, 1);
    tb_pack_handle(&body, 1ull << 32 | 1);
    tb_pack_float(&body, 0.5);
    tb_pack_int(&body, -1000);
    tb_buffer_append(out, greeting, sizeof greeting);
    tb_buffer_append(out, "\4\6\5READY\0\1\xc0\2", 12);
    tb_store_big_endian(tb_buffer_extend(out, 8), body.size, 8);
    tb_buffer_append(out, body.data, body.size);
    tb_buffer_free(&body);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    state = strtoull(arguments[1], NULL, 10);
    tb_buffer valid = {0};
    write_conversation(&valid);
    uint8_t input[512];
    CHECK(valid.size <= sizeof input);
    for (unsigned long round = strtoul(arguments[2], NULL, 10); round; round--) {
        memcpy(input, valid.data, valid.size);
        for (size_t edits = 1 + below(4); edits; edits--) {
            size_t at = below(valid.size), run = below(8) ? 1 : below(valid.size - at);
            memset(input + at, (int)(below(2) ? below(256) : 0x80 + below(0x60)), run);
        }
        LLVMFuzzerTestOneInput(input, below(8) ? valid.size : below(valid.size));
    }
    tb_buffer_free(&valid);
    printf("%lu %lu %lu\n", messages, tensors, calls);
    return 0;
}
#endif
