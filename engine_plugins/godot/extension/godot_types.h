/* The few types of Godot's GDExtension ABI that this extension uses. A test holds them against
 * the header that Godot itself dumps. Only 64-bit, single-precision builds are described. */
#ifndef TICKBRIDGE_GODOT_TYPES_H
#define TICKBRIDGE_GODOT_TYPES_H

#include <stdint.h>

/* Godot's values, as storage. All zero is a valid empty String, StringName, packed array and nil
 * Variant; an Array must be constructed. */
typedef struct gd_variant {
    uint64_t opaque[3];
} gd_variant;
typedef struct gd_packed {
    uint64_t opaque[2];
} gd_packed;
typedef struct gd_string {
    void *opaque;
} gd_string;
typedef struct gd_name {
    void *opaque;
} gd_name;
typedef struct gd_array {
    void *opaque;
} gd_array;

typedef enum gd_type {
    GD_NIL = 0,
    GD_BOOL = 1,  /* uint8_t */
    GD_INT = 2,   /* int64_t */
    GD_FLOAT = 3, /* double */
    GD_STRING = 4,
    GD_VECTOR2 = 5,
    GD_VECTOR2I = 6,
    GD_VECTOR3 = 9,
    GD_VECTOR3I = 10,
    GD_TRANSFORM2D = 11,
    GD_QUATERNION = 15,
    GD_TRANSFORM3D = 18,
    GD_STRING_NAME = 21,
    GD_RID = 23,
    GD_OBJECT = 24, /* void * */
    GD_CALLABLE = 25,
    GD_DICTIONARY = 27,
    GD_ARRAY = 28,
    GD_PACKED_BYTE_ARRAY = 29,
    GD_PACKED_INT32_ARRAY = 30,
    GD_PACKED_INT64_ARRAY = 31,
    GD_PACKED_FLOAT32_ARRAY = 32,
    GD_PACKED_FLOAT64_ARRAY = 33,
    GD_PACKED_STRING_ARRAY = 34,
    GD_PACKED_VECTOR2_ARRAY = 35,
    GD_PACKED_VECTOR3_ARRAY = 36,
    GD_VARIANT_MAX = 39
} gd_type;

typedef enum gd_call_status {
    GD_CALL_OK = 0,
    GD_CALL_ERROR_INVALID_ARGUMENT = 2,
    GD_CALL_ERROR_TOO_MANY_ARGUMENTS = 3,
    GD_CALL_ERROR_TOO_FEW_ARGUMENTS = 4
} gd_call_status;

typedef enum gd_level { GD_INITIALIZATION_SCENE = 2 } gd_level;

typedef struct gd_call_error {
    gd_call_status error;
    int32_t argument;
    int32_t expected;
} gd_call_error;

typedef void (*gd_function)(void);
typedef gd_function (*gd_get_proc_address)(const char *name);
typedef void (*gd_converter)(void *uninitialized, void *source);
typedef void (*gd_constructor)(void *uninitialized, const void *const *args);
typedef void (*gd_destructor)(void *value);
typedef void *(*gd_content_getter)(void *variant);
typedef void (*gd_builtin_method)(void *self, const void *const *args, void *result, int32_t count);
typedef void (*gd_ptrcall)(void *userdata, void *self, const void *const *args, void *result);
typedef void (*gd_varcall)(void *userdata, void *self, const void *const *args, int64_t count,
                           void *result, gd_call_error *error);

typedef struct gd_initialization {
    gd_level minimum_initialization_level;
    void *userdata;
    void (*initialize)(void *userdata, gd_level level);
    void (*deinitialize)(void *userdata, gd_level level);
} gd_initialization;

typedef struct gd_binding_callbacks {
    gd_function create_callback;
    gd_function free_callback;
    gd_function reference_callback;
} gd_binding_callbacks;

typedef struct gd_property_info {
    gd_type type;
    void *name;
    void *class_name;
    uint32_t hint;
    void *hint_string;
    uint32_t usage;
} gd_property_info;

typedef struct gd_method_info {
    void *name;
    void *method_userdata;
    gd_varcall call_func;
    gd_ptrcall ptrcall_func;
    uint32_t method_flags;
    uint8_t has_return_value;
    gd_property_info *return_value_info;
    uint32_t return_value_metadata;
    uint32_t argument_count;
    gd_property_info *arguments_info;
    uint32_t *arguments_metadata;
    uint32_t default_argument_count;
    void **default_arguments;
} gd_method_info;

typedef struct gd_class_info {
    uint8_t is_virtual;
    uint8_t is_abstract;
    uint8_t is_exposed;
    gd_function set_func;
    gd_function get_func;
    gd_function get_property_list_func;
    gd_function free_property_list_func;
    gd_function property_can_revert_func;
    gd_function property_get_revert_func;
    gd_function validate_property_func;
    gd_function notification_func;
    gd_function to_string_func;
    gd_function reference_func;
    gd_function unreference_func;
    void *(*create_instance_func)(void *class_userdata);
    void (*free_instance_func)(void *class_userdata, void *instance);
    gd_function recreate_instance_func;
    gd_function get_virtual_func;
    gd_function get_virtual_call_data_func;
    gd_function call_virtual_with_data_func;
    gd_function get_rid_func;
    void *class_userdata;
} gd_class_info;

#endif
