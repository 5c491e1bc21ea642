//! A sample of each image suite. Whole, they spend hours computing references on the host, since
//! they try every format at sizes that grow with the device's limits.

use crate::suite::Test;

/// Formats that between them have every channel order and channel type.
const FORMATS: [(&str, &str); 17] = [
    ("RGBA", "FLOAT"),
    ("RGBA", "UNORM_INT8"),
    ("sRGBA", "UNORM_INT8"),
    ("sBGRA", "UNORM_INT8"),
    ("ABGR", "SNORM_INT8"),
    ("INTENSITY", "HALF_FLOAT"),
    ("LUMINANCE", "SNORM_INT16"),
    ("DEPTH", "UNORM_INT16"),
    ("RGB", "UNORM_SHORT_565"),
    ("RGB", "UNORM_SHORT_555"),
    ("RGB", "UNORM_INT_101010"),
    ("R", "SIGNED_INT32"),
    ("A", "UNSIGNED_INT16"),
    ("RG", "UNSIGNED_INT32"),
    ("RA", "SIGNED_INT16"),
    ("BGRA", "SIGNED_INT8"),
    ("ARGB", "UNSIGNED_INT8"),
];

/// The suites that can be told a format.
const BY_FORMAT: [&str; 6] = [
    "cl_copy_images",
    "cl_fill_images",
    "cl_read_write_images",
    "image_streams",
    "kernel_image_methods",
    "samplerless_reads",
];

/// The suites for which hundreds of tiny images are quicker than three large ones.
const SMALL: [&str; 4] = [
    "cl_fill_images",
    "cl_get_info",
    "cl_read_write_images",
    "samplerless_reads",
];

/// Replaces the tests of one suite by their samples. Those for one format follow each other.
pub fn sample(suite: &[Test]) -> Vec<Test> {
    let mut tests = suite.to_vec();
    for test in &mut tests {
        if SMALL.contains(&test.suite.as_str()) {
            test.options.push("small_images".into());
        }
    }
    // The tests that go through formats are named for a kind of image, such as `2Darray`.
    let (divisible, mut samples): (Vec<_>, Vec<_>) = tests.into_iter().partition(|test| {
        BY_FORMAT.contains(&test.suite.as_str()) && test.selectors[0].starts_with(['1', '2', '3'])
    });
    for (order, channel_type) in FORMATS {
        samples.extend(divisible.iter().cloned().map(|mut test| {
            test.part = format!("/{order}-{channel_type}");
            (test.options).extend([format!("CL_{order}"), format!("CL_{channel_type}")]);
            test
        }));
    }
    samples
}
