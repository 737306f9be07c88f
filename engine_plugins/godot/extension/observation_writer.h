/* ObservationWriter: a script's view of a tb_writer. */
#ifndef TICKBRIDGE_OBSERVATION_WRITER_H
#define TICKBRIDGE_OBSERVATION_WRITER_H

#include "binding.h"
#include "tickbridge.h"

typedef struct observation_writer {
    gd_instance instance;
    tb_writer frame; /* has size 0, and so takes nothing, unless it is open or has own_memory */
    void *own_memory;
    bool lent; /* the bridge's own, which it points at one frame after another */
} observation_writer;

extern gd_class observation_writer_class;

/* For a native sensor's method that takes an ObservationWriter. NULL for any other object. */
tb_writer *observation_writer_frame(void *object);

/* Fills in a spec's rank and shape from a PackedInt32Array. It does not judge them. */
void read_sensor_shape(const gd_packed *shape, tb_sensor_spec *spec);

#endif
