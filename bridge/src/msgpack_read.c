#include <string.h>

#include "msgpack.h"

uint64_t tb_load_big_endian(const uint8_t *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++) number = number << 8 | bytes[i];
    return number;
}

static size_t remaining(const tb_reader *reader) {
    return (size_t)(reader->end - reader->at);
}

static int take_number(tb_reader *reader, size_t size, uint64_t *number) {
    if (remaining(reader) < size) return 0;
    *number = tb_load_big_endian(reader->at, size);
    reader->at += size;
    return 1;
}

static int take_bytes(tb_reader *reader, tb_type type, uint64_t size, tb_value *value) {
    if (remaining(reader) < size) return 0;
    *value = (tb_value){.type = type, .size = (uint32_t)size, .bytes = reader->at};
    reader->at += size;
    return 1;
}

/* Every item takes a byte or more, so a count that passes here is safe to allocate for. */
static int take_container(tb_reader *reader, tb_type type, uint64_t count, tb_value *value) {
    *value = (tb_value){.type = type, .size = (uint32_t)count};
    return (type == TB_MAP ? 2 * count : count) <= remaining(reader);
}

static int take_extension(tb_reader *reader, uint64_t size, tb_value *value) {
    uint64_t type;
    if (!take_number(reader, 1, &type) || !take_bytes(reader, TB_TENSOR, size, value)) return 0;
    if (type != TB_EXT_HANDLE || size != 8) return type == TB_EXT_TENSOR;
    value->type = TB_HANDLE;
    value->integer = (int64_t)tb_load_big_endian(value->bytes, 8);
    return 1;
}

static int take_integer(tb_reader *reader, size_t size, int is_signed, tb_value *value) {
    uint64_t bits;
    if (!take_number(reader, size, &bits)) return 0;
    uint64_t sign = 1ull << (8 * size - 1);
    int64_t integer = (int64_t)(is_signed ? (bits ^ sign) - sign : bits);
    if (is_signed || integer >= 0)
        *value = (tb_value){.type = TB_INT, .integer = integer, .real = (double)integer};
    else
        *value = (tb_value){.type = TB_UINT, .integer = integer, .real = (double)bits};
    return 1;
}

static int take_float(tb_reader *reader, size_t size, tb_value *value) {
    uint64_t bits;
    if (!take_number(reader, size, &bits)) return 0;
    *value = (tb_value){.type = TB_FLOAT};
    if (size == 8) {
        memcpy(&value->real, &bits, 8);
    } else {
        uint32_t narrow_bits = (uint32_t)bits;
        float narrow;
        memcpy(&narrow, &narrow_bits, 4);
        value->real = narrow;
    }
    return 1;
}

int tb_read(tb_reader *reader, tb_value *value) {
    if (reader->at >= reader->end) return 0;
    uint8_t head = *reader->at;
    if (head <= 0x7f || head >= 0xe0) return take_integer(reader, 1, 1, value);
    reader->at++;
    uint64_t size;
    if (head <= 0x8f) return take_container(reader, TB_MAP, head & 15u, value);
    if (head <= 0x9f) return take_container(reader, TB_LIST, head & 15u, value);
    if (head <= 0xbf) return take_bytes(reader, TB_TEXT, head & 31u, value);
    if (head <= 0xc3) {
        *value = (tb_value){.type = head == 0xc0 ? TB_NIL : TB_BOOL, .integer = head == 0xc3};
        return head != 0xc1;
    }
    if (head <= 0xc6)
        return take_number(reader, 1u << (head - 0xc4), &size) &&
               take_bytes(reader, TB_BYTES, size, value);
    if (head <= 0xc9)
        return take_number(reader, 1u << (head - 0xc7), &size) &&
               take_extension(reader, size, value);
    if (head <= 0xcb) return take_float(reader, 4u << (head - 0xca), value);
    if (head <= 0xcf) return take_integer(reader, 1u << (head - 0xcc), 0, value);
    if (head <= 0xd3) return take_integer(reader, 1u << (head - 0xd0), 1, value);
    if (head <= 0xd8) return take_extension(reader, 1u << (head - 0xd4), value);
    if (head <= 0xdb)
        return take_number(reader, 1u << (head - 0xd9), &size) &&
               take_bytes(reader, TB_TEXT, size, value);
    return take_number(reader, 2u << (head & 1), &size) &&
           take_container(reader, head <= 0xdd ? TB_LIST : TB_MAP, size, value);
}

static int skip(tb_reader *reader, int depth) {
    tb_value value;
    if (!tb_read(reader, &value)) return 0;
    if (value.type != TB_LIST && value.type != TB_MAP) return 1;
    if (depth == TB_MAX_NESTING) return 0;
    for (uint64_t items = value.type == TB_MAP ? 2ull * value.size : value.size; items; items--)
        if (!skip(reader, depth + 1)) return 0;
    return 1;
}

int tb_skip(tb_reader *reader) {
    return skip(reader, 0);
}

int tb_text_is(const tb_value *value, const char *text) {
    return value->type == TB_TEXT && value->size == strlen(text) &&
           memcmp(value->bytes, text, value->size) == 0;
}

int tb_field(tb_reader map, const char *key, tb_type type, tb_value *value, tb_reader *rest) {
    tb_value head, name;
    if (!tb_read(&map, &head) || head.type != TB_MAP) return 0;
    for (uint32_t i = 0; i < head.size; i++) {
        if (!tb_read(&map, &name) || name.type != TB_TEXT) return 0;
        if (tb_text_is(&name, key)) {
            if (!tb_read(&map, value) || value->type != (uint32_t)type) return 0;
            if (rest) *rest = map;
            return 1;
        }
        if (!tb_skip(&map)) return 0;
    }
    return 0;
}

int tb_unsigned_field(tb_reader map, const char *key, uint64_t *number) {
    tb_value value;
    if (!(tb_field(map, key, TB_INT, &value, NULL) && value.integer >= 0) &&
        !tb_field(map, key, TB_UINT, &value, NULL))
        return 0;
    *number = (uint64_t)value.integer;
    return 1;
}

int tb_text_field(tb_reader map, const char *key, char *text, size_t capacity) {
    tb_value value;
    if (!tb_field(map, key, TB_TEXT, &value, NULL) || value.size >= capacity) return 0;
    memcpy(text, value.bytes, value.size);
    text[value.size] = 0;
    return 1;
}
