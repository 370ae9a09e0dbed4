/* The part of C's stdlib.h that kernels have. Allocation is declared so that using it gets a clear error. */
#ifndef SPIRULA_STDLIB_H
#define SPIRULA_STDLIB_H

#include <stddef.h>

int abs(int value);
long labs(long value);
long long llabs(long long value);
__attribute__((noreturn)) void abort(void);

void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void free(void *memory);

#endif
