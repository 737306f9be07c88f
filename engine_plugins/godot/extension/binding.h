/* Native classes, from tables.
 *
 * A class is one file: a struct that starts with a gd_instance, its methods, a gd_method table and
 * a gd_class. List the gd_class in entry.c. Every class extends RefCounted.
 */
#ifndef TICKBRIDGE_BINDING_H
#define TICKBRIDGE_BINDING_H

#include "godot.h"

#define GD_MAX_ARGUMENTS 8

/* As the type of an argument or a result: any value, passed as a gd_variant. */
#define GD_ANY GD_VARIANT_MAX

/* Defines a method. `self` is the instance, and each of `args` points at a value of the type that
 * the table declares, whatever the script passed. `result` points at an initialised value. */
#define GD_METHOD(name, instance_type)                                                             \
    static inline void name##_body(instance_type *self, const void *const *args, void *result);    \
    static void name(void *userdata, void *self, const void *const *args, void *result) {          \
        (void)userdata;                                                                            \
        name##_body(self, args, result);                                                           \
    }                                                                                              \
    static inline void name##_body(GD_UNUSED instance_type *self,                                  \
                                   GD_UNUSED const void *const *args, GD_UNUSED void *result)

#if defined(__GNUC__)
#define GD_UNUSED __attribute__((unused))
#else
#define GD_UNUSED
#endif

#define GD_BOOL_ARG(index) (*(const uint8_t *)args[index] != 0)
#define GD_INT_ARG(index) (*(const int64_t *)args[index])
#define GD_FLOAT_ARG(index) (*(const double *)args[index])
#define GD_OBJECT_ARG(index) (args[index] ? *(void *const *)args[index] : NULL)

typedef struct gd_argument {
    gd_type type;
    const char *name;
} gd_argument;

typedef struct gd_method {
    const char *name;
    gd_ptrcall call;
    gd_type result;                          /* GD_NIL for none; never GD_OBJECT: use GD_ANY */
    gd_argument arguments[GD_MAX_ARGUMENTS]; /* ends at the first without a name */
} gd_method;

typedef struct gd_class {
    const char *name;
    size_t size;                   /* of an instance, which starts as zeros */
    const gd_method *methods;      /* ends at the first without a name */
    const gd_method *more_methods; /* optional: a second table, from another file */
    bool is_static;                /* its methods are called on the class, with no `self` */
    void (*release)(void *);       /* optional: frees what an instance owns */
    void (*start)(void);           /* optional: once every class is registered */
    void (*stop)(void);            /* optional: before any class is unregistered */
    const gd_name *registered_name;
} gd_class;

typedef struct gd_instance {
    const gd_class *type;
    void *object;
} gd_instance;

void gd_register(gd_class *type);
void gd_unregister(const gd_class *type);

/* Makes an instance, which lives as long as `owner` or a copy of it. NULL without memory. */
void *gd_new(gd_class *type, gd_variant *owner);

/* The instance behind an object; NULL if the object is NULL or of another class. */
void *gd_instance_of(void *object, const gd_class *type);

#endif
