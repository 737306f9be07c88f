#include <stdlib.h>
#include <string.h>

#include "command_link.h"
#include "runtime.h"

/* A stream is made for one call and dropped before it is answered, as it points into the message.
 */
typedef struct value_stream {
    gd_instance instance;
    tb_reader reader;
    tb_value value;
    tb_tensor tensor; /* if the value is one */
} value_stream;

/* Godot has packed arrays for only some elements, so the others are held in a wider one. */
static const struct {
    gd_type array;
    tb_element held_as;
    uint32_t bytes;
    int64_t least, greatest; /* of those that are held as another */
} ELEMENTS[] = {
    [TB_ELEMENT_BOOL] = {GD_PACKED_BYTE_ARRAY, TB_ELEMENT_UINT8, 1, 0, 1},
    [TB_ELEMENT_INT8] = {GD_PACKED_INT32_ARRAY, TB_ELEMENT_INT32, 1, INT8_MIN, INT8_MAX},
    [TB_ELEMENT_UINT8] = {GD_PACKED_BYTE_ARRAY, TB_ELEMENT_UINT8, 1, 0, 0},
    [TB_ELEMENT_INT16] = {GD_PACKED_INT32_ARRAY, TB_ELEMENT_INT32, 2, INT16_MIN, INT16_MAX},
    [TB_ELEMENT_UINT16] = {GD_PACKED_INT32_ARRAY, TB_ELEMENT_INT32, 2, 0, UINT16_MAX},
    [TB_ELEMENT_INT32] = {GD_PACKED_INT32_ARRAY, TB_ELEMENT_INT32, 4, 0, 0},
    [TB_ELEMENT_UINT32] = {GD_PACKED_INT64_ARRAY, TB_ELEMENT_INT64, 4, 0, UINT32_MAX},
    [TB_ELEMENT_INT64] = {GD_PACKED_INT64_ARRAY, TB_ELEMENT_INT64, 8, 0, 0},
    [TB_ELEMENT_UINT64] = {GD_PACKED_INT64_ARRAY, TB_ELEMENT_INT64, 8, 0, INT64_MAX},
    [TB_ELEMENT_FLOAT32] = {GD_PACKED_FLOAT32_ARRAY, TB_ELEMENT_FLOAT32, 4, 0, 0},
    [TB_ELEMENT_FLOAT64] = {GD_PACKED_FLOAT64_ARRAY, TB_ELEMENT_FLOAT64, 8, 0, 0},
    [TB_ELEMENT_STRING] = {GD_PACKED_STRING_ARRAY, TB_ELEMENT_STRING, 0, 0, 0},
};

static void fail_on(tb_failure failure, const char *problem) {
    if (problem) command_link_fail(failure, problem);
}

static void *first_element(gd_type type, void *array) {
    switch (type) {
    case GD_PACKED_BYTE_ARRAY:
        return gd.packed_byte_array_operator_index(array, 0);
    case GD_PACKED_INT32_ARRAY:
        return gd.packed_int32_array_operator_index(array, 0);
    case GD_PACKED_INT64_ARRAY:
        return gd.packed_int64_array_operator_index(array, 0);
    case GD_PACKED_FLOAT32_ARRAY:
        return gd.packed_float32_array_operator_index(array, 0);
    case GD_PACKED_FLOAT64_ARRAY:
        return gd.packed_float64_array_operator_index(array, 0);
    default:
        return gd.packed_string_array_operator_index(array, 0);
    }
}

/* NULL if there are none. */
static void *make_elements(gd_type type, void *array, uint32_t count) {
    if (gd_resize(type, array, count)) return count ? first_element(type, array) : NULL;
    fail_on(TB_COMMAND_FAILED, "there is no memory for its arguments");
    return NULL;
}

/* `string` must be empty. */
static void read_text(const tb_value *text, gd_string *string) {
    if (!text->size) return;
    if (memchr(text->bytes, 0, text->size) ||
        (text->size >= 3 && !memcmp(text->bytes, "\xef\xbb\xbf", 3)))
        fail_on(TB_WRONG_ARGUMENTS,
                "Godot drops a zero byte, or a leading byte order mark, from text. Send bytes");
    else
        gd.string_new_with_utf8_chars_and_len2(string, (const char *)text->bytes, text->size);
}

