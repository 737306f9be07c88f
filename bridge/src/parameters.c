/* Named numbers from the hub, which is told the names that the game asks for. */
#include <string.h>

#include "bridge.h"

#define MOST_NAMES_TOLD 256

static void note_name(tb_bridge *bridge, const char *name) {
    uint32_t count = TB_COUNT(tb_name, bridge->parameter_names);
    if (count == MOST_NAMES_TOLD) return;
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(TB_ITEMS(tb_name, bridge->parameter_names)[i], name) == 0) return;
    if (tb_is_name(name)) memcpy(TB_PUSH(tb_name, bridge->parameter_names), name, strlen(name) + 1);
}

double tb_parameter(tb_bridge *bridge, const char *name, double fallback) {
    note_name(bridge, name);
    if (!bridge->parameters.size) return fallback;
    tb_reader map = {bridge->parameters.data, bridge->parameters.data + bridge->parameters.size};
    tb_value value;
    return tb_field(map, name, TB_FLOAT, &value, NULL) ? value.real : fallback;
}

void tb_tell_parameter_names(tb_bridge *bridge) {
    tb_session *session = &bridge->session;
    for (; session->names_told < TB_COUNT(tb_name, bridge->parameter_names);
         session->names_told++) {
        const char *name = TB_ITEMS(tb_name, bridge->parameter_names)[session->names_told];
        tb_pack_text_field(tb_begin_message(bridge, "reads", 1), "name", name);
        tb_send_message(bridge);
    }
}
