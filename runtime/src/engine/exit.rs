//! The end of the process: drivers are left alone once they may be torn down.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::Engine;
use crate::device::quirks;
use crate::{log, system, worker};

/// The open engines, each with the process that opened it.
static ENGINES: Mutex<Vec<(u32, &'static Engine)>> = Mutex::new(Vec::new());

static DRIVER_HAS_ENDED: AtomicBool = AtomicBool::new(false);

pub(super) fn register(engine: &'static Engine) {
    ENGINES.lock().push((std::process::id(), engine));
    prepare();
}

/// Puts our handler ahead of those that a driver has registered until now.
pub(super) fn prepare() {
    system::at_exit(before_exit);
}

/// A forked child gets none, since it has none of their threads.
fn own_engines() -> Vec<&'static Engine> {
    let engines = ENGINES.try_lock().map(|it| it.clone()).unwrap_or_default();
    let own = |(process, engine)| (process == std::process::id()).then_some(engine);
    let engines: Option<Vec<_>> = engines.into_iter().map(own).collect();
    engines.unwrap_or_default()
}

extern "C" fn before_exit() {
    for engine in own_engines() {
        worker::finish_background();
        let adapter = &engine.device.adapter;
        if adapter.is_software() {
            // Its threads would go on running code that is being unloaded.
            engine.stream.quiesce();
        }
        if engine.vulkan.garbage.stop() {
            let own = engine.stream.mover.is_some_and(|it| it.has_pipeline());
            let count = engine.vulkan.resources_in_use() - usize::from(own);
            log::info(format_args!(
                "at exit, {count} buffers, images and pipelines are in use on {}",
                adapter.name
            ));
        }
        if quirks::shuts_down_at_exit(adapter) {
            DRIVER_HAS_ENDED.store(true, Ordering::Relaxed);
        }
    }
}

/// Whether the process is so far into its exit that a driver must not be called any more.
#[inline]
pub fn driver_has_ended() -> bool {
    DRIVER_HAS_ENDED.load(Ordering::Relaxed)
}

/// Whether all recorded commands are known to have ended, so that waiting needs no driver.
pub fn devices_are_idle() -> bool {
    let mut streams = own_engines().into_iter().map(|engine| &engine.stream);
    streams.all(|stream| stream.is_retired(stream.recorded()))
}
