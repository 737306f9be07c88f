/* The settings that give an agent's observations and actions their meaning. */
#include <string.h>

#include "bridge.h"
#include "policy/program.h"

/* A setting that had this many values in training was varied on purpose, and may have any. */
#define MANY_VALUES 5

typedef struct setting {
    const char *name, *value; /* not terminated */
    int name_size, value_size;
} setting;

/* Reads the next line that has a tab, and returns 0 if there is none. */
static int next_setting(const char **text, setting *found) {
    while (*text && **text) {
        const char *line = *text, *end = strchr(line, '\n');
        if (!end) end = line + strlen(line);
        *text = end + (*end != 0);
        const char *tab = memchr(line, '\t', (size_t)(end - line));
        if (!tab || end - line > TB_MAX_SETTINGS) continue;
        *found = (setting){line, tab + 1, (int)(tab - line), (int)(end - tab - 1)};
        return 1;
    }
    return 0;
}

static int same_name(const setting *a, const setting *b) {
    return a->name_size == b->name_size && !memcmp(a->name, b->name, (size_t)a->name_size);
}

/* Returns -1 if the text has this very value, and otherwise how many others it has for the name. */
static int count_other_values(const char *text, const setting *wanted) {
    int count = 0;
    for (setting each; next_setting(&text, &each);) {
        if (!same_name(&each, wanted)) continue;
        if (each.value_size == wanted->value_size &&
            !memcmp(each.value, wanted->value, (size_t)each.value_size))
            return -1;
        count++;
    }
    return count;
}

static int append(tb_buffer *text, const setting *added) {
    if (text->size + (size_t)(added->name_size + added->value_size) + 2 > TB_MAX_SETTINGS) return 0;
    tb_buffer_print(text, "%.*s\t%.*s\n", added->name_size, added->name, added->value_size,
                    added->value);
    return 1;
}

static const char *text_of(const tb_buffer *buffer) {
    return buffer->size ? (const char *)buffer->data : "";
}

void tb_agent_add_settings(tb_bridge *bridge, tb_agent agent, const char *settings) {
    tb_agent_state *state = tb_find_agent(bridge, agent);
    if (!state) return;
    tb_behavior *behavior = state->behavior;
    for (setting each; next_setting(&settings, &each);) {
        if (!append(&state->settings, &each)) {
            tb_agent_error(bridge, agent, "its settings have over 65,536 bytes. Give fewer.");
            return;
        }
        int others = count_other_values(text_of(&behavior->settings), &each);
        if (others >= 0 && others < MANY_VALUES && append(&behavior->settings, &each))
            behavior->has_untold_settings = 1;
    }
    state->settings_checked = 0;
}

int tb_compare_settings(const char *trained, const char *now, char *changes) {
    tb_buffer text = {0};
    for (setting each; next_setting(&now, &each);) {
        int others = count_other_values(trained, &each);
        if (others < 1 || others >= MANY_VALUES) continue;
        tb_buffer_print(&text, "%s%.*s was ",
                        text.size ? "; " : "The game has changed since the policy was trained: ",
                        each.name_size, each.name);
        const char *rest = trained;
        for (setting old; next_setting(&rest, &old);)
            if (same_name(&old, &each))
                tb_buffer_print(&text, "%.*s%s", old.value_size, old.value, --others ? " or " : "");
        tb_buffer_print(&text, " and is now %.*s", each.value_size, each.value);
    }
    int same = !text.size;
    if (!same) tb_buffer_print(&text, ". It may play badly. Train it again, or undo the change.");
    tb_hand_over_error(&text, changes);
    return same;
}

void tb_check_settings(tb_bridge *bridge, tb_agent_state *state) {
    state->settings_checked = 1;
    char changes[TB_POLICY_ERROR_SIZE];
    const char *trained = tb_policy_note(state->policy, TB_SETTINGS_NOTE, NULL);
    if (tb_compare_settings(trained, text_of(&state->settings), changes)) return;
    /* A crowd has one cause, and agents that each differ in their own way could go on for ever. */
    tb_buffer *said = &state->behavior->said_changes;
    if (said->size > 2 * TB_POLICY_ERROR_SIZE || strstr(text_of(said), changes)) return;
    tb_buffer_print(said, "%s", changes);
    tb_warn(bridge,
            tb_buffer_print(tb_new_text(bridge), "behavior '%s', agent %s: %s",
                            state->behavior->name, (const char *)state->name.data, changes));
}
