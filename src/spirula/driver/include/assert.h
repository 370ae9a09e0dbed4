/* A failed assertion stops the invocation. As C asks, each inclusion looks at NDEBUG anew. */
#undef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
__attribute__((noreturn, nomerge)) void spirula_assertion_failed(void);
#define assert(condition) ((condition) ? (void)0 : spirula_assertion_failed())
#endif

#if __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
