//! The disk cache: a flat folder of disposable files, each named by the hash of its key.
//!
//! A file appears whole or not at all, and starts with a checksum, so other processes, kills and
//! damage cost only a miss. Any failure to write is ignored. The folder is used only if it is
//! the user's own and nobody else can write to it, since its contents are run.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use etcetera::BaseStrategy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::settings::SETTINGS;
use crate::{log, system, worker};

const USUAL_MEBIBYTES: u32 = 512;

/// Marks our files, so that trimming never removes anything else.
const SUFFIX: &str = ".clinker";

/// The bytes in which additions to the folder are counted.
const TALLY_UNIT: usize = 1024;

/// Where the cache is, whether or not it exists.
pub fn folder() -> Option<PathBuf> {
    let usual = || {
        Some(
            etcetera::choose_base_strategy()
                .ok()?
                .cache_dir()
                .join("clinker"),
        )
    };
    SETTINGS.cache_folder.clone().or_else(usual)
}

fn bound() -> u64 {
    u64::from(SETTINGS.cache_mebibytes.unwrap_or(USUAL_MEBIBYTES)) << 20
}

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = folder().filter(|_| bound() > 0)?;
    match system::create_private_folder(&folder) {
        Ok(()) => Some(folder),
        Err(cause) => {
            log::info(format_args!("no cache in {}: {cause}", folder.display()));
            None
        }
    }
});

/// The place of one value in the cache.
pub(crate) struct Entry(PathBuf);

impl Entry {
    /// The entry for a key, unless the cache is off. The key is made only if it is needed.
    pub fn new<K: Serialize>(key: impl FnOnce() -> K) -> Option<Self> {
        let folder = FOLDER.as_ref()?;
        let key = postcard::to_stdvec(&(clinker_compiler::BUILD, key())).ok()?;
        Some(Self(folder.join(format!("{}{SUFFIX}", blake3::hash(&key)))))
    }

    /// Covers the name too, so that a file cannot pass for another.
    fn checksum(&self, contents: &[u8]) -> blake3::Hash {
        let name = self.0.file_name().unwrap_or_default().as_encoded_bytes();
        let mut hasher = blake3::Hasher::new();
        hasher.update(name).update(contents).finalize()
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let mut file = File::open(&self.0).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (checksum, contents) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
        if self.checksum(contents) != *checksum {
            return None;
        }
        // Trimming removes the least recently used.
        let _ = file.set_modified(SystemTime::now());
        postcard::from_bytes(contents).ok()
    }

    /// Writes the value in the background.
    pub fn store<T: Serialize + Send + 'static>(self, value: T) {
        worker::in_background(move || {
            if let Err(cause) = self.write(&value) {
                log::info(format_args!("cannot write {}: {cause}", self.0.display()));
            }
        });
    }

    fn write(&self, value: &impl Serialize) -> io::Result<()> {
        let folder = self.0.parent().unwrap_or(&self.0);
        let contents = postcard::to_stdvec(value).map_err(io::Error::other)?;
        let mut file = tempfile::Builder::new()
            .suffix(SUFFIX)
            .tempfile_in(folder)?;
        file.write_all(self.checksum(&contents).as_bytes())?;
        file.write_all(&contents)?;
        file.persist(&self.0)?;

        // Listing a large folder takes long, so the processes with one bound share a tally: a file
        // that grows by a byte for each unit that they add.
        let tally = folder.join(format!("tally-{}", bound()));
        let mut tally = File::options().create(true).append(true).open(tally)?;
        let units = (contents.len() + blake3::OUT_LEN).div_ceil(TALLY_UNIT);
        let earlier = tally.metadata()?.len();
        tally.write_all(&vec![0; units])?;
        if earlier == 0 || (earlier + units as u64) * TALLY_UNIT as u64 > bound() / 8 {
            tally.set_len(1)?;
            trim(folder, bound() - bound() / 8);
        }
        Ok(())
    }
}

/// One of the cache's files. They sort by their last use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Stored {
    pub used: SystemTime,
    pub size: u64,
    pub path: PathBuf,
}

/// The cache's files. Half-written ones count.
pub fn files(folder: &Path) -> Vec<Stored> {
    let describe = |entry: io::Result<fs::DirEntry>| {
        let entry = entry.ok()?;
        let ours = entry.file_name().to_str()?.ends_with(SUFFIX);
        let metadata = entry.metadata().ok().filter(|_| ours)?;
        Some(Stored {
            used: metadata.modified().ok()?,
            size: metadata.len(),
            path: entry.path(),
        })
    };
    let listing = fs::read_dir(folder).into_iter().flatten();
    listing.filter_map(describe).collect()
}

/// Removes the oldest files until the rest fit in `room` bytes.
fn trim(folder: &Path, room: u64) {
    let mut files = files(folder);
    files.sort();
    let mut total = 0;
    for Stored { size, path, .. } in files.iter().rev() {
        total += size;
        if total > room {
            // Another process may have been quicker.
            let _ = fs::remove_file(path);
        }
    }
}
