/* The part of C's string.h that kernels have. */
#ifndef SPIRULA_STRING_H
#define SPIRULA_STRING_H

#include <stddef.h>

void *memcpy(void *target, const void *source, size_t length);
void *memmove(void *target, const void *source, size_t length);
void *memset(void *target, int byte, size_t length);
int memcmp(const void *left, const void *right, size_t length);
size_t strlen(const char *text);

#endif
