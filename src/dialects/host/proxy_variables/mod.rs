//! Proxy variables in profiles, environment files, scripts and systemd units.

use crate::dialects::{Dialect, Document, Inputs};
use crate::finding::{Defect, Effect};
use crate::formats::head::{FileHead, Recognition};
use crate::formats::shell::{self, Assignment, Syntax, Variables};
use crate::formats::url::Url;
use crate::site::proxy::{ProxyScope, ProxySettings, Purpose, Variable};
use crate::source::folders::machine_folder;
use crate::source::{File, placeholder};

const KIND: &str = "proxy-variables";

pub const DIALECTS: &[Dialect] = &[Dialect { kind: KIND, recognise, load, ..Dialect::DEFAULT }];

const PROFILES: [&str; 9] =
    ["profile", "bashrc", "bash_profile", "bash.bashrc", "zshrc", "zshenv", "cshrc", "csh.cshrc", "environment"];

/// Programs whose presence shows that a script speaks to the cluster.
const CLUSTER_CLIENTS: [&str; 4] = ["oc", "kubectl", "openshift-install", "ansible-playbook"];
/// Commands that leave a script nothing but settings.
const IDLE_COMMANDS: [&str; 9] = ["echo", "printf", "set", "umask", "alias", "[", "test", "source", "."];

fn recognise(head: &FileHead<'_>) -> Recognition {
    if !head.contains("_proxy") && !head.contains("_PROXY") {
        return Recognition::No;
    }
    let is_named = is_profile(head.file) || is_script(head.file);
    if !is_named && !head.lines.iter().take(8).any(|line| line.contains('=') || line.starts_with("setenv ")) {
        return Recognition::No;
    }
    let opening = head.file.opening();
    let sets = |ending: &str| {
        opening.match_indices(ending).any(|(at, _)| {
            let name = opening[..at].rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '}').next();
            name.is_some_and(|name| name.ends_with('}') || Purpose::of_variable(&[name, ending].concat()).is_some())
        })
    };
    let is_setting = |line: &str| {
        let name = line.split_once('=').map_or("-", |(name, _)| name);
        ["export ", "setenv ", "unset "].iter().any(|word| line.starts_with(word))
            || name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    // The file may be another reader's too, as a script that boots machines is.
    match (sets("_proxy") || sets("_PROXY")) && (is_named || is_unit(head.file) || head.mostly(60, is_setting)) {
        true => Recognition::InPart,
        false => Recognition::No,
    }
}

fn is_profile(file: &File) -> bool {
    let name = file.name().trim_start_matches('.').trim_end_matches(".txt");
    PROFILES.contains(&name) || matches!(folder_name(file), "profile.d" | "environment.d")
}

fn is_script(file: &File) -> bool {
    let interpreter = file.text.strip_prefix("#!").and_then(|rest| rest.lines().next());
    interpreter.is_some_and(|line| line.contains("sh"))
        || [".sh", ".bash", ".csh"].iter().any(|ending| file.name().ends_with(ending))
}

fn is_unit(file: &File) -> bool {
    !is_script(file) && file.opening().lines().any(|line| line.trim() == "[Service]")
}

fn folder_name(file: &File) -> &str {
    file.deployed_path().rsplit('/').nth(1).unwrap_or_default()
}

fn load<'a>(files: &[&'a File], _: &Inputs<'a>) -> Vec<Document> {
    Document::of_each(files, read)
}

