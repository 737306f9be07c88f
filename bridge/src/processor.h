/* What an x86-64 processor can do beyond the baseline that the core is compiled for. */
#ifndef TB_PROCESSOR_H
#define TB_PROCESSOR_H

/* TB_AVX2 includes FMA and BMI1. TB_AVX512 includes BW, DQ, VL and VNNI, which leaves out the first
 * processors with AVX-512: it lowers their clock the most. */
typedef enum tb_vectors { TB_BASELINE = 1, TB_AVX2, TB_AVX512 } tb_vectors;

/* The widest that both the processor and the system support. */
tb_vectors tb_widest_vectors(void);

#endif
