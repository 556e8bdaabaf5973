//! What the files around a name server's configuration add to it.

use crate::dialects::Inputs;
use crate::site::Name;
use crate::source::File;
use crate::source::folders::ancestors;

/// A server among more clusters than this is not compared with the domain of each.
const NEAR_CLUSTERS: usize = 8;

pub fn clusters<'i>(inputs: &'i Inputs<'_>, file: &File) -> Vec<&'i Name> {
    inputs.domains_near(file).take(NEAR_CLUSTERS).collect()
}

/// The inputs in a file's folder, in the folders beside that one, and below them.
pub fn files<'i, 'a>(inputs: &'i Inputs<'a>, file: &File) -> &'i [&'a File] {
    inputs.under(ancestors(file.folder()).nth(1).unwrap_or_default())
}

/// Whether another file names the port, as does a server in front of this one or a container's port mapping.
pub fn is_relayed(inputs: &Inputs<'_>, file: &File, port: u16) -> bool {
    let mentions = [format!("#{port}"), format!("53:{port}"), format!(".1:{port}"), format!("Port: {port}")];
    files(inputs, file).iter().any(|other| other.id != file.id && mentions.iter().any(|it| other.text.contains(it)))
}

/// The inputs that a server's path means, whose last part may hold a `*`. None if it may mean others.
pub fn matching<'a>(inputs: &Inputs<'a>, path: &str, from: &'a File) -> Option<Vec<&'a File>> {
    let (folder, pattern) = path.rsplit_once('/').unwrap_or((".", path));
    let Some((start, end)) = pattern.split_once('*') else { return Some(vec![inputs.find(path, from)?]) };
    let is_here = || folder == "." || from.deployed_path().rsplit('/').nth(1) == folder.rsplit('/').next();
    let mut files = inputs.find_folder(folder, from).or_else(|| is_here().then(|| inputs.beside(from).collect()))?;
    files.retain(|file| {
        let name = file.name().strip_suffix(".j2").unwrap_or(file.name());
        file.id != from.id && !name.starts_with('.') && name.strip_prefix(start).is_some_and(|it| it.ends_with(end))
    });
    (!end.contains(['*', '?', '[', '{'])).then_some(files)
}