fn read(file: &File) -> Option<Document> {
    let syntax = match file.name() {
        _ if is_unit(file) => Syntax::Unit,
        "environment" => Syntax::Environment,
        _ if matches!(folder_name(file), "sysconfig" | "default") && !is_script(file) => Syntax::Environment,
        _ => Syntax::Script,
    };
    let variables = shell::read(file, syntax);
    let passwords = variables.assignments.iter().filter_map(|set| Url::new(file.slice(set.text.span)).password());
    passwords.for_each(|password| file.mark_secret(file.span_of(password)));
    // A file without a single `export` is meant for a program that exports all of it.
    let exports_all =
        !is_profile(file) && !is_script(file) && !variables.assignments.iter().any(|assignment| assignment.is_exported);
    let mut set = variables.in_force();
    set.retain(|set| Purpose::of_variable(&set.name).is_some() && (set.is_exported || exports_all));

    let mut document = Document::new(file, KIND);
    document.facts.defects.extend(variables.over_limit.clone().or_else(|| defect(file, syntax, &variables, &set)));
    let Some(span) = set.first().map(|first| first.text.span) else {
        return (!document.facts.defects.is_empty()).then_some(document);
    };
    let scope = scope(file, syntax, &variables, &set);
    let mut listed: Vec<Variable> = set.iter().copied().filter_map(variable).collect();
    let sources_more =
        scope == ProxyScope::Script && variables.commands.iter().any(|word| matches!(*word, "source" | "."));
    if (sources_more || variables.unclosed.is_some()) && listed.iter().all(|set| set.purpose != Purpose::Exceptions) {
        listed.push(Variable { name: "no_proxy".to_owned(), purpose: Purpose::Exceptions, value: span.holding(None) });
    }
    document.facts.proxies.push(ProxySettings { scope, variables: listed });
    Some(document)
}

fn scope(file: &File, syntax: Syntax, variables: &Variables<'_>, set: &[&Assignment]) -> ProxyScope {
    let machine = machine_folder(&file.path).map(str::to_owned);
    let service = |name: &str| ProxyScope::Service { machine: machine.clone(), name: name.to_owned() };
    let is_client = |word: &str| CLUSTER_CLIENTS.contains(&word.rsplit('/').next().unwrap_or(word));
    let has_other_work = || {
        (variables.has_other_syntax || variables.commands.iter().any(|command| !IDLE_COMMANDS.contains(command)))
            && !file.text.split_ascii_whitespace().any(is_client)
    };
    match syntax {
        Syntax::Unit => {
            let unit = folder_name(file).strip_suffix(".d").unwrap_or(file.name());
            service(unit.trim_end_matches(".service"))
        }
        _ if is_profile(file) && set.iter().any(|set| set.is_conditional) => ProxyScope::Script,
        _ if is_profile(file) => ProxyScope::Shell { machine },
        Syntax::Environment if file.name() != "proxy" => service(file.name()),
        _ if has_other_work() => service(file.name()),
        _ => ProxyScope::Script,
    }
}

fn variable(assignment: &Assignment) -> Option<Variable> {
    let purpose = Purpose::of_variable(&assignment.name)?;
    let mut value = assignment.value();
    let url = Url::new(&assignment.text.value);
    // The proxy is known even where the login is not.
    if value.value.is_none() && url.login.is_some() {
        value.value = Some(url.without_login());
    }
    // Braces are a shell's ranges, as in 10.0.0.{1..9}.
    value.value.take_if(|text| placeholder::is_unknown(text.rsplit('@').next().unwrap_or(text)) || text.contains('{'));
    value.value.take_if(|_| assignment.has_smart_quotes());
    Some(Variable { name: assignment.name.clone(), purpose, value })
}

