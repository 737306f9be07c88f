#include "ray_probe.h"

#define PROBE_KINDS 4

static probe_methods probe_kinds[PROBE_KINDS];

void probe_methods_start(void) {
    const void *set_position_2d = gd_method_bind("Node2D", "set_position", 743155724);
    const void *set_position_3d = gd_method_bind("Node3D", "set_position", 3460891852);
    probe_kinds[0] = (probe_methods){
        .class_name = gd_keep_string("RayCast2D"),
        .get_rid = gd_method_bind("RayCast2D", "get_collider_rid", 2944877500),
        .add_exception = gd_method_bind("RayCast2D", "add_exception_rid", 2722037293),
        .clear_exceptions = gd_method_bind("RayCast2D", "clear_exceptions", 3218959716),
        .set_position = set_position_2d,
        .set_target = gd_method_bind("RayCast2D", "set_target_position", 743155724),
        .update = gd_method_bind("RayCast2D", "force_raycast_update", 3218959716),
        .is_colliding = gd_method_bind("RayCast2D", "is_colliding", 36873697),
        .is_enabled = gd_method_bind("RayCast2D", "is_enabled", 36873697),
        .set_enabled = gd_method_bind("RayCast2D", "set_enabled", 2586408642),
        .get_collider = gd_method_bind("RayCast2D", "get_collider", 1981248198),
        .get_point = gd_method_bind("RayCast2D", "get_collision_point", 3341600327),
    };
    probe_kinds[1] = (probe_methods){
        .class_name = gd_keep_string("ShapeCast2D"),
        .get_rid = gd_method_bind("ShapeCast2D", "get_collider_rid", 495598643),
        .add_exception = gd_method_bind("ShapeCast2D", "add_exception_rid", 2722037293),
        .clear_exceptions = gd_method_bind("ShapeCast2D", "clear_exceptions", 3218959716),
        .set_position = set_position_2d,
        .set_target = gd_method_bind("ShapeCast2D", "set_target_position", 743155724),
        .update = gd_method_bind("ShapeCast2D", "force_shapecast_update", 3218959716),
        .get_collider = gd_method_bind("ShapeCast2D", "get_collider", 3332903315),
        .get_point = gd_method_bind("ShapeCast2D", "get_collision_point", 2299179447),
        .get_count = gd_method_bind("ShapeCast2D", "get_collision_count", 3905245786),
        .get_safe_fraction =
            gd_method_bind("ShapeCast2D", "get_closest_collision_safe_fraction", 1740695150),
        .get_unsafe_fraction =
            gd_method_bind("ShapeCast2D", "get_closest_collision_unsafe_fraction", 1740695150),
    };
    probe_kinds[2] = (probe_methods){
        .class_name = gd_keep_string("RayCast3D"),
        .get_rid = gd_method_bind("RayCast3D", "get_collider_rid", 2944877500),
        .add_exception = gd_method_bind("RayCast3D", "add_exception_rid", 2722037293),
        .clear_exceptions = gd_method_bind("RayCast3D", "clear_exceptions", 3218959716),
        .set_position = set_position_3d,
        .set_target = gd_method_bind("RayCast3D", "set_target_position", 3460891852),
        .update = gd_method_bind("RayCast3D", "force_raycast_update", 3218959716),
        .is_colliding = gd_method_bind("RayCast3D", "is_colliding", 36873697),
        .is_enabled = gd_method_bind("RayCast3D", "is_enabled", 36873697),
        .set_enabled = gd_method_bind("RayCast3D", "set_enabled", 2586408642),
        .get_collider = gd_method_bind("RayCast3D", "get_collider", 1981248198),
        .get_point = gd_method_bind("RayCast3D", "get_collision_point", 3360562783),
    };
    probe_kinds[3] = (probe_methods){
        .class_name = gd_keep_string("ShapeCast3D"),
        .get_rid = gd_method_bind("ShapeCast3D", "get_collider_rid", 495598643),
        .add_exception = gd_method_bind("ShapeCast3D", "add_exception_rid", 2722037293),
        .clear_exceptions = gd_method_bind("ShapeCast3D", "clear_exceptions", 3218959716),
        .set_position = set_position_3d,
        .set_target = gd_method_bind("ShapeCast3D", "set_target_position", 3460891852),
        .update = gd_method_bind("ShapeCast3D", "force_shapecast_update", 3218959716),
        .get_collider = gd_method_bind("ShapeCast3D", "get_collider", 3332903315),
        .get_point = gd_method_bind("ShapeCast3D", "get_collision_point", 711720468),
        .get_count = gd_method_bind("ShapeCast3D", "get_collision_count", 3905245786),
        .get_safe_fraction =
            gd_method_bind("ShapeCast3D", "get_closest_collision_safe_fraction", 1740695150),
        .get_unsafe_fraction =
            gd_method_bind("ShapeCast3D", "get_closest_collision_unsafe_fraction", 1740695150),
    };
}

const probe_methods *probe_methods_of(void *object) {
    for (int kind = 0; kind < PROBE_KINDS; kind++)
        if (gd_is_a(object, probe_kinds[kind].class_name)) return &probe_kinds[kind];
    return NULL;
}
