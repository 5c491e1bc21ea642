//! Checks the templates themselves. Whether they compute the right thing is tested on devices.

use std::collections::HashSet;

use clinker_builtins::{Library, Options, Scalar, Type, extensions};
use clinker_ir::Target;

fn libraries() -> [Library; 3] {
    let modern = Options {
        version: 300,
        ..Options::default()
    };
    let relaxed = Options {
        relaxed_math: true,
        finite_math: true,
        ..modern
    };
    let emulating = Target {
        emulate_float64: true,
        ..Target::minimal()
    };
    [
        Library::new(&Target::minimal(), Options::default()),
        Library::new(&emulating, relaxed),
        Library::new(&Target::full(), modern),
    ]
}

#[test]
fn no_word_of_the_template_language_survives_expansion() {
    for library in libraries() {
        for overload in Library::names()
            .iter()
            .flat_map(|name| library.overloads(name))
        {
            let source = library.instantiate(&overload).source;
            let mut words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
            let is_macro =
                |word: &&str| word.trim_start_matches('_').starts_with(char::is_uppercase);
            assert_eq!(words.find(is_macro), None, "in {source}");
            assert!(!source.contains('#'), "in {source}");
        }
    }
}

#[test]
fn no_two_overloads_take_the_same_parameters() {
    for library in libraries() {
        for name in Library::names() {
            let mut seen = HashSet::new();
            for overload in library.overloads(name) {
                assert!(
                    seen.insert(overload.parameters.clone()),
                    "{name}: {overload:?}"
                );
            }
        }
    }
}

#[test]
fn a_target_without_doubles_has_no_trace_of_them() {
    let [minimal, emulating, _] = libraries();
    let double = Type::Value {
        scalar: Scalar::Double,
        lanes: 1,
    };
    let takes_double = |library: &Library| {
        library
            .overloads("isnan")
            .iter()
            .any(|o| o.parameters == [double])
    };
    assert!(!takes_double(&minimal) && takes_double(&emulating));
    assert!(!minimal.contains("convert_double4") && emulating.contains("convert_double4"));
    assert_eq!(minimal.constant("DBL_MAX"), None);
    assert!(!extensions(&Target::minimal()).contains(&"cl_khr_fp64"));
}

#[test]
fn newer_names_stay_free_in_older_versions() {
    let [old, _, new] = libraries();
    assert!(!old.contains("atomic_load") && new.contains("atomic_load"));
    assert_eq!(old.constant("memory_order_relaxed"), None);
    assert_eq!(new.constant("memory_order_relaxed"), Some("0"));
}
