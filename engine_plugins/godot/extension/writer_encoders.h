/* The ObservationWriter's methods that lead to the core's encoders. */
#ifndef TICKBRIDGE_WRITER_ENCODERS_H
#define TICKBRIDGE_WRITER_ENCODERS_H

#include "binding.h"

extern const gd_method writer_encoder_methods[];

#endif
