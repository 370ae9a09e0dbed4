//! Work-items, barriers, workgroup memory and math for kernels in Rust. Every kernel is compiled with this crate.
#![no_std]

macro_rules! along_axes {
    ($($name:ident = $symbol:ident;)*) => {$(
        #[inline(always)]
        pub fn $name(axis: u32) -> usize {
            extern "C" { fn $symbol(axis: u32) -> usize; }
            unsafe { $symbol(axis) }
        }
    )*};
}

along_axes! {
    global_id = get_global_id;
    global_size = get_global_size;
    local_id = get_local_id;
    local_size = get_local_size;
    group_id = get_group_id;
    group_count = get_num_groups;
}

/// Waits for the whole workgroup, which then sees all that its members wrote through raw pointers.
#[inline(always)]
pub fn barrier() {
    extern "C" {
        fn barrier();
    }
    unsafe { barrier() }
}

/// `workgroup!([f32; 64])` is a raw pointer to memory that a workgroup shares. It starts undefined.
#[macro_export]
macro_rules! workgroup {
    ($type:ty) => {{
        #[used]
        #[link_section = "spirula,workgroup"]
        static mut SHARED: ::core::mem::MaybeUninit<$type> = ::core::mem::MaybeUninit::uninit();
        #[allow(unused_unsafe)]
        let shared = unsafe { ::core::ptr::addr_of_mut!(SHARED) };
        shared.cast::<$type>()
    }};
}

macro_rules! math {
    ($($name:ident($($other:ident),*) = $single:ident, $double:ident;)*) => {
        /// The methods of floats that only `std` has.
        pub trait Math {
            $(fn $name(self $(, $other: Self)*) -> Self;)*
        }
        impl Math for f32 {
            $(math!(@method f32, $name, $single $(, $other)*);)*
        }
        impl Math for f64 {
            $(math!(@method f64, $name, $double $(, $other)*);)*
        }
    };
    (@method $float:ty, $name:ident, $symbol:ident $(, $other:ident)*) => {
        #[inline(always)]
        fn $name(self $(, $other: Self)*) -> Self {
            extern "C" { fn $symbol(x: $float $(, $other: $float)*) -> $float; }
            unsafe { $symbol(self $(, $other)*) }
        }
    };
}

math! {
    floor() = floorf, floor;
    ceil() = ceilf, ceil;
    round() = roundf, round;
    trunc() = truncf, trunc;
    sqrt() = sqrtf, sqrt;
    cbrt() = cbrtf, cbrt;
    exp() = expf, exp;
    exp2() = exp2f, exp2;
    ln() = logf, log;
    log2() = log2f, log2;
    log10() = log10f, log10;
    sin() = sinf, sin;
    cos() = cosf, cos;
    tan() = tanf, tan;
    asin() = asinf, asin;
    acos() = acosf, acos;
    atan() = atanf, atan;
    sinh() = sinhf, sinh;
    cosh() = coshf, cosh;
    tanh() = tanhf, tanh;
    atan2(x) = atan2f, atan2;
    hypot(other) = hypotf, hypot;
    powf(exponent) = powf, pow;
    mul_add(factor, addend) = fmaf, fma;
}
