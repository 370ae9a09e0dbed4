// Makes clang write as many kinds of instruction and constant as C can.
#include <stdarg.h>
#include <stdatomic.h>
typedef float four __attribute__((vector_size(16)));
struct __attribute__((packed)) odd { char tag; long double wide; unsigned bits : 3; };
struct node { struct node *next; int (*visit)(struct node *); union { int number; float real; } data[3]; };
struct node ring[2] = {{&ring[1]}, {&ring[0], 0, {{7}}}};
struct odd odd = {'x', -1.1L, 5};
long distance = (long)&ring[1].data[2] + 4;
const char *greeting = "gr\303\274\303\237 \"dich\"\n\\";
_Thread_local __int128 wide = (__int128)1 << 100;
__float128 quad = 1.0Q / 3;
int __attribute__((address_space(3))) far[4];
_Atomic int counter;
int total(int count, ...) {
    va_list list;
    va_start(list, count);
    int sum = 0, scratch[count];
    for (int i = 0; i < count; i++) sum += scratch[i] = va_arg(list, int);
    va_end(list);
    return sum + far[sum & 3];
}
int other_total(int, ...) __attribute__((weak, alias("total")));
four mix(four a, four b, int lane) { a[lane & 3] = -b[1]; return __builtin_shufflevector(a, b * 0.1f, 0, 5, -1, 7); }
int swap(int expected) {
    atomic_thread_fence(memory_order_acquire);
    atomic_compare_exchange_weak(&counter, &expected, atomic_load(&counter));
    return atomic_fetch_add(&counter, expected);
}
int machine(const unsigned char *code, struct node *node) {
    static void *steps[] = {&&stop, &&walk};
    goto *steps[*code++];
walk:
    switch (node->visit(node)) { case 1: node = node->next; break; case -9: odd.wide *= 2; break; case 40: return 3; }
    __asm__ goto("test %0, %0; jz %l1" : : "r"(node) : : stop);
    goto *steps[*code++];
stop:
    return total(2, odd.bits, (int)(wide / *code));
}
