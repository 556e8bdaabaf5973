//! The arguments by which commands take a login, in a script or as a list of strings.
//!
//! A long option that names its secret, such as `--password` or `--dest-creds`, is found by its name instead.

use super::syntax::{bare, is_quote, range_of, words};

/// A program or subcommand, and the letters of its options whose argument is secret.
const OPTIONS: [(&str, &str); 16] = [
    ("login", "p"),
    ("sshpass", "p"),
    ("ipmitool", "Pky"),
    ("racadm", "p"),
    ("govc", "p"),
    ("useradd", "p"),
    ("usermod", "p"),
    ("mysql", "p"),
    ("mysqladmin", "p"),
    ("redis-cli", "a"),
    ("ldapsearch", "w"),
    ("ldapadd", "w"),
    ("ldapmodify", "w"),
    ("ldapwhoami", "w"),
    ("nsupdate", "y"),
    ("dig", "y"),
];
/// These take a secret as a plain argument.
const POSITIONAL: [&str; 3] = ["htpasswd", "mkpasswd", "wpa_passphrase"];
/// What is echoed on a line with one of these is a secret.
const READERS: [&str; 6] = ["chpasswd", "--password-stdin", "--stdin", "base64", "htpasswd", "kinit"];

#[derive(Clone, Copy, Default, PartialEq)]
enum Next {
    #[default]
    Anything,
    Secret,
    /// `user` or `user:password`.
    User,
}

/// What the words so far say of one command.
#[derive(Default)]
struct Command<'a> {
    letters: &'static str,
    /// It names a user, so `-p` is no port and no parent folder.
    has_user: bool,
    next: Next,
    /// How many plain arguments may still be secret.
    positional: usize,
    has_option: bool,
    is_echoing: bool,
    echoed: Vec<&'a str>,
    reads_input: bool,
}

pub fn find<'a>(text: &'a str, found: &mut Vec<&'a str>) {
    let (mut command, mut goes_on) = (Command::default(), false);
    for line in text.lines() {
        if !goes_on && !line.trim_start().starts_with("- ") {
            command = Command::default();
        }
        goes_on = line.trim_end().ends_with(['\\', ',', '|']);
        let mut taken = 0;
        for word in words(line).filter(|word| !matches!(*word, "-" | "\\")) {
            if range_of(line, word).start >= taken
                && let Some(secret) = command.read(word)
            {
                let secret = to_closing_quote(line, word, secret);
                taken = range_of(line, secret).end;
                found.push(secret);
            }
        }
        if command.reads_input {
            found.append(&mut command.echoed);
        }
    }
}

impl<'a> Command<'a> {
    /// The secret part of the next word.
    fn read(&mut self, word: &'a str) -> Option<&'a str> {
        let plain = bare(word);
        match std::mem::take(&mut self.next) {
            Next::Secret => return Some(plain),
            Next::User if !plain.starts_with('-') => return password_of(plain),
            _ => {}
        }
        let program = plain.rsplit(['/', '(', '=', '"', '\'']).next().unwrap_or(plain);
        self.reads_input |= READERS.contains(&program);
        if matches!(word, "|" | "||" | "&&" | ";" | ">" | ">>") {
            (self.letters, self.has_user, self.positional, self.is_echoing) = ("", false, 0, false);
        } else if plain.starts_with('-') {
            self.has_option = true;
            return self.read_option(plain);
        } else if word == "<<<" && self.reads_input {
            self.next = Next::Secret;
        } else if self.is_echoing {
            self.echoed.push(plain);
        } else if self.positional > 0 {
            self.positional = if self.has_option { self.positional - 1 } else { 0 };
            return self.has_option.then_some(plain);
        } else if let Some((_, letters)) = OPTIONS.iter().find(|(name, _)| *name == program) {
            self.letters = letters;
        } else if POSITIONAL.contains(&program) {
            (self.positional, self.has_option) = (4, program != "htpasswd");
        } else {
            self.is_echoing = matches!(program, "echo" | "printf");
        }
        None
    }

    fn read_option(&mut self, option: &'a str) -> Option<&'a str> {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let (next, attached) = match name {
            "--user" | "--proxy-user" | "--username" => (Next::User, value),
            "--from-literal" | "--oauth2-bearer" => (Next::Secret, value),
            _ if option.starts_with("--") => return None,
            _ => {
                let (letter, attached) = option[1..].split_at_checked(1)?;
                let is_secret = self.letters.contains(letter) || (self.has_user && matches!(letter, "p" | "P"));
                // Several letters may share one dash, as in `curl -sku`.
                let ends_in_user = option.len() <= 6 && option.ends_with('u');
                match letter {
                    _ if is_secret => (Next::Secret, attached.trim_start_matches('=')),
                    _ if ends_in_user => (Next::User, &attached[..0]),
                    "u" | "U" => (Next::User, attached),
                    _ => return None,
                }
            }
        };
        self.has_user |= next == Next::User;
        match next {
            _ if attached.is_empty() => self.next = next,
            Next::User => return password_of(attached),
            _ => return Some(attached),
        }
        None
    }
}

/// Not of `1000:1000`, which is a user and a group, nor of a URL, whose login is found as such.
fn password_of(login: &str) -> Option<&str> {
    let (user, password) = login.split_once(':')?;
    (user.parse::<u32>().is_err() && !password.starts_with("//")).then_some(password)
}

/// The secret of a word that opens a quote goes on over spaces.
fn to_closing_quote<'a>(line: &'a str, word: &str, secret: &'a str) -> &'a str {
    let (word_at, secret_at) = (range_of(line, word), range_of(line, secret));
    let opening = line[word_at.start..secret_at.start].chars().chain(secret.chars().take(1)).find(|&c| is_quote(c));
    let Some(quote) = opening.filter(|_| word.matches(is_quote).count() == 1) else { return secret };
    let end = line[word_at.end..].find(quote).map_or(line.len(), |at| word_at.end + at);
    &line[secret_at.start..end]
}
