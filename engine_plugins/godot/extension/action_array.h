/* A packed array of actions that is handed to one script after another.
 *
 * A new array for each agent costs two allocations, more than the call that it is for. So the
 * array is used again, unless a script has kept it: then it is the script's, and a new one is made.
 */
#ifndef TICKBRIDGE_ACTION_ARRAY_H
#define TICKBRIDGE_ACTION_ARRAY_H

#include "godot.h"

typedef struct action_array {
    gd_variant variant;
    gd_type type;  /* GD_PACKED_FLOAT32_ARRAY or GD_PACKED_INT32_ARRAY */
    void *content; /* the array inside `variant`; NULL if this Godot's cannot be used again */
    bool reusable;
} action_array;

void action_array_start(action_array *array, gd_type type);
void action_array_stop(action_array *array);

/* Makes `variant` hold `count` values, or zeros if `values` is NULL. */
void action_array_fill(action_array *array, const void *values, uint32_t count);

#endif
