//! Kernels of the kinds that break compilers from OpenCL to Vulkan.
//!
//! Each `NAME.cl` has a kernel `test(out, in)`. `NAME.expected` holds the words of `out` on which
//! PoCL and NVIDIA's OpenCL agree.

use clinker_tests::Session;

const WORDS: usize = 1024;

fn check(source: &str, expected: &str) {
    let cl = Session::new();
    let input: Vec<u32> = (0..WORDS as u32)
        .map(|index| index.wrapping_mul(2_654_435_761).wrapping_add(12_345))
        .collect();
    let (output, input) = (cl.zeroed::<u32>(WORDS), cl.buffer(&input));
    let kernel = cl.build(source).kernel("test").arg(&output).arg(&input);
    kernel.local_size([16]).run([64]);

    let expected: Vec<&str> = expected.split_whitespace().collect();
    assert_eq!(expected.len(), WORDS);
    for (index, (actual, expected)) in output.read().iter().zip(expected).enumerate() {
        assert_eq!(format!("{actual:08x}"), expected, "out[{index}]");
    }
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
