/* The commands and objects that a game registers, and the hub's calls of them. */
#include <stdlib.h>
#include <string.h>

#include "bridge.h"

typedef struct command {
    char *name, *help; /* in one allocation */
    uint64_t tag;
    uint32_t least_arguments, most_arguments;
} command;

typedef struct object {
    uint32_t generation;
    int alive;
    uint64_t tag;
    tb_buffer commands;
} object;

struct tb_commands {
    tb_buffer objects; /* by slot; slot 0 is the game */
    tb_buffer free_slots;
    tb_reader arguments;
    uint32_t argument_count;
    tb_buffer result, failure_text;
    const char *failure; /* NULL while the call goes well */
};

static tb_commands *registry(tb_bridge *bridge) {
    if (!bridge->commands) {
        bridge->commands = tb_allocate(sizeof(tb_commands));
        *TB_PUSH(object, bridge->commands->objects) = (object){.alive = 1};
    }
    return bridge->commands;
}

static object *find_object(const tb_commands *commands, tb_handle handle) {
    if (!commands || (uint32_t)handle >= TB_COUNT(object, commands->objects)) return NULL;
    object *found = TB_ITEMS(object, commands->objects) + (uint32_t)handle;
    return found->alive && found->generation == handle >> 32 ? found : NULL;
}

static command *find_command(const object *owner, const char *name) {
    for (uint32_t i = 0; i < TB_COUNT(command, owner->commands); i++)
        if (strcmp(TB_ITEMS(command, owner->commands)[i].name, name) == 0)
            return TB_ITEMS(command, owner->commands) + i;
    return NULL;
}

static void clear_commands(object *owner) {
    for (uint32_t i = 0; i < TB_COUNT(command, owner->commands); i++)
        free(TB_ITEMS(command, owner->commands)[i].name);
    tb_buffer_free(&owner->commands);
}

tb_handle tb_object_add(tb_bridge *bridge, uint64_t tag) {
    tb_commands *commands = registry(bridge);
    uint32_t slot = TB_COUNT(object, commands->objects);
    if (commands->free_slots.size) {
        commands->free_slots.size -= sizeof(uint32_t);
        slot = TB_ITEMS(uint32_t, commands->free_slots)[TB_COUNT(uint32_t, commands->free_slots)];
    } else {
        *TB_PUSH(object, commands->objects) = (object){0};
    }
    object *added = TB_ITEMS(object, commands->objects) + slot;
    *added = (object){.generation = added->generation + 1, .alive = 1, .tag = tag};
    return (uint64_t)added->generation << 32 | slot;
}

void tb_object_remove(tb_bridge *bridge, tb_handle handle) {
    object *removed = handle ? find_object(bridge->commands, handle) : NULL;
    if (!removed) return;
    clear_commands(removed);
    removed->alive = 0;
    if (removed->generation < INT32_MAX)
        *TB_PUSH(uint32_t, bridge->commands->free_slots) = (uint32_t)handle;
}

int tb_object_tag(const tb_bridge *bridge, tb_handle handle, uint64_t *tag) {
    const object *found = handle ? find_object(bridge->commands, handle) : NULL;
    if (found) *tag = found->tag;
    return found != NULL;
}

void tb_pack_handle(tb_buffer *out, tb_handle handle) {
    tb_pack_ext_head(out, TB_EXT_HANDLE, 8);
    tb_store_big_endian(tb_buffer_extend(out, 8), handle, 8);
}

void tb_command_remove(tb_bridge *bridge, tb_handle handle, const char *name) {
    object *owner = find_object(bridge->commands, handle);
    command *removed = owner ? find_command(owner, name) : NULL;
    if (!removed) return;
    free(removed->name);
    owner->commands.size -= sizeof(command);
    *removed = TB_ITEMS(command, owner->commands)[TB_COUNT(command, owner->commands)];
}

