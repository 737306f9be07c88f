/* Tensors in messages: [element type, shape, data] in a msgpack extension. Numbers are
 * little-endian, as on every platform that the core is built for. */
#include <string.h>

#include "bridge.h"

typedef enum kind { BOOLEAN, UNSIGNED, SIGNED, REAL, STRING } kind; /* casts only go up, to REAL */

static const struct {
    const char *name;
    kind kind;
    uint32_t bytes; /* a string counts as this much besides its text, for the limit */
} ELEMENTS[] = {{"bool", BOOLEAN, 1},    {"int8", SIGNED, 1},     {"uint8", UNSIGNED, 1},
                {"int16", SIGNED, 2},    {"uint16", UNSIGNED, 2}, {"int32", SIGNED, 4},
                {"uint32", UNSIGNED, 4}, {"int64", SIGNED, 8},    {"uint64", UNSIGNED, 8},
                {"float32", REAL, 4},    {"float64", REAL, 8},    {"string", STRING, 8}};

static const char TOO_LARGE[] = "a tensor, spelt out, takes over 64 MiB";
static const char MALFORMED[] = "a tensor is not [element type, shape, data]";

uint64_t tb_tensor_bytes(const tb_tensor *tensor) {
    uint64_t bytes = (uint64_t)tensor->count * ELEMENTS[tensor->element].bytes;
    if (tensor->element != TB_ELEMENT_STRING) return bytes;
    uint64_t text = (uint64_t)(tensor->data.end - tensor->data.at);
    return bytes + (tensor->stored == 1 ? text * tensor->count : text);
}

static const char *resolve_shape(tb_tensor *tensor, const int64_t *shape) {
    uint64_t product = 1; /* without zeros, so that an empty tensor's shape is bounded too */
    int inferred = -1, is_empty = 0;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        if (shape[axis] < 0 && inferred >= 0) return "a tensor has two negative dimensions";
        if (shape[axis] > TB_MAX_MESSAGE) return TOO_LARGE;
        if (shape[axis] < 0) inferred = (int)axis;
        if (shape[axis] == 0) is_empty = 1;
        if (shape[axis] > 0 && (product *= (uint64_t)shape[axis]) > TB_MAX_MESSAGE)
            return TOO_LARGE;
        tensor->shape[axis] = (uint32_t)shape[axis];
    }
    if (inferred >= 0) {
        if (is_empty) return "a tensor's negative dimension cannot be inferred beside a 0";
        uint32_t size = tensor->stored == 1 ? 1 : (uint32_t)(tensor->stored / product);
        product *= tensor->shape[inferred] = size;
    }
    tensor->count = is_empty ? 0 : (uint32_t)product;
    if (tensor->stored != tensor->count && tensor->stored != 1)
        return tensor->rank ? "a tensor's number of elements does not fit its shape"
                            : "a scalar tensor must have exactly one element";
    return tb_tensor_bytes(tensor) > TB_MAX_MESSAGE ? TOO_LARGE : NULL;
}

static int read_data(tb_reader *reader, tb_tensor *tensor) {
    tb_value data, item;
    if (!tb_read(reader, &data)) return 0;
    if (tensor->element != TB_ELEMENT_STRING) {
        if (data.type != TB_BYTES || data.size % ELEMENTS[tensor->element].bytes) return 0;
        tensor->stored = data.size / ELEMENTS[tensor->element].bytes;
        tensor->data = (tb_reader){data.bytes, data.bytes + data.size};
        return 1;
    }
    if (data.type != TB_LIST) return 0;
    tensor->stored = data.size;
    tensor->data = *reader;
    for (uint32_t i = 0; i < data.size; i++)
        if (!tb_read(reader, &item) || item.type != TB_TEXT) return 0;
    return 1;
}

