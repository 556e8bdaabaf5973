//! Scripts within a script: what it hands to a shell or to ssh, or writes to a file that is run.

use rustc_hash::FxHashSet;

use super::commands::{self, Command};
use super::parse::parse;
use super::word::{file_name, is_assignment, unquoted};
use crate::finding::Defect;
use crate::source::File;

/// Scripts within scripts. What lies deeper is left alone.
const MOST_DEPTH: usize = 3;
/// The commands of a pipeline that its input is followed through.
const MOST_STAGES: usize = 8;

const SHELLS: [&str; 7] = ["sh", "bash", "dash", "ksh", "zsh", "su", "sudo"];
const SSH_OPTIONS_WITH_VALUE: [&str; 6] = ["-i", "-o", "-p", "-l", "-F", "-J"];

/// The commands of a script in their order, with those of each script within it that names one of `programs`.
pub fn commands_run<'a>(file: &'a File, programs: &[&str]) -> Result<Vec<Command<'a>>, Defect> {
    within(file, &file.text, programs, 0)
}

fn within<'a>(file: &File, text: &'a str, programs: &[&str], depth: usize) -> Result<Vec<Command<'a>>, Defect> {
    let script = parse(file, text, depth > 0)?;
    let mut own = commands::of(&script.body);
    // The command that the quote is in has lost words.
    own.pop_if(|_| script.unclosed.is_some());
    let run_files = run_files(&own);
    let mut commands = Vec::new();
    for (at, command) in own.iter().enumerate() {
        let following = &own[at..];
        let stages = following.iter().take(MOST_STAGES).position(|stage| !stage.is_piped).unwrap_or(0);
        let is_run = |input: &&str| {
            input.lines().next().is_some_and(|first| first.starts_with("#!/") && first.contains("sh"))
                || following[..=stages].iter().any(|stage| runs_input(&stage.words) || writes_script(stage, &run_files))
        };
        commands.push(command.clone());
        for inner in command.input.filter(is_run).into_iter().chain(script_argument(&command.words)) {
            if depth < MOST_DEPTH && programs.iter().any(|program| inner.contains(program)) {
                commands.extend(within(file, inner, programs, depth + 1)?);
            }
        }
    }
    Ok(commands)
}

fn is_shell(word: &str) -> bool {
    SHELLS.contains(&file_name(word))
}

/// The place of `ssh`, or of a variable or function that is named after it and begins the command.
fn find_ssh(words: &[&str]) -> Option<usize> {
    let is_named =
        words.first()?.split(|c: char| !c.is_ascii_alphabetic()).any(|part| part.eq_ignore_ascii_case("ssh"));
    words.iter().position(|word| file_name(word) == "ssh").or(is_named.then_some(0))
}

/// The names of the files that are made executable, given to a shell, or called.
fn run_files<'a>(commands: &[Command<'a>]) -> FxHashSet<&'a str> {
    let mut names = FxHashSet::default();
    for Command { words, .. } in commands {
        let is_mode = |word: &&str| word.ends_with("+x") || word.trim_start_matches('0').starts_with('7');
        if words.contains(&"chmod") && words.iter().any(is_mode) {
            names.extend(words.iter().map(|word| file_name(word)));
        }
        let called = words.windows(2).filter(|pair| is_shell(pair[0]) || pair[0] == "source").map(|pair| &pair[1]);
        names.extend(
            called.chain(words.first()).filter(|word| word.contains(['/', '.', '$'])).map(|word| file_name(word)),
        );
    }
    names.remove("");
    names
}

/// A shell that is given no script, or ssh that is given no command.
fn runs_input(words: &[&str]) -> bool {
    let words: Vec<&str> = words.iter().flat_map(|word| unquoted(word).split_ascii_whitespace()).collect();
    let shell = words.iter().rposition(|word| is_shell(word)).map(|at| &words[at + 1..]);
    let ssh = find_ssh(&words).map(|at| &words[at..]);
    let is_operand = |pair: &&[&str]| !pair[1].starts_with('-') && !SSH_OPTIONS_WITH_VALUE.contains(&pair[0]);
    // Variables may hold options, so the host need not be the first operand.
    shell.is_some_and(|rest| rest.first() == Some(&"-s") || rest.iter().all(|word| word.starts_with('-')))
        || ssh.is_some_and(|rest| rest.windows(2).filter(is_operand).skip(1).all(|pair| pair[1].contains(['@', '$'])))
}

/// `cat` or `tee`, here or on another host, with a script or a systemd unit as its target.
fn writes_script(command: &Command<'_>, run_files: &FxHashSet<&str>) -> bool {
    let words =
        command.words.iter().copied().chain(command.output).flat_map(|word| word.split([' ', '>'])).map(file_name);
    let is_script = |name: &str| [".sh", ".bash", ".service"].iter().any(|ending| name.ends_with(ending));
    words
        .skip_while(|name| !matches!(*name, "cat" | "tee"))
        .skip(1)
        .any(|name| is_script(name) || run_files.contains(name))
}

/// The text of `ssh host "…"`, `eval "…"`, `sh -c "…"` or `name=$(…)`.
fn script_argument<'a>(words: &[&'a str]) -> Option<&'a str> {
    let (&last, before) = words.split_last()?;
    if is_assignment(last) && before.iter().all(|word| is_assignment(word)) {
        return unquoted(last.split_once('=')?.1).strip_prefix("$(")?.strip_suffix(')');
    }
    let is_command_option = |word: &&str| word.starts_with('-') && word.ends_with('c');
    let is_run = find_ssh(before).is_some()
        || before.contains(&"eval")
        || (before.last().is_some_and(is_command_option) && before.iter().any(|word| is_shell(word)));
    Some(unquoted(last)).filter(|inner| is_run && inner.len() < last.len())
}
