/* Work-items, barriers and workgroup memory for kernels in plain C. The names are OpenCL's. */
#ifndef SPIRULA_H
#define SPIRULA_H

#include <stddef.h>

__attribute__((const)) size_t get_global_id(unsigned axis);
__attribute__((const)) size_t get_global_size(unsigned axis);
__attribute__((const)) size_t get_local_id(unsigned axis);
__attribute__((const)) size_t get_local_size(unsigned axis);
__attribute__((const)) size_t get_group_id(unsigned axis);
__attribute__((const)) size_t get_num_groups(unsigned axis);

/* Waits for the whole workgroup, which then sees all that its members wrote. */
__attribute__((convergent)) void barrier(void);

/* `WORKGROUP float tile[64];` is shared by a workgroup, and starts undefined. */
#define WORKGROUP static __attribute__((used, section("spirula,workgroup")))

#endif
