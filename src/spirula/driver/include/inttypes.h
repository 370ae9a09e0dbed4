/* Kernels print nothing, so they need only the types. */
#include <stdint.h>
