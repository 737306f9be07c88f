/* Named numbers from the hub, which is told the names that the game asks for. */
#include "bridge.h"

#define MOST_NAMES_TOLD 256

double tb_parameter(tb_bridge *bridge, const char *name, double fallback) {
    tb_intern_name(&bridge->parameter_names, name, MOST_NAMES_TOLD);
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
