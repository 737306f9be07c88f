#include <string.h>

#include "msgpack.h"

void tb_store_big_endian(uint8_t *bytes, uint64_t number, size_t size) {
    for (size_t i = size; i--; number >>= 8) bytes[i] = (uint8_t)number;
}

static void put(tb_buffer *out, unsigned head, uint64_t number, size_t size) {
    uint8_t *bytes = tb_buffer_extend(out, 1 + size);
    bytes[0] = (uint8_t)head;
    tb_store_big_endian(bytes + 1, number, size);
}

/* A count goes in the head's own byte while it is below `short_limit`, else in four more. */
static void put_count(tb_buffer *out, unsigned short_head, uint32_t short_limit, unsigned long_head,
                      uint32_t count) {
    if (count < short_limit)
        put(out, short_head | count, 0, 0);
    else
        put(out, long_head, count, 4);
}

void tb_pack_nil(tb_buffer *out) {
    put(out, 0xc0, 0, 0);
}

void tb_pack_bool(tb_buffer *out, int value) {
    put(out, value ? 0xc3 : 0xc2, 0, 0);
}

void tb_pack_int(tb_buffer *out, int64_t value) {
    if (value >= -32 && value <= 127)
        put(out, (uint8_t)value, 0, 0);
    else
        put(out, 0xd3, (uint64_t)value, 8);
}

void tb_pack_uint(tb_buffer *out, uint64_t value) {
    if (value <= 127)
        put(out, (unsigned)value, 0, 0);
    else
        put(out, 0xcf, value, 8);
}

void tb_pack_float(tb_buffer *out, double value) {
    uint64_t bits;
    memcpy(&bits, &value, 8);
    put(out, 0xcb, bits, 8);
}

void tb_pack_text(tb_buffer *out, const char *text, uint32_t size) {
    put_count(out, 0xa0, 32, 0xdb, size);
    tb_buffer_append(out, text, size);
}

void tb_pack_bytes(tb_buffer *out, const void *bytes, uint32_t size) {
    put(out, 0xc6, size, 4);
    tb_buffer_append(out, bytes, size);
}

void tb_pack_list(tb_buffer *out, uint32_t count) {
    put_count(out, 0x90, 16, 0xdd, count);
}

void tb_pack_map(tb_buffer *out, uint32_t count) {
    put_count(out, 0x80, 16, 0xdf, count);
}

void tb_pack_raw(tb_buffer *out, const void *msgpack, uint32_t size) {
    tb_buffer_append(out, msgpack, size);
}

void tb_pack_ext_head(tb_buffer *out, uint8_t type, uint32_t size) {
    put(out, 0xc9, (uint64_t)size << 8 | type, TB_EXT_HEAD_SIZE - 1);
}

void tb_pack_string(tb_buffer *out, const char *text) {
    tb_pack_text(out, text, (uint32_t)strlen(text));
}

void tb_pack_text_field(tb_buffer *out, const char *key, const char *text) {
    tb_pack_string(out, key);
    tb_pack_string(out, text);
}

void tb_pack_unsigned_field(tb_buffer *out, const char *key, uint64_t number) {
    tb_pack_string(out, key);
    tb_pack_uint(out, number);
}
