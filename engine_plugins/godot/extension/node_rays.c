#include "node_rays.h"

#include <math.h>

#include "ray_probe.h"

/* As `class_mask`: a ray gives its nearness alone. */
#define NO_CLASSES (-1)

static const gd_name *get_name, *layer_name;

void node_rays_start(void) {
    get_name = gd_keep_name("get");
    layer_name = gd_keep_name("collision_layer");
}

/* NULL if the element is no object, or a freed one. */
static void *object_at(const void *array, int64_t index) {
    const void *element = gd.array_operator_index((void *)array, index);
    void *object = NULL;
    if (gd.variant_get_type(element) == GD_OBJECT && gd.variant_booleanize(element))
        gd.from_variant[GD_OBJECT](&object, (void *)element);
    return object;
}

/* By name, since grid maps and CSG shapes have layers too. False if the collider has none. */
static bool read_layers(void *collider, int64_t *layers) {
    gd_variant owner, name, value;
    gd.to_variant[GD_OBJECT](&owner, &collider);
    gd.to_variant[GD_STRING_NAME](&name, (void *)layer_name);
    const void *args[] = {&name};
    gd_call_error error;
    gd.variant_call(&owner, get_name, args, 1, &value, &error);
    bool has_layers = gd.variant_get_type(&value) == GD_INT;
    if (has_layers) gd.from_variant[GD_INT](layers, &value);
    gd.variant_destroy(&value);
    gd.variant_destroy(&name);
    gd.variant_destroy(&owner);
    return has_layers;
}

/* Rounds as a script does: a vector's length is a float, and what follows is in doubles. */
static double nearness(const float *origin, const float *point, double length) {
    float x = origin[0] - point[0], y = origin[1] - point[1], z = origin[2] - point[2];
    double distance = sqrtf(x * x + y * y + z * z);
    return (length - (distance > length ? length : distance)) / length;
}

/* Fills in values that start as zeros. */
static bool read_ray(const probe_methods *methods, void *ray, const float *origin, double length,
                     int64_t class_mask, double *values) {
    uint8_t colliding = 0;
    probe_ask(methods->update, ray, NULL, NULL);
    probe_ask(methods->is_colliding, ray, NULL, &colliding);
    if (colliding) {
        float point[3] = {0};
        probe_ask(methods->get_point, ray, NULL, point);
        values[0] = nearness(origin, point, length);
    }
    if (colliding && class_mask != NO_CLASSES) {
        void *collider = NULL;
        int64_t layers = 0;
        probe_ask(methods->get_collider, ray, NULL, &collider);
        if (collider && !read_layers(collider, &layers)) return false;
        values[1] = (layers & class_mask) > 0;
    }
    /* A ray need not be enabled for a cast, and enabling it makes Godot sort its nodes again.
     * Disabling it also forgets its hit, and draws a 2D ray again even if nothing has changed. */
    uint8_t enabled = 0;
    if (!colliding) probe_ask(methods->is_enabled, ray, NULL, &enabled);
    if (colliding || enabled) probe_ask(methods->set_enabled, ray, &(uint8_t){0}, NULL);
    return true;
}

/* Gives each ray's nearness, from 0 for a miss to 1, and then whether it hit a layer of
 * `class_mask`. The result is empty if a ray or what it hit is not as expected. */
GD_METHOD(read_nodes, void) {
    int64_t count = gd_size(GD_ARRAY, args[0]), class_mask = GD_INT_ARG(3);
    int64_t stride = class_mask == NO_CLASSES ? 1 : 2;
    double length = GD_FLOAT_ARG(2);
    if (!count || !(length > 0) || !gd_resize(GD_PACKED_FLOAT64_ARRAY, result, count * stride))
        return;
    double *values = gd.packed_float64_array_operator_index(result, 0);
    const probe_methods *methods = probe_methods_of(object_at(args[0], 0));
    bool is_whole = methods && methods->is_colliding;
    for (int64_t i = 0; is_whole && i < count; i++, values += stride) {
        void *ray = object_at(args[0], i);
        values[0] = values[stride - 1] = 0;
        is_whole = gd_is_a(ray, methods->class_name) &&
                   read_ray(methods, ray, args[1], length, class_mask, values);
    }
    if (!is_whole) gd_resize(GD_PACKED_FLOAT64_ARRAY, result, 0);
}

const gd_method node_ray_methods[] = {
    {"read_nodes",
     read_nodes,
     GD_PACKED_FLOAT64_ARRAY,
     {{GD_ARRAY, "rays"}, {GD_VECTOR3, "origin"}, {GD_FLOAT, "length"}, {GD_INT, "class_mask"}}},
    {0},
};
