//! Tests that need settings, which a process reads only once.

/// Runs the calling test again in a process of its own, with some settings, and gives the output.
/// In that process it gives nothing, and the test goes on to do its work.
pub fn in_child(settings: &[(&str, &str)]) -> Option<std::process::Output> {
    const MARK: &str = "CLINKER_TEST_CHILD";
    if std::env::var_os(MARK).is_some() {
        return None;
    }
    Some(child(
        std::thread::current().name().unwrap(),
        &[settings, &[(MARK, "1")]].concat(),
    ))
}

/// Runs the tests whose names contain `filter` in another process, which must succeed.
pub fn child(filter: &str, settings: &[(&str, &str)]) -> std::process::Output {
    let output = std::process::Command::new(std::env::current_exe().unwrap())
        .args(filter.split(' '))
        .arg("--nocapture")
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.success(),
        "with {settings:?}: {}\n{out}\n{errors}",
        output.status
    );
    assert!(!out.contains("running 0 tests"), "no test matches {filter}");
    output
}