static void read_elements(const tb_tensor *tensor, void *out) {
    if (tensor->element != TB_ELEMENT_STRING) {
        fail_on(TB_WRONG_ARGUMENTS, tb_tensor_copy(tensor, ELEMENTS[tensor->element].held_as, out));
        return;
    }
    tb_reader texts = tensor->data;
    tb_value text = {0};
    for (uint32_t i = 0; i < tensor->count; i++) {
        if (i < tensor->stored) tb_read(&texts, &text);
        read_text(&text, (gd_string *)out + i);
    }
}

GD_METHOD(open_arguments, value_stream) {
    *(int64_t *)result = runtime_bridge ? tb_command_arguments(runtime_bridge, &self->reader) : 0;
}

GD_METHOD(next, value_stream) {
    if (!tb_read(&self->reader, &self->value)) self->value = (tb_value){0};
    if (self->value.type == TB_TENSOR && tb_tensor_open(&self->value, &self->tensor))
        self->value = (tb_value){0};
    *(int64_t *)result = self->value.type;
}

/* For a list or a map its size, for a handle its object's tag, and for a tensor its elements. */
GD_METHOD(get_value, value_stream) {
    const tb_value *value = &self->value;
    union {
        gd_packed packed;
        gd_string string;
        uint64_t integer;
        double real;
        uint8_t boolean;
    } made = {{{0}}};
    gd_type type = GD_INT;
    void *elements;
    gd_clear(result);
    switch (value->type) {
    case TB_BOOL:
        type = GD_BOOL;
        made.boolean = value->integer != 0;
        break;
    case TB_INT:
        made.integer = (uint64_t)value->integer;
        break;
    case TB_UINT:
        fail_on(TB_WRONG_ARGUMENTS, "a whole number is too large for Godot's int. Send a float");
        return;
    case TB_FLOAT:
        type = GD_FLOAT;
        made.real = value->real;
        break;
    case TB_TEXT:
        type = GD_STRING;
        read_text(value, &made.string);
        break;
    case TB_BYTES:
        type = GD_PACKED_BYTE_ARRAY;
        if ((elements = make_elements(type, &made, value->size)))
            memcpy(elements, value->bytes, value->size);
        break;
    case TB_LIST:
    case TB_MAP:
        made.integer = value->size;
        break;
    case TB_TENSOR:
        type = ELEMENTS[self->tensor.element].array;
        if ((elements = make_elements(type, &made, self->tensor.count)))
            read_elements(&self->tensor, elements);
        break;
    case TB_HANDLE:
        tb_object_tag(runtime_bridge, (tb_handle)value->integer, &made.integer);
        break;
    default:
        return;
    }
    gd.to_variant[type](result, &made);
    gd_destroy(type, &made);
}

GD_METHOD(get_element, value_stream) {
    *(int64_t *)result = self->tensor.element;
}

GD_METHOD(get_shape, value_stream) {
    void *shape = make_elements(GD_PACKED_INT32_ARRAY, result, self->tensor.rank);
    if (shape) memcpy(shape, self->tensor.shape, self->tensor.rank * sizeof(uint32_t));
}

#define PACKING_METHOD(name, statement)                                                            \
    GD_METHOD(name, value_stream) {                                                                \
        tb_buffer *out = runtime_bridge ? tb_command_result(runtime_bridge) : NULL;                \
        if (out) statement;                                                                        \
    }

static void pack_byte_array(tb_buffer *out, const void *array) {
    int64_t size = gd_size(GD_PACKED_BYTE_ARRAY, array);
    const void *bytes = size ? gd.packed_byte_array_operator_index_const(array, 0) : (void *)"";
    if (size > TB_MAX_MESSAGE)
        fail_on(TB_COMMAND_FAILED, "its result takes over 64 MiB");
    else
        tb_pack_bytes(out, bytes, (uint32_t)size);
}

static void pack_string(tb_buffer *out, const gd_string *string) {
    char *text = gd_text(string);
    if (text) tb_pack_text(out, text, (uint32_t)strlen(text));
    free(text);
}

/* In place. False if a number does not fit. */
static bool narrow(uint8_t *numbers, uint32_t count, tb_element element) {
    uint32_t from = ELEMENTS[ELEMENTS[element].held_as].bytes, to = ELEMENTS[element].bytes;
    for (size_t i = 0; i < count; i++) {
        const void *held = numbers + i * from;
        int64_t number = from == 1   ? numbers[i]
                         : from == 4 ? *(const int32_t *)held
                                     : *(const int64_t *)held;
        if (number < ELEMENTS[element].least || number > ELEMENTS[element].greatest) return false;
        memcpy(numbers + i * to, &number, to);
    }
    return true;
}

