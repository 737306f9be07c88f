/* Named numbers from the hub, which is told the names that the game asks for. */
#include "bridge.h"

/* A game may make up names without end. Past these, the hub is told only of those that it has set.
 */
#define MOST_NAMES_TOLD 256

double tb_parameter(tb_bridge *bridge, const char *name, double fallback) {
    tb_value value;
    int is_set = 0;
    if (bridge->parameters.size) {
        const uint8_t *data = bridge->parameters.data;
        is_set = tb_field((tb_reader){data, data + bridge->parameters.size}, name, TB_FLOAT, &value,
                          NULL);
    }
    tb_intern_name(&bridge->parameter_names, name, is_set ? UINT32_MAX : MOST_NAMES_TOLD);
    return is_set ? value.real : fallback;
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