const char *tb_tensor_open(const tb_value *value, tb_tensor *tensor) {
    *tensor = (tb_tensor){0};
    if (value->type != TB_TENSOR) return "a value is not a tensor";
    tb_reader reader = {value->bytes, value->bytes + value->size};
    tb_value item;
    if (!tb_read(&reader, &item) || item.type != TB_LIST || item.size != 3 ||
        !tb_read(&reader, &item))
        return MALFORMED;
    while (!tb_text_is(&item, ELEMENTS[tensor->element].name)) {
        if (tensor->element == TB_ELEMENT_STRING) return "a tensor's element type is unknown";
        tensor->element++;
    }
    if (!tb_read(&reader, &item) || item.type != TB_LIST) return MALFORMED;
    if (item.size > TB_MAX_TENSOR_RANK) return "a tensor has over 8 dimensions";
    tensor->rank = item.size;
    int64_t shape[TB_MAX_TENSOR_RANK];
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        if (!tb_read(&reader, &item) || item.type != TB_INT) return MALFORMED;
        shape[axis] = item.integer;
    }
    if (!read_data(&reader, tensor) || reader.at != reader.end) return MALFORMED;
    return resolve_shape(tensor, shape);
}

/* Returns 0 if the number does not fit. */
static int cast(const uint8_t *from, uint32_t source, uint8_t *to, uint32_t target) {
    uint32_t source_bits = 8 * ELEMENTS[source].bytes, target_bits = 8 * ELEMENTS[target].bytes;
    uint64_t bits = 0, sign = 1ull << (source_bits - 1);
    memcpy(&bits, from, ELEMENTS[source].bytes);
    int negative = ELEMENTS[source].kind == SIGNED && (bits & sign);
    if (negative) bits = (bits ^ sign) - sign;
    if (source == TB_ELEMENT_BOOL) bits = bits != 0;
    if (ELEMENTS[target].kind != REAL) {
        uint32_t value_bits = target_bits - (ELEMENTS[target].kind == SIGNED);
        memcpy(to, &bits, ELEMENTS[target].bytes);
        return value_bits == 64 || !((negative ? ~bits : bits) >> value_bits);
    }
    double real = negative ? (double)(int64_t)bits : (double)bits;
    float narrow;
    if (source == TB_ELEMENT_FLOAT64) memcpy(&real, from, 8);
    if (source == TB_ELEMENT_FLOAT32) real = *(float *)memcpy(&narrow, from, 4);
    if (target == TB_ELEMENT_FLOAT64) return memcpy(to, &real, 8) != NULL;
    narrow = (float)real;
    memcpy(to, &narrow, 4);
    return narrow - narrow == 0 || real - real != 0;
}

const char *tb_tensor_copy(const tb_tensor *tensor, uint32_t element, void *out) {
    if (element >= TB_ELEMENT_STRING || ELEMENTS[tensor->element].kind > ELEMENTS[element].kind)
        return "a tensor cannot be cast to a lower kind, such as float to integer";
    size_t step = tensor->stored == 1 ? 0 : ELEMENTS[tensor->element].bytes;
    size_t bytes = ELEMENTS[element].bytes;
    for (size_t i = 0; i < tensor->count; i++)
        if (!cast(tensor->data.at + i * step, tensor->element, (uint8_t *)out + i * bytes, element))
            return "a tensor holds a number that does not fit the type that it is cast to";
    return NULL;
}

const char *tb_pack_tensor(tb_buffer *out, uint32_t element, const int32_t *shape, uint32_t rank,
                           const void *elements, uint32_t count) {
    if (element > TB_ELEMENT_STRING) return "a tensor's element type is unknown";
    if ((uint64_t)count * ELEMENTS[element].bytes > TB_MAX_MESSAGE) return TOO_LARGE;
    size_t start = out->size;
    tb_pack_ext_head(out, TB_EXT_TENSOR, 0);
    tb_pack_list(out, 3);
    tb_pack_string(out, ELEMENTS[element].name);
    tb_pack_list(out, rank);
    for (uint32_t axis = 0; axis < rank; axis++) tb_pack_int(out, shape[axis]);
    if (element == TB_ELEMENT_STRING) {
        tb_pack_list(out, count);
        for (uint32_t i = 0; i < count; i++)
            tb_pack_string(out, ((const char *const *)elements)[i]);
    } else {
        tb_pack_bytes(out, elements, count * ELEMENTS[element].bytes);
    }
    tb_value packed = {.type = TB_TENSOR,
                       .size = (uint32_t)(out->size - start - TB_EXT_HEAD_SIZE),
                       .bytes = out->data + start + TB_EXT_HEAD_SIZE};
    tb_store_big_endian(out->data + start + 1, packed.size, 4);
    tb_tensor tensor;
    const char *problem = tb_tensor_open(&packed, &tensor);
    if (problem) out->size = start;
    return problem;
}
