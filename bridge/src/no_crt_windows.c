/* What every Windows library of ours needs of the C runtime, whose linking takes minutes. */
#include <stddef.h>

#ifdef TB_NO_CRT
int _fltused;

int _DllMainCRTStartup(void *module, unsigned long reason, void *reserved) {
    (void)module, (void)reason, (void)reserved;
    return 1;
}
#endif
