/* Four floats at a time: SSE2 or NEON. */
#define LANES 4
#define TARGET
#define KERNELS tb_train_baseline
#include "kernels.h"
