//! Link options for a library that lives in other people's processes.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    if ["linux", "android", "freebsd"].contains(&system.as_str()) {
        // The loader exports the same names, and the dispatch table must not resolve to those.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
        // Our threads and exit handler outlive a `dlclose`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
