//! Kernels of the kinds that break compilers from OpenCL to Vulkan.
//!
//! Each `NAME.cl` has a kernel `test(out, in)`. `NAME.expected` holds the words of `out` on which
//! PoCL and NVIDIA's OpenCL agree.

use clinker_tests::Session;

fn check(source: &str, expected: &str) {
    let cl = Session::new();
    clinker_tests::check_case(&cl, &cl.build(source), expected);
}

macro_rules! cases {
    ($($name:ident,)*) => {$(
        #[test]
        fn $name() {
            check(
                include_str!(concat!(stringify!($name), ".cl")),
                include_str!(concat!(stringify!($name), ".expected")),
            );
        }
    )*};
}

cases! {
    adjacent_byte_stores,
    branch_merged_buffer_loads,
    byte_swap_and_funnel_shift_idioms,
    float_add_by_compare_exchange,
    half_storage_long_vectors,
    inner_loop_exit_is_outer_continue,
    local_struct_narrow_member_arrays,
    over_aligned_struct_members,
    overlapping_shift_loops,
    private_pointer_order_and_select,
    private_pointer_walk_in_loops,
    strided_async_copy_of_narrow_types,
    struct_copy_within_one_array,
    switch_on_masked_selector,
    three_element_vector_pointer_casts,
    vector_comparison_logic,
}