int tb_command_add(tb_bridge *bridge, tb_handle handle, const tb_command_spec *spec) {
    object *owner = find_object(registry(bridge), handle);
    if (!owner || !tb_is_name(spec->name)) {
        tb_error(bridge, "A command needs a name of 1 to 255 bytes, and an object that is live.");
        return 0;
    }
    tb_command_remove(bridge, handle, spec->name);
    tb_buffer text = {0};
    tb_buffer_append(&text, spec->name, strlen(spec->name) + 1);
    tb_buffer_print(&text, "%s", spec->help ? spec->help : "");
    char *name = (char *)text.data;
    *TB_PUSH(command, owner->commands) = (command){name, name + strlen(name) + 1, spec->tag,
                                                   spec->least_arguments, spec->most_arguments};
    return 1;
}

uint32_t tb_command_arguments(tb_bridge *bridge, tb_reader *arguments) {
    int in_call = bridge->task.kind == TB_TASK_COMMAND;
    *arguments = in_call ? bridge->commands->arguments : (tb_reader){0};
    return in_call ? bridge->commands->argument_count : 0;
}

tb_buffer *tb_command_result(tb_bridge *bridge) {
    return &registry(bridge)->result;
}

void tb_command_fail(tb_bridge *bridge, uint32_t failure, const char *text) {
    static const char *const names[] = {"failed", "arguments", "handle", "unknown"};
    tb_commands *commands = registry(bridge);
    if (commands->failure) return;
    commands->failure = names[failure <= TB_UNKNOWN_COMMAND ? failure : TB_COMMAND_FAILED];
    commands->failure_text.size = 0;
    tb_buffer_print(&commands->failure_text, "%.65536s", text);
}

static object *live_object(tb_bridge *bridge, tb_handle handle) {
    object *found = find_object(bridge->commands, handle);
    if (found) return found;
    const tb_buffer *objects = &bridge->commands->objects;
    int was_given = (uint32_t)handle < TB_COUNT(object, *objects) && handle >> 32 &&
                    handle >> 32 <= TB_ITEMS(object, *objects)[(uint32_t)handle].generation;
    tb_command_fail(bridge, TB_BAD_HANDLE,
                    tb_buffer_print(tb_new_text(bridge), "handle %#llx is %s",
                                    (unsigned long long)handle,
                                    was_given ? "stale: its object has been removed"
                                              : "invalid: this engine never gave it out"));
    return NULL;
}

static void list_commands(tb_buffer *out, const object *owner) {
    tb_pack_map(out, TB_COUNT(command, owner->commands));
    for (uint32_t i = 0; i < TB_COUNT(command, owner->commands); i++) {
        const command *listed = TB_ITEMS(command, owner->commands) + i;
        tb_pack_text_field(out, listed->name, listed->help);
    }
}

static void fail_as_unknown(tb_bridge *bridge, const object *owner) {
    tb_buffer *text = tb_new_text(bridge);
    tb_buffer_print(text, "there is no such command. The known ones are: %s",
                    owner->commands.size ? "" : "none");
    for (uint32_t i = 0; i < TB_COUNT(command, owner->commands); i++)
        tb_buffer_print(text, "%s%s", i ? ", " : "", TB_ITEMS(command, owner->commands)[i].name);
    tb_command_fail(bridge, TB_UNKNOWN_COMMAND, (const char *)text->data);
}

static void check_count(tb_bridge *bridge, const command *called, uint32_t count) {
    if (count >= called->least_arguments && count <= called->most_arguments) return;
    tb_buffer *text = tb_new_text(bridge);
    tb_buffer_print(text, "it takes %u", called->least_arguments);
    if (called->most_arguments == UINT32_MAX)
        tb_buffer_print(text, " or more");
    else if (called->most_arguments != called->least_arguments)
        tb_buffer_print(text, " to %u", called->most_arguments);
    tb_buffer_print(text, " argument%s, and got %u", called->most_arguments == 1 ? "" : "s", count);
    if (*called->help) tb_buffer_print(text, " (%s)", called->help);
    tb_command_fail(bridge, TB_WRONG_ARGUMENTS, (const char *)text->data);
}

