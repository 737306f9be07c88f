/* TickRayCaster: the loop of a ray sensor. It aims one RayCast or ShapeCast node, in 2D or 3D, at
 * each ray in turn, which costs less than half of what the space state's own queries do. */
#ifndef TICKBRIDGE_RAY_CASTER_H
#define TICKBRIDGE_RAY_CASTER_H

#include "binding.h"

extern gd_class ray_caster_class;

#endif
