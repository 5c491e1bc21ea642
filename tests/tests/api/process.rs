//! Being a guest in an application's process.

use std::process::Command;

use crate::raw::*;

#[test]
fn the_process_may_exit_with_work_in_flight() {
    if in_child(&[("VK_INSTANCE_LAYERS", "")]).is_some() {
        return;
    }
    let cl = Session::new();
    let program = cl.build(
        "kernel void k(global uint *a) { for (int i = 0; i < 200; i++) a[get_global_id(0)] *= 3; }",
    );
    let (numbers, gate) = (cl.zeroed::<u32>(1 << 16), Event::user(&cl));
    let launch = program.kernel("k").arg(&numbers);
    (0..10).for_each(|_| drop(launch.run([1 << 16])));
    enqueue!(clEnqueueMarkerWithWaitList(cl.queue.get()), [&gate]).unwrap();
    std::process::exit(0);
}

#[test]
fn opencl_hpp_uses_its_defaults_until_exit_with_a_loader_and_without() {
    let folder = tempfile::tempdir().unwrap();
    let (source, program) = (
        folder.path().join("defaults.cpp"),
        folder.path().join("defaults"),
    );
    std::fs::write(&source, include_str!("defaults.cpp")).unwrap();
    let compiler = Command::new("c++")
        .arg(&source)
        .arg("-o")
        .arg(&program)
        .arg("-lOpenCL")
        .status();
    assert!(compiler.expect("no C++ compiler").success());
    // NVIDIA's driver has shut down before the program's exit handler runs.
    let is_nvidia = Session::new().device.vendor_id().unwrap() == 0x10de;
    let at_exit = if is_nvidia { "error -5" } else { "3" };
    let check = |command: &mut Command| {
        // So has the validation layer.
        let output = command.env_remove("VK_INSTANCE_LAYERS").output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let expected = format!("0 1 2 3\nat exit: {at_exit}\n");
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
    };
    check(&mut Command::new(&program));

    // The same program runs with the library in the loader's place, and no registration.
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps
        .lines()
        .find(|line| line.ends_with("libclinker.so"))
        .unwrap();
    let library = &line[line.find('/').unwrap()..];
    std::os::unix::fs::symlink(library, folder.path().join("libOpenCL.so.1")).unwrap();
    let others = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
    let paths = format!("{}:{others}", folder.path().display());
    let mut command = Command::new(&program);
    check(
        command
            .env("LD_LIBRARY_PATH", paths)
            .env("OCL_ICD_VENDORS", folder.path()),
    );
}

#[test]
fn the_trace_shows_calls_builds_submissions_and_kernels() {
    let file = tempfile::NamedTempFile::new().unwrap();
    if in_child(&[("CLINKER_TRACE", file.path().to_str().unwrap())]).is_none() {
        let cl = Session::new();
        cl.build("kernel void traced(global int *a) { *a = 1; }")
            .kernel("traced")
            .arg(&cl.buffer(&[0]))
            .run([1]);
        return cl.finish();
    }
    let text = std::fs::read_to_string(file.path()).unwrap();
    let entries: Vec<serde_json::Value> =
        serde_json::from_str(&format!("{}]", text.trim_end_matches(','))).unwrap();
    for (category, name) in [
        ("api", "clFinish"),
        ("build", "build"),
        ("stream", "submit"),
        ("device", "traced"),
    ] {
        assert!(
            entries
                .iter()
                .any(|it| it["cat"] == category && it["name"] == name),
            "no {name}"
        );
    }
}

fn resident_pages() -> usize {
    let statistics = std::fs::read_to_string("/proc/self/statm").unwrap();
    statistics.split(' ').nth(1).unwrap().parse().unwrap()
}

/// `SOAK_CYCLES=100000` makes this the full soak, of ten million launches.
#[test]
fn memory_stays_flat() {
    if let Some(output) = in_child(&[("VK_INSTANCE_LAYERS", "")]) {
        return print!("{}", String::from_utf8_lossy(&output.stdout));
    }
    let cycles = std::env::var("SOAK_CYCLES").map_or(100, |it| it.parse().unwrap());
    let cl = Session::new();
    let program = cl.build("kernel void k(global int *a) { ++*a; }");
    let run = |cycles: usize| {
        for _ in 0..cycles {
            let cl = with_queue(&cl, 0);
            let (count, kernel) = (cl.buffer(&[0]), program.kernel("k"));
            let kernel = kernel.arg(&count).kernel;
            (0..100).for_each(|_| drop(enqueue!(clEnqueueTask(cl.queue.get(), kernel.get()))));
            assert_eq!(count.read(), [100]);
        }
        resident_pages()
    };
    // Pools and spare batches take a while to reach their full size.
    let (warm, after) = (run(cycles / 5), run(cycles));
    println!("{cycles} cycles: {warm} resident pages before, {after} after");
    assert!(after < warm + 512);
}
