#include "command_link.h"

#include <stdio.h>
#include <stdlib.h>

#include "runtime.h"

typedef struct command_link {
    gd_instance instance;
} command_link;

static const gd_name *call_name;
static bool call_has_failed;

void command_link_begin_call(void) {
    call_has_failed = false;
}

void command_link_fail(uint32_t failure, const char *text) {
    call_has_failed = true;
    if (runtime_bridge) tb_command_fail(runtime_bridge, failure, text);
}

GD_METHOD(add_object, command_link) {
    *(uint64_t *)result =
        runtime_bridge ? tb_object_add(runtime_bridge, (uint64_t)GD_INT_ARG(0)) : 0;
}

GD_METHOD(remove_object, command_link) {
    if (runtime_bridge) tb_object_remove(runtime_bridge, (tb_handle)GD_INT_ARG(0));
}

GD_METHOD(add_command, command_link) {
    char *name = gd_text(args[1]), *help = gd_text(args[2]);
    tb_command_spec spec = {.name = name,
                            .help = help,
                            .tag = (uint64_t)GD_INT_ARG(3),
                            .least_arguments = gd_uint32(GD_INT_ARG(4)),
                            .most_arguments = gd_uint32(GD_INT_ARG(5))};
    *(uint8_t *)result =
        runtime_bridge && name && tb_command_add(runtime_bridge, (tb_handle)GD_INT_ARG(0), &spec);
    free(name);
    free(help);
}

GD_METHOD(remove_command, command_link) {
    char *name = gd_text(args[1]);
    if (runtime_bridge && name) tb_command_remove(runtime_bridge, (tb_handle)GD_INT_ARG(0), name);
    free(name);
}

GD_METHOD(fail, command_link) {
    char *text = gd_text(args[1]);
    command_link_fail(gd_uint32(GD_INT_ARG(0)), text ? text : "");
    free(text);
}

GD_METHOD(has_failed, command_link) {
    *(uint8_t *)result = call_has_failed;
}

static void fail_as_uncalled(const gd_call_error *error) {
    char text[100] = "Godot could not call it";
    if (error->error == GD_CALL_ERROR_INVALID_ARGUMENT)
        snprintf(text, sizeof text, "argument %d is not of the type that the command declares",
                 (int)error->argument + 1);
    bool arguments = error->error >= GD_CALL_ERROR_INVALID_ARGUMENT &&
                     error->error <= GD_CALL_ERROR_TOO_FEW_ARGUMENTS;
    command_link_fail(arguments ? TB_WRONG_ARGUMENTS : TB_COMMAND_FAILED, text);
}

/* Callable.callv, but that it tells refused arguments from a function that returns null. */
GD_METHOD(invoke, command_link) {
    int64_t count = gd_size(GD_ARRAY, args[1]);
    const void **values = malloc(((size_t)count + 1) * sizeof *values);
    if (values && runtime_bridge) {
        for (int64_t i = 0; i < count; i++) values[i] = gd.array_operator_index((void *)args[1], i);
        gd_call_error error = {GD_CALL_OK, 0, 0};
        gd.variant_call((void *)args[0], call_name, values, count, gd_clear(result), &error);
        if (error.error != GD_CALL_OK) fail_as_uncalled(&error);
    }
    free(values);
}

static void start(void) {
    call_name = gd_keep_name("call");
}

static const gd_method methods[] = {
    {"add_object", add_object, GD_INT, {{GD_INT, "tag"}}},
    {"remove_object", remove_object, GD_NIL, {{GD_INT, "handle"}}},
    {"add_command",
     add_command,
     GD_BOOL,
     {{GD_INT, "handle"},
      {GD_STRING, "name"},
      {GD_STRING, "help"},
      {GD_INT, "tag"},
      {GD_INT, "least_arguments"},
      {GD_INT, "most_arguments"}}},
    {"remove_command", remove_command, GD_NIL, {{GD_INT, "handle"}, {GD_STRING, "name"}}},
    {"fail", fail, GD_NIL, {{GD_INT, "failure"}, {GD_STRING, "text"}}},
    {"has_failed", has_failed, GD_BOOL, {{0}}},
    {"invoke", invoke, GD_ANY, {{GD_ANY, "callable"}, {GD_ARRAY, "arguments"}}},
    {0},
};

gd_class command_link_class = {
    .name = "TickCommandLink",
    .size = sizeof(command_link),
    .methods = methods,
    .start = start,
};
