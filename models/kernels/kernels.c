#include "models/kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

extern const struct kernels kernels_avx512, kernels_avx2, kernels_portable;

const struct kernels *kernels_supported(int index)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni") && index-- == 0)
        return &kernels_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && index-- == 0)
        return &kernels_avx2;
#endif
    return index == 0 ? &kernels_portable : NULL;
}

const struct kernels *kernels_best(void)
{
    const char *wanted = getenv("MELTWIN_KERNELS");
    for (int i = 0; wanted && kernels_supported(i); i++)
        if (strcmp(kernels_supported(i)->name, wanted) == 0)
            return kernels_supported(i);
    return kernels_supported(0);
}
