/* C's math.h for float and double, with OpenCL's accuracy. */
#ifndef SPIRULA_MATH_H
#define SPIRULA_MATH_H

#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.3183098861837907
#define M_2_PI (M_1_PI * 2)
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)

#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)
#define isfinite(x) __builtin_isfinite(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)
#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)

enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
typedef float float_t;
typedef double double_t;

#define SPIRULA_MATH(T, f)                                                                                       \
    T acos##f(T), acosh##f(T), asin##f(T), asinh##f(T), atan##f(T), atanh##f(T), cbrt##f(T), ceil##f(T);         \
    T cos##f(T), cosh##f(T), erf##f(T), erfc##f(T), exp##f(T), exp2##f(T), exp10##f(T), expm1##f(T), fabs##f(T); \
    T floor##f(T), lgamma##f(T), log##f(T), log10##f(T), log1p##f(T), log2##f(T), logb##f(T), nearbyint##f(T);   \
    T rint##f(T), round##f(T), sin##f(T), sinh##f(T), sqrt##f(T), tan##f(T), tanh##f(T), tgamma##f(T);           \
    T trunc##f(T), atan2##f(T, T), copysign##f(T, T), fdim##f(T, T), fmax##f(T, T), fmin##f(T, T);               \
    T fmod##f(T, T), hypot##f(T, T), nextafter##f(T, T), pow##f(T, T), remainder##f(T, T), fma##f(T, T, T);      \
    T frexp##f(T, int *), ldexp##f(T, int), scalbn##f(T, int), modf##f(T, T *), remquo##f(T, T, int *);          \
    int ilogb##f(T);                                                                                             \
    long lrint##f(T), lround##f(T);                                                                              \
    long long llrint##f(T), llround##f(T);

SPIRULA_MATH(float, f)
SPIRULA_MATH(double, )
#undef SPIRULA_MATH

#endif
