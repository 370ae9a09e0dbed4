/* Comes before every OpenCL C file. */

/* The device's version, which clang leaves to the driver. */
#if !defined(__OPENCL_VERSION__) && __OPENCL_C_VERSION__ >= 300
#define __OPENCL_VERSION__ 300
#elif !defined(__OPENCL_VERSION__)
#define __OPENCL_VERSION__ 200
#endif

/* Clang announces every extension that it knows, and portable kernels would use them. */
#undef __IMAGE_SUPPORT__
#undef __opencl_c_images
#undef __opencl_c_3d_image_writes
#undef __opencl_c_read_write_images
#undef __opencl_c_device_enqueue
#undef __opencl_c_pipes
#undef __opencl_c_integer_dot_product_input_4x8bit
#undef __opencl_c_integer_dot_product_input_4x8bit_packed
#undef cl_amd_media_ops
#undef cl_amd_media_ops2
#undef cl_intel_bfloat16_conversions
#undef cl_intel_required_subgroup_size
#undef cl_intel_subgroups
#undef cl_intel_subgroups_char
#undef cl_intel_subgroups_long
#undef cl_intel_subgroups_short
#undef cl_khr_3d_image_writes
#undef cl_khr_extended_bit_ops
#undef cl_khr_integer_dot_product
#undef cl_khr_kernel_clock
#undef cl_khr_subgroup_ballot
#undef cl_khr_subgroup_clustered_reduce
#undef cl_khr_subgroup_named_barrier
#undef cl_khr_subgroup_non_uniform_arithmetic
#undef cl_khr_subgroup_non_uniform_vote
#undef cl_khr_subgroup_rotate
#undef cl_khr_subgroup_shuffle
#undef cl_khr_subgroup_shuffle_relative
