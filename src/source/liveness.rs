//! Files that look like configuration, and that nobody deploys.

use super::File;
use super::words;

const SAMPLE_FOLDERS: [&str; 6] = ["doc", "docs", "fixtures", "molecule", "testdata", "tests"];
/// These may also begin or end a folder's name, as in `sample-manifests`.
const SAMPLE_WORDS: [&str; 4] = ["example", "examples", "sample", "samples"];
const FORMAT_ENDINGS: [&str; 10] = ["cfg", "conf", "env", "hosts", "ini", "inventory", "json", "tfvars", "yaml", "yml"];

/// Whether its name or its first line shows it to be a note, a copy of a terminal, or a program that makes configuration.
pub fn is_note(file: &File) -> bool {
    let name = file.name().to_ascii_lowercase();
    let is_named = ["note", "readme", "howto", "todo"].iter().any(|word| name.starts_with(word));
    // These languages quote JSON and YAML without being either.
    let is_program = [".cue", ".jsonnet", ".libsonnet", ".nix", ".pkl"].iter().any(|ending| name.ends_with(ending));
    is_named
        || is_program
        || file.folder().rsplit('/').next() == Some("notes")
        || is_prompt(file.slice(file.first_line()))
}

/// `$ ls`, `[root@bastion ~]# ls` or `me@bastion:~$ ls`.
fn is_prompt(line: &str) -> bool {
    let prompt = line.split_once("$ ").into_iter().chain(line.split_once("# ")).map(|(before, _)| before).min();
    let names_user = |prompt: &str| {
        prompt.contains('@')
            && if prompt.starts_with('[') { prompt.ends_with(']') } else { !prompt.contains([' ', '=', '#']) }
    };
    line.starts_with("$ ") || prompt.is_some_and(names_user)
}

/// Whether a path, taken from the folder that the user gave, is that of a sample or a backup.
pub fn is_sample(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let (folders, name) = words::cut_last(&path, b'/').unwrap_or(("", &path));
    // Nearly every path ends here.
    if !words::holds(&path, "ample") && !words::holds(name, ".dist") {
        return is_backup(folders, name) || words::parts(folders, b'/').any(|folder| SAMPLE_FOLDERS.contains(&folder));
    }
    // `example` also ends the names of zones, so it counts only beside the ending of a format.
    let is_example = match name.rsplit('.').collect::<Vec<_>>()[..] {
        ["example" | "dist", ending, ..] => FORMAT_ENDINGS.contains(&ending),
        [ending, stem] => FORMAT_ENDINGS.contains(&ending) && stem.split(['-', '_']).any(|word| word == "example"),
        _ => false,
    };
    is_example
        || is_backup(folders, name)
        || name.split(['-', '_', '.']).any(|word| word.trim_end_matches(char::is_numeric) == "sample")
        || folders.split('/').any(holds_samples)
}

fn holds_samples(folder: &str) -> bool {
    let mut words = folder.split(['-', '_']);
    // A folder that is named after a domain, as `example-com` is, holds a real site.
    let is_domain = ["com", "org", "net"].contains(&words.clone().next_back().unwrap_or_default());
    let ends = [words.next(), words.next_back()];
    SAMPLE_FOLDERS.contains(&folder) || (!is_domain && ends.iter().flatten().any(|word| SAMPLE_WORDS.contains(word)))
}

/// Whether a folder holds what is no longer used. A standby's files may lie in `backup/`.
pub fn is_shelf(folder: &str) -> bool {
    words::parts(folder, b'/').any(|part| matches!(part, "old" | "archive" | "archived"))
}

/// The installer deletes its own files, so a backup of one of those may be the copy that is used.
fn is_backup(folders: &str, name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, '-' | '_' | '.'));
    let date = name[stem.len()..].trim_start_matches(['-', '_', '.']);
    let is_dated = date.len() >= 8
        && date.starts_with("20")
        && FORMAT_ENDINGS.iter().any(|ending| stem.ends_with(&format!(".{ending}")));
    let is_copy = is_dated
        || [".bak", ".old", ".orig", ".backup"].iter().any(|ending| stem.ends_with(ending))
        || is_shelf(folders);
    is_copy && !name.contains("install-config") && !name.contains("agent-config")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_is_told_from_a_domain_called_example() {
        for path in
            ["haproxy.cfg.sample", "a/hosts.example", "install-config-example.yaml", "Docs/a/hosts", "x-sample2.cfg"]
        {
            assert!(is_sample(path), "{path}");
        }
        for path in
            ["db.corp.example", "corp.example.conf", "ocp.example.com/hosts", "test/haproxy.cfg", "samplers.yml"]
        {
            assert!(!is_sample(path), "{path}");
        }
    }

    #[test]
    fn a_folder_of_samples_may_say_of_what() {
        assert!(["sample-manifests/a", "a/ztp_examples/b", "roles/a/molecule/default/b"].into_iter().all(is_sample));
        assert!(!["ocp-example-lab/hosts", "example-com/hosts", "docs-cluster/hosts"].into_iter().any(is_sample));
    }

    #[test]
    fn the_early_exit_passes_over_no_listed_word() {
        for word in SAMPLE_WORDS.iter().chain(&SAMPLE_FOLDERS) {
            assert!(is_sample(&format!("{word}/haproxy.cfg")), "{word}");
        }
    }

    #[test]
    fn a_backup_is_no_live_file_unless_the_installer_ate_the_original() {
        assert!(["haproxy.cfg.bak", "dhcpd.conf.20261201", "old/haproxy.cfg"].into_iter().all(is_sample));
        assert!(
            !["install-config.yaml.bak", "db.192.168.100.200", "grub.cfg-01-52-54-00-20-00-12", "backup/haproxy.cfg"]
                .into_iter()
                .any(is_sample)
        );
    }

    #[test]
    fn a_prompt_is_told_from_a_comment() {
        for line in ["$ cat hosts", "[root@bastion ~]# cat hosts", "me@bastion:~/ocp$ cat hosts"] {
            assert!(is_prompt(line), "{line}");
        }
        for line in ["# by me@corp.test # today", "$TTL 1h", "[masters]", "user=me@corp # login", "@ IN SOA a. b. # c"]
        {
            assert!(!is_prompt(line), "{line}");
        }
    }
}
