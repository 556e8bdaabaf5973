//! Lists of files that are sorted by path, seen as folders.

use super::words;

/// The machine whose own file this is: the folder after `nodes/`, else the one before `etc/`.
pub fn machine_folder(path: &str) -> Option<&str> {
    let folders: Vec<&str> = path.split('/').collect();
    let folders = folders.split_last()?.1;
    let pairs = || folders.windows(2).map(|pair| (pair[0], pair[1]));
    let listed = pairs().rev().find(|(parent, _)| *parent == "nodes").map(|(_, machine)| machine);
    listed.or_else(|| pairs().find(|(machine, child)| *child == "etc" && *machine != "..").map(|(machine, _)| machine))
}

/// The path, with its final slash, of the folder that [`machine_folder`] names.
pub fn machine_root(path: &str) -> Option<&str> {
    let name = machine_folder(path)?;
    path.get(..=name.as_ptr() as usize - path.as_ptr() as usize + name.len())
}

/// A folder, then each one above it, ending with the empty path.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| {
        (!folder.is_empty()).then(|| words::cut_last(folder, b'/').map_or("", |(parent, _)| parent))
    })
}

/// The part of a list, sorted by path, that lies in a folder or below it.
pub fn under<'l, T>(sorted: &'l [T], folder: &str, path: impl Fn(&T) -> &str) -> &'l [T] {
    if folder.is_empty() {
        return sorted;
    }
    let prefix = [folder, "/"].concat();
    let from = &sorted[sorted.partition_point(|item| path(item) < prefix.as_str())..];
    &from[..from.partition_point(|item| path(item).starts_with(&prefix))]
}

/// What lies under the nearest folder, at or above `folder`, that holds anything of the list.
pub fn nearest<'l, T>(sorted: &'l [T], folder: &str, path: impl Fn(&T) -> &str) -> &'l [T] {
    ancestors(folder).map(|folder| under(sorted, folder, &path)).find(|found| !found.is_empty()).unwrap_or_default()
}
