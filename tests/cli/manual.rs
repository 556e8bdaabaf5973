//! The README and `docs/`: the output that they show is real, and their links lead somewhere.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::hook;
use crate::support::{Run, Scratch, preshift, repository, servers};

fn page(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The contents of each fenced block of that language.
fn blocks<'t>(text: &'t str, language: &str) -> Vec<&'t str> {
    text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Each command of the `console` blocks, with the output that is shown for it.
fn commands(text: &str) -> Vec<(&str, String)> {
    let mut commands = Vec::new();
    for line in blocks(text, "console").into_iter().flat_map(str::lines) {
        match line.strip_prefix("$ ") {
            Some(command) => commands.push((command, String::new())),
            None => commands.last_mut().unwrap().1.extend([line, "\n"]),
        }
    }
    commands
}

/// The number of checks grows with every new rule, so it is not compared.
#[track_caller]
fn assert_shown(command: &str, shown: &str, printed: &str) {
    let count = Regex::new(r"\d+ checks").unwrap();
    let [shown_words, printed_words] = [shown, printed].map(|text| count.replace_all(text.trim_end(), "checks"));
    assert!(shown_words == printed_words, "`{command}` prints:\n{printed}");
}

#[test]
fn the_readme_shows_the_real_output() {
    let readme = page("README.md");
    let (command, shown) = &commands(&readme)[0];
    let arguments = command.strip_prefix("cargo run --quiet -- ").unwrap().split(' ');
    assert_shown(command, shown, &Run::of(preshift(repository()).args(arguments)).stdout);
}

#[test]
fn the_first_run_goes_as_its_page_says() {
    let text = page("docs/first-run.md");
    let (without_hook, with_hook) = text.split_once("## Keep it passing").unwrap();
    let (home, site) = (Scratch::new(), Scratch::example("broken-missing-bootstrap"));
    let follow = |part: &str| -> Vec<i32> {
        let run = |(command, shown): (&str, String)| {
            let script = format!("unset COLUMNS CLICOLOR_FORCE FORCE_COLOR; exec 2>&1; {command}");
            let run = hook::run(&site, &home, "sh", &["-c", &script]);
            assert_shown(command, &shown, &run.stdout);
            run.status
        };
        commands(part).into_iter().map(run).collect()
    };
    assert_eq!(follow(without_hook), [1, 1, 0, 0]);
    if servers::program("git").is_some() && servers::program("pre-commit").is_some() {
        site.write(".pre-commit-config.yaml", blocks(with_hook, "yaml")[0]);
        assert_eq!(follow(with_hook), [0, 0, 0, 0, 0, 1]);
    }
}

#[test]
fn the_rule_reference_is_current() {
    let run = Run::of(preshift(repository()).args(["rules", "--format", "markdown"]));
    assert!(page("docs/rules.md") == run.stdout, "run: cargo run -- rules --format markdown > docs/rules.md");
}

/// As GitHub names a heading in a link.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let files = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages: Vec<_> =
        files.map(|name| format!("docs/{}", name.to_str().unwrap())).filter(|path| path.ends_with(".md")).collect();
    let readme = page("README.md");
    let mut faults: Vec<String> =
        pages.iter().filter(|path| !readme.contains(*path)).map(|path| format!("README.md lacks {path}")).collect();
    for path in pages.iter().map(String::as_str).chain(["README.md"]) {
        for found in link.captures_iter(&page(path)) {
            let from = repository().join(path);
            let target = if found[1].is_empty() { from } else { from.with_file_name(&found[1]) };
            let has_heading = |wanted: regex::Match<'_>| {
                page(&target).lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                faults.push(format!("{path} has a link to nowhere: {}", &found[0]));
            }
        }
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