fn defect(file: &File, syntax: Syntax, variables: &Variables<'_>, set: &[&Assignment]) -> Option<Defect> {
    if let Some(quote) = variables.unclosed {
        // Our reading of a long script is too rough to prove it wrong.
        let effect = if variables.commands.is_empty() && !variables.has_other_syntax {
            Effect::Refused
        } else {
            Effect::Ignored
        };
        let defect =
            Defect::of("shell/unclosed-quote", "a quote is never closed", quote, "it opens here").with_effect(effect);
        return Some(defect.help("The shell stops with `unexpected EOF`. Close the quote.").naming_lookalikes(file));
    }
    if let Some(set) = set.iter().find(|set| set.has_smart_quotes()) {
        let label =
            if syntax == Syntax::Unit { "systemd knows no such quotes" } else { "the marks become part of the value" };
        let message = format!("{} is not quoted as it seems to be", set.name);
        return Some(Defect::of("environment/smart-quotes", message, set.text.span, label).naming_lookalikes(file));
    }
    let written = |set: &&&Assignment| file.slice(set.text.span).contains('$') && !set.text.value.contains('@');
    let before_return = |set: &&&Assignment| file.text[set.text.span.end()..].starts_with('\r');
    match syntax {
        Syntax::Environment => set.iter().find(written).map(|set| {
            let message = format!("{} keeps its `$`, as no shell reads this file", set.name);
            Defect::of("environment/unexpanded-variable", message, set.text.span, "not expanded")
                .help("Programs would get the text as it stands. Write the value out.")
        }),
        Syntax::Script if is_profile(file) || is_script(file) => set.iter().find(before_return).map(|set| {
            let message = format!("the file has CRLF line ends, so {} ends in a carriage return", set.name);
            Defect::of("shell/crlf-line-ends", message, set.text.span, "a shell keeps the return as part of this value")
                .help("Clients would not recognise the port or the last entry. Save the file with LF line ends.")
        }),
        Syntax::Script | Syntax::Unit => None,
    }
    .or_else(|| {
        Defect::of_encoding(file, "a shell", Effect::Suspect).filter(|_| syntax == Syntax::Script && !set.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Lab;

    const SET: &str = "export https_proxy=http://proxy.test:3128\n";

    fn scopes(path: &str, text: &str) -> Vec<ProxyScope> {
        let lab = Lab::dnsmasq().write(path, text);
        lab.install(|install| install.site.proxies.iter().map(|settings| settings.scope.clone()).collect())
    }

    #[test]
    fn the_place_and_the_commands_of_a_file_give_its_scope() {
        let machine = Some("m1".to_owned());
        let docker = ProxyScope::Service { machine: machine.clone(), name: "docker".to_owned() };
        let unit = "[Service]\nEnvironment=\"HTTPS_PROXY=http://proxy.test:3128\"\n";
        assert_eq!(scopes("nodes/m1/etc/profile", SET), [ProxyScope::Shell { machine }]);
        assert_eq!(scopes("nodes/m1/etc/sysconfig/docker", "HTTPS_PROXY=http://p:1\n"), std::slice::from_ref(&docker));
        assert_eq!(scopes("nodes/m1/etc/systemd/system/docker.service.d/proxy.conf", unit), [docker]);
        assert_eq!(scopes("settings", "https_proxy=http://p:1\n"), [ProxyScope::Script]);
        assert_eq!(scopes("go.sh", &format!("{SET}./openshift-install wait-for\n")), [ProxyScope::Script]);
        assert!(matches!(scopes("get.sh", &format!("{SET}wget x\n"))[..], [ProxyScope::Service { .. }]));
    }

    #[test]
    fn what_no_program_inherits_is_no_setting() {
        assert_eq!(scopes("a.sh", "https_proxy=http://p:1\n"), []);
        assert_eq!(scopes("a.sh", &format!("{SET}unset https_proxy\n")), []);
        assert_eq!(scopes("vars", "openshift_https_proxy=http://p:1\n"), []);
    }

    #[test]
    fn what_a_shell_or_pam_would_misread_is_named() {
        Lab::empty().write("a.sh", SET.replace('\n', "\r\n")).warns("syntax/suspect", &["CRLF"]);
        Lab::empty().write("a.sh", SET.replace('=', "=\"")).errs("syntax/refused", &["quote"]);
        Lab::empty().write("etc/environment", "https_proxy=$http_proxy\n").warns("syntax/suspect", &["`$`"]);
        Lab::empty().write("etc/environment", "https_proxy=http://p:1\r\n").is_clean();
    }

    #[test]
    fn smart_quotes_are_one_finding_that_names_them() {
        let unit =
            |line: &str| Lab::empty().write("docker.service.d/a.conf", format!("[Service]\nEnvironment={line}\n"));
        unit("“HTTPS_PROXY=http://p:1” “NO_PROXY=a”").errs("syntax/misread", &["smart", "HTTPS_PROXY"]);
        unit("\"HTTPS_PROXY=http://p:1\" “GREETING=a”").is_clean();
        let script = "export http_proxy=“http://p:1”\nexport https_proxy=“http://p:1”\n";
        Lab::dnsmasq().write("a.sh", script).finds_only(&["syntax/misread"]);
    }
}
