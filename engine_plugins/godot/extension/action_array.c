#include "action_array.h"

#include <string.h>

#define VALUE_BYTES 4

/* Variants share a packed array through a holder: a vtable pointer, a reference count, and then
 * the array. That is not part of the ABI, so can_count_references tries it before it is trusted. */
#define COUNT_OFFSET 8
#define CONTENT_OFFSET 16

static uint32_t count_references(const void *content) {
    const char *holder = (const char *)content - CONTENT_OFFSET;
    return *(const volatile uint32_t *)(const void *)(holder + COUNT_OFFSET);
}

static bool can_count_references(action_array *array) {
    if (!gd.variant_get_ptr_internal_getter) return false;
    void *content = gd.variant_get_ptr_internal_getter(array->type)(&array->variant);
    uint64_t holder = array->variant.opaque[1];
    if ((uintptr_t)content != holder + CONTENT_OFFSET || count_references(content) != 1)
        return false;
    gd_variant copy;
    gd.variant_new_copy(&copy, &array->variant);
    bool counted = count_references(content) == 2;
    gd.variant_destroy(&copy);
    return counted && count_references(content) == 1;
}

/* Asking for a writable element unshares the values from any copy that Godot has made of them. */
static void store(gd_type type, void *content, const void *values, uint32_t count) {
    if (gd_size(type, content) != count && !gd_resize(type, content, count)) return;
    if (!count) return;
    void *data = type == GD_PACKED_FLOAT32_ARRAY
                     ? (void *)gd.packed_float32_array_operator_index(content, 0)
                     : (void *)gd.packed_int32_array_operator_index(content, 0);
    if (values)
        memcpy(data, values, (size_t)count * VALUE_BYTES);
    else
        memset(data, 0, (size_t)count * VALUE_BYTES);
}

static void replace(action_array *array, const void *values, uint32_t count) {
    gd_packed fresh = {{0}};
    store(array->type, &fresh, values, count);
    gd.variant_destroy(&array->variant);
    gd.to_variant[array->type](&array->variant, &fresh);
    gd_destroy(array->type, &fresh);
    if (array->reusable)
        array->content = gd.variant_get_ptr_internal_getter(array->type)(&array->variant);
}

void action_array_start(action_array *array, gd_type type) {
    *array = (action_array){.type = type};
    replace(array, NULL, 0);
    array->reusable = can_count_references(array);
}

void action_array_stop(action_array *array) {
    gd.variant_destroy(&array->variant);
    memset(array, 0, sizeof *array);
}

void action_array_fill(action_array *array, const void *values, uint32_t count) {
    if (array->content && count_references(array->content) == 1)
        store(array->type, array->content, values, count);
    else
        replace(array, values, count);
}
