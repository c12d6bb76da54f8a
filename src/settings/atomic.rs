//! Atomic file replacement, so that a reader never finds a half-written file.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Writes `path` so that it holds either the old contents or the new, even after a power cut.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, contents.as_ref(), File::sync_all)?;
    File::open(folder_of(path))?.sync_all()
}

/// Like [`write_atomically`], but without waiting for the disk. Use it for files that can be regenerated.
pub fn write_atomically_unsynced(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, contents.as_ref(), |_| Ok(()))
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn replace(path: &Path, contents: &[u8], sync: fn(&File) -> io::Result<()>) -> io::Result<()> {
    // The umask narrows this, as for any new file. `tempfile` alone would give 0600.
    let usual = Permissions::from_mode(0o666);
    let mut temporary = (tempfile::Builder::new().permissions(usual).tempfile_in(folder_of(path)))
        // The temporary name in `tempfile`'s message would mean nothing to the user.
        .map_err(|error| io::Error::from(error.kind()))?;
    let file = temporary.as_file_mut();
    if let Ok(old) = fs::metadata(path) {
        // Some file systems have no modes, which is no reason to fail the write.
        let _ = file.set_permissions(old.permissions());
    }
    file.write_all(contents)?;
    sync(file)?;
    temporary.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_has_the_usual_mode_and_an_old_one_keeps_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let [usual, path] = ["usual", "new"].map(|name| folder.path().join(name));
        let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
        fs::write(&usual, "").unwrap();
        write_atomically(&path, "first").unwrap();
        assert_eq!(mode(&path), mode(&usual));
        fs::set_permissions(&path, Permissions::from_mode(0o660)).unwrap();
        write_atomically_unsynced(&path, "second").unwrap();
        assert_eq!((mode(&path), fs::read_to_string(&path).unwrap()), (0o660, "second".to_owned()));
    }

    #[test]
    fn a_failure_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("taken")).unwrap();
        assert!(write_atomically(&folder.path().join("taken"), "text").is_err());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