/* The limit holds for all tensors together, or many small ones could still fill the memory. */
static void check_values(tb_bridge *bridge, tb_reader values) {
    uint64_t spelt_out = 0;
    tb_value value;
    while (!bridge->commands->failure && tb_read(&values, &value)) {
        if (value.type == TB_HANDLE) live_object(bridge, (tb_handle)value.integer);
        if (value.type != TB_TENSOR) continue;
        tb_tensor tensor;
        const char *problem = tb_tensor_open(&value, &tensor);
        if (!problem && (spelt_out += tb_tensor_bytes(&tensor)) > TB_MAX_MESSAGE)
            problem = "the tensors, spelt out, take over 64 MiB together";
        if (problem) tb_command_fail(bridge, TB_WRONG_ARGUMENTS, problem);
    }
}

static const command *check_call(tb_bridge *bridge, const object *owner, const char *name) {
    tb_commands *commands = bridge->commands;
    const command *called = find_command(owner, name);
    tb_value list = {0};
    if (!called) {
        fail_as_unknown(bridge, owner);
    } else if (!tb_field(bridge->session.call, "arguments", TB_LIST, &list, &commands->arguments)) {
        tb_command_fail(bridge, TB_WRONG_ARGUMENTS, "the call has no list of arguments");
    } else {
        tb_reader rest = commands->arguments;
        for (uint32_t i = 0; i < list.size; i++) tb_skip(&rest);
        commands->arguments.end = rest.at;
        commands->argument_count = list.size;
        check_count(bridge, called, list.size);
        check_values(bridge, commands->arguments);
    }
    return commands->failure ? NULL : called;
}

void tb_start_call(tb_bridge *bridge, tb_task *task) {
    tb_commands *commands = registry(bridge);
    tb_reader message = bridge->session.call;
    commands->result.size = 0;
    commands->failure = NULL;
    tb_handle handle = 0;
    tb_unsigned_field(message, "object", &handle);
    const object *owner = live_object(bridge, handle);
    const command *called = NULL;
    tb_value asked;
    if (owner && !tb_field(message, "command", TB_TEXT, &asked, NULL)) {
        list_commands(&commands->result, owner);
    } else if (owner) {
        tb_name name = "";
        tb_text_field(message, "command", name, sizeof name);
        called = check_call(bridge, owner, strlen(name) == asked.size ? name : "");
    }
    if (!called) {
        tb_finish_call(bridge);
        return;
    }
    bridge->task_text.size = 0;
    task->kind = TB_TASK_COMMAND;
    task->text = tb_buffer_print(&bridge->task_text, "%s", called->name);
    task->command_tag = called->tag;
    task->object_tag = owner->tag;
}

void tb_finish_call(tb_bridge *bridge) {
    if (!bridge->session.call_pending) return; /* The hub that called is gone. */
    tb_commands *commands = bridge->commands;
    tb_buffer *result = &commands->result;
    if (!result->size) tb_pack_nil(result);
    tb_reader packed = {result->data, result->data + result->size};
    if (result->size > TB_MAX_MESSAGE - 64)
        tb_command_fail(bridge, TB_COMMAND_FAILED, "its result takes over 64 MiB");
    else if (!tb_skip(&packed) || packed.at != packed.end)
        tb_command_fail(bridge, TB_COMMAND_FAILED,
                        "its result is not one whole value, or is nested over 32 deep");
    uint64_t id = 0;
    tb_unsigned_field(bridge->session.call, "id", &id);
    tb_buffer *out = tb_begin_message(bridge, "result", commands->failure ? 3 : 2);
    tb_pack_unsigned_field(out, "id", id);
    if (commands->failure) {
        tb_pack_text_field(out, "failure", commands->failure);
        tb_pack_text_field(out, "text", (const char *)commands->failure_text.data);
    } else {
        tb_pack_string(out, "value");
        tb_buffer_append(out, result->data, result->size);
    }
    tb_send_message(bridge);
    bridge->session.call_pending = 0;
}

void tb_commands_free(tb_commands *commands) {
    if (!commands) return;
    for (uint32_t slot = 0; slot < TB_COUNT(object, commands->objects); slot++)
        clear_commands(TB_ITEMS(object, commands->objects) + slot);
    tb_buffer_free(&commands->objects);
    tb_buffer_free(&commands->free_slots);
    tb_buffer_free(&commands->result);
    tb_buffer_free(&commands->failure_text);
    free(commands);
}
