/* C's ctype.h, in the "C" locale. */
#ifndef SPIRULA_CTYPE_H
#define SPIRULA_CTYPE_H

static __inline int isdigit(int c) { return c >= '0' && c <= '9'; }
static __inline int islower(int c) { return c >= 'a' && c <= 'z'; }
static __inline int isupper(int c) { return c >= 'A' && c <= 'Z'; }
static __inline int isalpha(int c) { return islower(c) || isupper(c); }
static __inline int isalnum(int c) { return isalpha(c) || isdigit(c); }
static __inline int isxdigit(int c) { return isdigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'f'); }
static __inline int isblank(int c) { return c == ' ' || c == '\t'; }
static __inline int isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static __inline int isprint(int c) { return c >= ' ' && c <= '~'; }
static __inline int isgraph(int c) { return isprint(c) && c != ' '; }
static __inline int ispunct(int c) { return isgraph(c) && !isalnum(c); }
static __inline int iscntrl(int c) { return c >= 0 && c <= 127 && !isprint(c); }
static __inline int tolower(int c) { return isupper(c) ? c + 32 : c; }
static __inline int toupper(int c) { return islower(c) ? c - 32 : c; }

#endif
