//! The built-in library's text is valid OpenCL C.

use clinker_builtins::Library;
use clinker_ir::{Function, Linkage, Module, Target};
use clinker_opencl_c::{Options, Stage, define_instances, library};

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
            let mut module = Module::default();
            let declare = |overload| {
                let function = Function::new(name.into(), Linkage::Internal, vec![], vec![]);
                (
                    module.functions.push(function),
                    library.instantiate(overload),
                )
            };
            let instances: Vec<_> = library.overloads(name).iter().map(declare).collect();
            let problem = match define_instances(module, &instances, &library, &target) {
                Ok(module) => module.verify().err().map(|error| error.to_string()),
                Err(failure) => Some(failure.log),
            };
            failures.extend(problem.map(|problem| format!("{name}: {problem}")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
