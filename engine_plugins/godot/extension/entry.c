/* The library's entry point, and the list of its classes.
 *
 * A new native class is a file as binding.h describes, and a line here. A native sensor loop is
 * such a class, whose method gets a tb_writer from observation_writer_frame. A new function of
 * Godot's interface goes into godot_functions.h, and a new kind of task into runtime.c. */
#include "agent_link.h"
#include "command_link.h"
#include "counters.h"
#include "launch_settings.h"
#include "native_policy.h"
#include "observation_writer.h"
#include "ray_caster.h"
#include "runtime.h"

#if defined(_WIN32)
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

static gd_class *const classes[] = {
    &observation_writer_class, &agent_link_class, &runtime_class,       &command_link_class,
    &value_stream_class,       &ray_caster_class, &native_policy_class, &counters_class,
};

#define CLASS_COUNT (sizeof classes / sizeof *classes)

static void initialize(GD_UNUSED void *userdata, gd_level level) {
    launch_settings_initialize(level);
    if (level != GD_INITIALIZATION_SCENE) return;
    gd_start();
    for (size_t i = 0; i < CLASS_COUNT; i++) gd_register(classes[i]);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        if (classes[i]->start) classes[i]->start();
}

static void deinitialize(GD_UNUSED void *userdata, gd_level level) {
    if (level != GD_INITIALIZATION_SCENE) return;
    for (size_t i = CLASS_COUNT; i--;)
        if (classes[i]->stop) classes[i]->stop();
    for (size_t i = CLASS_COUNT; i--;) gd_unregister(classes[i]);
    gd_stop();
}

EXPORTED uint8_t tickbridge_godot_init(gd_get_proc_address get_proc_address, void *library,
                                       gd_initialization *initialization);

uint8_t tickbridge_godot_init(gd_get_proc_address get_proc_address, void *library,
                              gd_initialization *initialization) {
    if (!gd_load(get_proc_address, library)) return 0;
    *initialization = (gd_initialization){GD_INITIALIZATION_SCENE, NULL, initialize, deinitialize};
    return 1;
}