static const char *pack_elements(tb_buffer *out, tb_element element, const void *shape_array,
                                 void *elements, uint32_t count) {
    uint32_t rank = gd_uint32(gd_size(GD_PACKED_INT32_ARRAY, shape_array));
    const int32_t *shape = rank ? gd.packed_int32_array_operator_index_const(shape_array, 0) : NULL;
    if (ELEMENTS[element].held_as != element && !narrow(elements, count, element))
        return "a tensor holds a number that does not fit its element type";
    if (element != TB_ELEMENT_STRING)
        return tb_pack_tensor(out, element, shape, rank, elements, count);
    char **texts = calloc((size_t)count + 1, sizeof *texts);
    uint32_t made = 0;
    while (texts && made < count && (texts[made] = gd_text((gd_string *)elements + made))) made++;
    const char *problem = made == count ? tb_pack_tensor(out, element, shape, rank, texts, count)
                                        : "there is no memory for its result";
    while (made) free(texts[--made]);
    free(texts);
    return problem;
}

static const char *pack_any_tensor(tb_buffer *out, uint32_t element, const void *shape,
                                   const void *values) {
    if (element > TB_ELEMENT_STRING || gd.variant_get_type(values) != ELEMENTS[element].array)
        return "a TickTensor's values are not the packed array that its element type is held in";
    gd_type type = ELEMENTS[element].array;
    gd_packed copy; /* which first_element makes this function's own */
    gd.from_variant[type](&copy, (void *)values);
    uint32_t count = gd_uint32(gd_size(type, &copy));
    void *elements = count ? first_element(type, &copy) : &copy;
    const char *problem = pack_elements(out, element, shape, elements, count);
    gd_destroy(type, &copy);
    return problem;
}

PACKING_METHOD(pack_nil, tb_pack_nil(out))
PACKING_METHOD(pack_bool, tb_pack_bool(out, GD_BOOL_ARG(0)))
PACKING_METHOD(pack_int, tb_pack_int(out, GD_INT_ARG(0)))
PACKING_METHOD(pack_float, tb_pack_float(out, GD_FLOAT_ARG(0)))
PACKING_METHOD(pack_text, pack_string(out, args[0]))
PACKING_METHOD(pack_bytes, pack_byte_array(out, args[0]))
PACKING_METHOD(pack_list, tb_pack_list(out, gd_uint32(GD_INT_ARG(0))))
PACKING_METHOD(pack_map, tb_pack_map(out, gd_uint32(GD_INT_ARG(0))))
PACKING_METHOD(pack_handle, tb_pack_handle(out, (tb_handle)GD_INT_ARG(0)))
PACKING_METHOD(pack_tensor,
               fail_on(TB_COMMAND_FAILED,
                       pack_any_tensor(out, gd_uint32(GD_INT_ARG(0)), args[1], args[2])))

static const gd_method methods[] = {
    {"open_arguments", open_arguments, GD_INT, {{0}}},
    {"next", next, GD_INT, {{0}}},
    {"get_value", get_value, GD_ANY, {{0}}},
    {"get_element", get_element, GD_INT, {{0}}},
    {"get_shape", get_shape, GD_PACKED_INT32_ARRAY, {{0}}},
    {"pack_nil", pack_nil, GD_NIL, {{0}}},
    {"pack_bool", pack_bool, GD_NIL, {{GD_BOOL, "value"}}},
    {"pack_int", pack_int, GD_NIL, {{GD_INT, "value"}}},
    {"pack_float", pack_float, GD_NIL, {{GD_FLOAT, "value"}}},
    {"pack_text", pack_text, GD_NIL, {{GD_STRING, "value"}}},
    {"pack_bytes", pack_bytes, GD_NIL, {{GD_PACKED_BYTE_ARRAY, "value"}}},
    {"pack_list", pack_list, GD_NIL, {{GD_INT, "count"}}},
    {"pack_map", pack_map, GD_NIL, {{GD_INT, "count"}}},
    {"pack_handle", pack_handle, GD_NIL, {{GD_INT, "handle"}}},
    {"pack_tensor",
     pack_tensor,
     GD_NIL,
     {{GD_INT, "element"}, {GD_PACKED_INT32_ARRAY, "shape"}, {GD_ANY, "values"}}},
    {0},
};

gd_class value_stream_class = {
    .name = "TickValueStream",
    .size = sizeof(value_stream),
    .methods = methods,
};
