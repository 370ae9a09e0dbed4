/* The part of C's string.h that kernels have. */
#ifndef SPIRULA_STRING_H
#define SPIRULA_STRING_H

#include <stddef.h>

void *memcpy(void *target, const void *source, size_t length);
void *memmove(void *target, const void *source, size_t length);
void *memset(void *target, int byte, size_t length);
int memcmp(const void *left, const void *right, size_t length);
size_t strlen(const char *text);

static __inline void *memchr(const void *memory, int byte, size_t length) {
    for (const unsigned char *at = memory; length--; at++)
        if (*at == (unsigned char)byte) return (void *)at;
    return NULL;
}

static __inline size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length]) length++;
    return length;
}

static __inline int strncmp(const char *left, const char *right, size_t limit) {
    for (; limit && *left && *left == *right; limit--) left++, right++;
    return limit ? (unsigned char)*left - (unsigned char)*right : 0;
}

static __inline int strcmp(const char *left, const char *right) { return strncmp(left, right, -1); }

static __inline char *strchr(const char *text, int character) { return memchr(text, character, strlen(text) + 1); }

static __inline char *strrchr(const char *text, int character) {
    for (size_t at = strlen(text) + 1; at--;)
        if (text[at] == (char)character) return (char *)text + at;
    return NULL;
}

static __inline char *strstr(const char *text, const char *part) {
    for (size_t length = strlen(part); strncmp(text, part, length); text++)
        if (!*text) return NULL;
    return (char *)text;
}

static __inline char *strcpy(char *target, const char *source) { return memcpy(target, source, strlen(source) + 1); }

static __inline char *strncpy(char *target, const char *source, size_t length) {
    return memcpy(memset(target, 0, length), source, strnlen(source, length));
}

static __inline char *strcat(char *target, const char *source) { return strcpy(target + strlen(target), source), target; }

#endif
