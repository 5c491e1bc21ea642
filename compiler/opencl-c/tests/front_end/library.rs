//! The built-in library's text is valid OpenCL C.

use clinker_builtins::Library;
use clinker_ir::Target;
use clinker_opencl_c::{Options, Stage, compile_overloads, library};

#[test]
fn every_overload_compiles_to_valid_ir() {
    let configurations = [
        (Target::minimal(), "-cl-std=CL3.0"),
        (Target::full(), "-cl-std=CL3.0"),
        (Target::full(), "-cl-fast-relaxed-math"),
    ];
    let mut failures = Vec::new();
    for (target, options) in configurations {
        let library = library(&Options::parse(options, Stage::Build).unwrap(), &target);
        for name in Library::names() {
            let overloads: Vec<_> = library
                .overloads(name)
                .into_iter()
                .map(|one| (name, one))
                .collect();
            let problem = match compile_overloads(&overloads, &library, &target) {
                Ok((module, _)) => module.verify().err().map(|error| error.to_string()),
                Err(failure) => Some(failure.log),
            };
            failures.extend(problem.map(|problem| format!("{name}: {problem}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
