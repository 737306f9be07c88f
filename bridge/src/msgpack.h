/* The msgpack helpers that only the core uses; tickbridge.h has the rest. */
#ifndef TB_MSGPACK_H
#define TB_MSGPACK_H

#include "buffer.h"

#define TB_EXT_TENSOR 1
#define TB_EXT_HANDLE 2

/* Passes over one value and all that it holds. Returns 0 if malformed or nested too deep. */
int tb_skip(tb_reader *reader);

/* Finds `key` in the map that `map` starts with. Reads its value, and if `rest` is not NULL
 * leaves it at the value's items. Returns 0 if there is none of that type. */
int tb_field(tb_reader map, const char *key, tb_type type, tb_value *value, tb_reader *rest);

/* A field that is a whole number from 0 to UINT64_MAX. */
int tb_unsigned_field(tb_reader map, const char *key, uint64_t *number);

/* A text field, with a terminating zero. Returns 0 if it does not fit. */
int tb_text_field(tb_reader map, const char *key, char *text, size_t capacity);

int tb_text_is(const tb_value *value, const char *text);

void tb_pack_string(tb_buffer *out, const char *text);
void tb_pack_text_field(tb_buffer *out, const char *key, const char *text);
void tb_pack_unsigned_field(tb_buffer *out, const char *key, uint64_t number);

/* Always takes TB_EXT_HEAD_SIZE bytes, so that the size can be filled in afterwards. */
#define TB_EXT_HEAD_SIZE 6
void tb_pack_ext_head(tb_buffer *out, uint8_t type, uint32_t size);

uint64_t tb_load_big_endian(const uint8_t *bytes, size_t size);
void tb_store_big_endian(uint8_t *bytes, uint64_t number, size_t size);

#endif
