//! Reading with a size limit, and writing so that a kill or a full disk leaves no partial file.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Files that are still being written end with this.
pub const PARTIAL_SUFFIX: &str = ".partial";

pub fn read(path: &Path, max_megabytes: u64) -> Result<Vec<u8>> {
    let limit = max_megabytes << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::reading(path, cause))?;
    if bytes.len() as u64 > limit {
        let problem = format!("larger than the {max_megabytes} MB allowed for this kind of file");
        return Err(Error::input(path.display(), problem));
    }
    Ok(bytes)
}

/// Writes a file that must not exist yet. It is on disk when this returns.
pub fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then(path, bytes, |file| Ok(file.persist_noclobber(path)?))
}

/// Writes a file in place of any earlier one. It is on disk when this returns.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_then(path, bytes, |file| Ok(file.persist(path)?))
}

/// For a file or folder too large for memory: `write` makes it at another path, and it is moved here only when whole.
pub fn create_with<T>(path: &Path, write: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    let path = &path.components().collect::<PathBuf>();
    let require_free = || match path.read_dir().map(Iterator::count) {
        Ok(0) if path.file_name().is_some() => Ok(()),
        _ => require_new(path),
    };
    require_free()?;
    let failed = |cause| Error::writing(path, cause);
    // The name is fixed, so that the next try clears what a kill has left.
    let scratch = path.with_added_extension(&PARTIAL_SUFFIX[1..]);
    let (draft, lock_path) = (scratch.join(".draft"), scratch.join(".lock"));
    let lock = fs::create_dir_all(&scratch).and_then(|()| File::create(&lock_path)).map_err(failed)?;
    let busy = "another Tutelage is writing it; wait for that or choose another name";
    lock.try_lock().map_err(|_| Error::input(path.display(), busy))?;
    let clear = || drop(fs::remove_dir_all(&draft).or_else(|_| fs::remove_file(&draft)));
    clear();
    let result = write(&draft).and_then(|made| {
        require_free()?;
        fs::rename(&draft, path).map(|()| made).map_err(failed)
    });
    clear();
    drop(fs::remove_file(lock_path).and_then(|()| fs::remove_dir(scratch)));
    result
}

/// Refuses a taken output path before any time is spent on its content.
pub fn require_new(path: &Path) -> Result<()> {
    if path.exists() {
        return Err(Error::input(path.display(), "already exists; choose another name"));
    }
    if path.to_string_lossy().ends_with(std::path::is_separator) {
        return Err(Error::input(path.display(), "names a folder; add a file name"));
    }
    Ok(())
}

fn write_then(
    path: &Path,
    bytes: &[u8],
    rename: impl FnOnce(NamedTempFile) -> io::Result<File>,
) -> Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let write = || {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .suffix(PARTIAL_SUFFIX)
            .make_in(folder, |partial| File::create_new(partial))?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        rename(file)?;
        // The new name survives a power cut only once its folder is flushed too.
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
        Ok(())
    };
    write().map_err(|cause| Error::writing(path, cause))
}

/// In any letter case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}
