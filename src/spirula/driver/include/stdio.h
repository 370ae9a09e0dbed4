/* Kernels have no output. This lets a file that prints elsewhere compile, and a kernel that prints get a clear error. */
#ifndef SPIRULA_STDIO_H
#define SPIRULA_STDIO_H

#include <stddef.h>

int printf(const char *format, ...);
int puts(const char *text);
int putchar(int character);

#endif
