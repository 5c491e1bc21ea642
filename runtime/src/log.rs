//! The log on standard error, which is silent unless `CLINKER_LOG` is set.

use std::fmt::Arguments;
use std::io::Write;

use crate::settings::{LogLevel, SETTINGS};

/// Writes what the user has asked for with another setting, unless the log will have it anyway.
pub fn always(sentence: Arguments<'_>) {
    if SETTINGS.log < Some(LogLevel::Error) {
        emit(sentence);
    }
}

/// Records why something failed.
pub fn error(sentence: Arguments<'_>) {
    write(LogLevel::Error, sentence);
}

/// Records a decision that a user may want explained.
pub fn info(sentence: Arguments<'_>) {
    write(LogLevel::Info, sentence);
}

fn write(level: LogLevel, sentence: Arguments<'_>) {
    if SETTINGS.log >= Some(level) {
        emit(sentence);
    }
}

fn emit(sentence: Arguments<'_>) {
    // A closed standard error is the application's business.
    let _ = std::io::stderr().write_all(format!("clinker: {sentence}\n").as_bytes());
}
