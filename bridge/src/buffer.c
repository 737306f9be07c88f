#include "buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_stop(void *memory) {
    if (!memory) abort();
    return memory;
}

void *tb_allocate(size_t size) {
    return or_stop(calloc(1, size ? size : 1));
}

void tb_buffer_reserve(tb_buffer *buffer, size_t capacity) {
    if (buffer->data && capacity <= buffer->capacity) return;
    if (capacity < 2 * buffer->capacity) capacity = 2 * buffer->capacity;
    if (capacity < 32) capacity = 32;
    buffer->data = or_stop(realloc(buffer->data, capacity));
    buffer->capacity = capacity;
}

void *tb_buffer_fill(tb_buffer *buffer, size_t size, int value) {
    buffer->size = 0;
    return memset(tb_buffer_extend(buffer, size), value, size);
}

void tb_buffer_append(tb_buffer *buffer, const void *data, size_t size) {
    if (size) memcpy(tb_buffer_extend(buffer, size), data, size);
}

void tb_buffer_drop_front(tb_buffer *buffer, size_t size) {
    buffer->size -= size;
    if (size && buffer->size) memmove(buffer->data, buffer->data + size, buffer->size);
}

void tb_buffer_free(tb_buffer *buffer) {
    free(buffer->data);
    *buffer = (tb_buffer){0};
}

const char *tb_buffer_print(tb_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    int measured = vsnprintf(NULL, 0, format, values);
    va_end(values);
    size_t size = measured > 0 ? (size_t)measured : 0;
    char *text = tb_buffer_extend(buffer, size + 1);
    va_start(values, format);
    vsnprintf(text, size + 1, format, values);
    va_end(values);
    text[size] = 0;
    buffer->size--;
    return (const char *)buffer->data;
}
