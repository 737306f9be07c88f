/* A probe is the node that casts for a ray sensor: a RayCast or a ShapeCast, in 2D or 3D. */
#ifndef TICKBRIDGE_RAY_PROBE_H
#define TICKBRIDGE_RAY_PROBE_H

#include "godot.h"

typedef struct probe_methods {
    const gd_string *class_name;
    const void *set_position, *set_target, *update, *add_exception, *clear_exceptions;
    const void *get_collider, *get_rid, *get_point;      /* a ShapeCast's take a contact's index */
    const void *is_colliding, *is_enabled, *set_enabled; /* a RayCast's alone */
    const void *get_count, *get_safe_fraction, *get_unsafe_fraction; /* a ShapeCast's alone */
} probe_methods;

/* Calls a method that takes one argument, or none. */
static inline void probe_ask(const void *method, void *object, const void *argument, void *result) {
    gd.object_method_bind_ptrcall(method, object, &argument, result);
}

void probe_methods_start(void);

/* NULL if the object is no probe. */
const probe_methods *probe_methods_of(void *object);

#endif
