#include "binding.h"

#include <stdlib.h>
#include <string.h>

#define METHOD_FLAG_NORMAL 1
#define METHOD_FLAG_STATIC 32
#define PROPERTY_USAGE_DEFAULT 6
#define PROPERTY_USAGE_NIL_IS_VARIANT 131072

/* Room for a value of any type; a Projection is the largest. */
typedef struct any_value {
    uint64_t opaque[8];
} any_value;

static const gd_name *base_name;

static uint32_t count_arguments(const gd_method *method) {
    uint32_t count = 0;
    while (count < GD_MAX_ARGUMENTS && method->arguments[count].name) count++;
    return count;
}

/* Converts as GDScript does for Godot's own methods: an int to a float, an Array to a packed one.
 */
static bool unpack(const void *variant, gd_type type, any_value *value) {
    gd_type given = gd.variant_get_type(variant);
    if (type == GD_OBJECT && (given == GD_NIL || given == GD_OBJECT)) {
        memset(value, 0, sizeof *value);
        if (gd.variant_booleanize(variant)) gd.from_variant[type](value, (void *)variant);
        return true;
    }
    if (given == type) {
        gd.from_variant[type](value, (void *)variant);
        return true;
    }
    if (!gd.variant_can_convert_strict(given, type)) return false;
    gd_variant converted;
    gd_call_error error = {GD_CALL_OK, 0, 0};
    gd.variant_construct(type, &converted, &variant, 1, &error);
    if (error.error == GD_CALL_OK) gd.from_variant[type](value, &converted);
    gd.variant_destroy(&converted);
    return error.error == GD_CALL_OK;
}

static void call_and_pack(const gd_method *method, void *self, const void *const *args,
                          void *result) {
    if (method->result == GD_NIL || method->result == GD_ANY) {
        method->call(NULL, self, args, result);
        return;
    }
    any_value value;
    gd.variant_get_ptr_constructor(method->result, 0)(&value, NULL);
    method->call(NULL, self, args, &value);
    gd.to_variant[method->result](result, &value);
    gd_destroy(method->result, &value);
}

/* Godot comes this way when a script's types are not known, or not exactly the declared ones. */
static void call_with_variants(void *userdata, void *self, const void *const *variants,
                               int64_t given, void *result, gd_call_error *error) {
    const gd_method *method = userdata;
    uint32_t count = count_arguments(method);
    if (given != count) {
        error->error =
            given > count ? GD_CALL_ERROR_TOO_MANY_ARGUMENTS : GD_CALL_ERROR_TOO_FEW_ARGUMENTS;
        error->expected = (int32_t)count;
        return;
    }
    any_value values[GD_MAX_ARGUMENTS];
    const void *args[GD_MAX_ARGUMENTS] = {0};
    uint32_t ready = 0;
    for (; ready < count; ready++) {
        gd_type type = method->arguments[ready].type;
        args[ready] = type == GD_ANY ? variants[ready] : &values[ready];
        if (type != GD_ANY && !unpack(variants[ready], type, &values[ready])) {
            *error = (gd_call_error){GD_CALL_ERROR_INVALID_ARGUMENT, (int32_t)ready, (int32_t)type};
            break;
        }
    }
    if (ready == count) call_and_pack(method, self, args, result);
    while (ready--) {
        gd_type type = method->arguments[ready].type;
        if (type != GD_ANY) gd_destroy(type, &values[ready]);
    }
}

static gd_property_info describe(gd_type type, const char *name) {
    static gd_name no_class;
    static gd_string no_hint;
    return (gd_property_info){
        .type = type == GD_ANY ? GD_NIL : type,
        .name = gd_keep_name(name),
        .class_name = &no_class,
        .hint_string = &no_hint,
        .usage = PROPERTY_USAGE_DEFAULT | (type == GD_ANY ? PROPERTY_USAGE_NIL_IS_VARIANT : 0),
    };
}

static void register_method(const gd_class *type, const gd_method *method) {
    gd_property_info result = describe(method->result, "");
    gd_property_info arguments[GD_MAX_ARGUMENTS];
    uint32_t metadata[GD_MAX_ARGUMENTS] = {0};
    uint32_t count = count_arguments(method);
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = describe(method->arguments[i].type, method->arguments[i].name);
    gd_method_info info = {
        .name = gd_keep_name(method->name),
        .method_userdata = (void *)method,
        .call_func = call_with_variants,
        .ptrcall_func = method->call,
        .method_flags = METHOD_FLAG_NORMAL | (type->is_static ? METHOD_FLAG_STATIC : 0),
        .has_return_value = method->result != GD_NIL,
        .return_value_info = &result,
        .argument_count = count,
        .arguments_info = arguments,
        .arguments_metadata = metadata,
    };
    gd.classdb_register_extension_class_method(gd.library, type->registered_name, &info);
}

static void *create_object(void *userdata) {
    static const gd_binding_callbacks no_callbacks = {0};
    const gd_class *type = userdata;
    gd_instance *instance = calloc(1, type->size);
    if (!instance) return NULL;
    instance->type = type;
    instance->object = gd.classdb_construct_object(base_name);
    gd.object_set_instance(instance->object, type->registered_name, instance);
    gd.object_set_instance_binding(instance->object, gd.library, instance, &no_callbacks);
    return instance->object;
}

static void free_instance(void *userdata, void *instance) {
    const gd_class *type = userdata;
    if (type->release) type->release(instance);
    free(instance);
}

void gd_register(gd_class *type) {
    base_name = gd_keep_name("RefCounted");
    type->registered_name = gd_keep_name(type->name);
    gd_class_info info = {
        .is_exposed = 1,
        .create_instance_func = create_object,
        .free_instance_func = free_instance,
        .class_userdata = type,
    };
    gd.classdb_register_extension_class2(gd.library, type->registered_name, base_name, &info);
    for (const gd_method *method = type->methods; method->name; method++)
        register_method(type, method);
    for (const gd_method *method = type->more_methods; method && method->name; method++)
        register_method(type, method);
}

void gd_unregister(const gd_class *type) {
    gd.classdb_unregister_extension_class(gd.library, type->registered_name);
}

void *gd_new(gd_class *type, gd_variant *owner) {
    void *object = create_object(type);
    gd.to_variant[GD_OBJECT](owner, &object);
    return gd_instance_of(object, type);
}

void *gd_instance_of(void *object, const gd_class *type) {
    gd_instance *instance =
        object ? gd.object_get_instance_binding(object, gd.library, NULL) : NULL;
    return instance && instance->type == type ? instance : NULL;
}
