// Adds up `count` values, and leaves one sum for each workgroup.
// The workgroup size is a power of two, and `partial` has that many elements.
kernel void reduction(global const float *values, global float *sums, local float *partial, uint count) {
    uint me = get_local_id(0), stride = get_global_size(0);
    float sum = 0;
    for (uint at = get_global_id(0); at < count; at += stride)
        sum += values[at];
    partial[me] = sum;
    for (uint reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (me < reach)
            partial[me] += partial[me + reach];
    }
    if (me == 0)
        sums[get_group_id(0)] = partial[0];
}
