//! The simple commands of a script in the order of its text, for readers that follow no branch or loop.

use super::tree::{Node, Redirect};
use super::word;

#[derive(Clone, Debug, Default)]
pub struct Command<'a> {
    /// As written: assignments, the program and its arguments, without redirections.
    pub words: Vec<&'a str>,
    /// The text of its here-document or here-string.
    pub input: Option<&'a str>,
    /// The file that its output is redirected to.
    pub output: Option<&'a str>,
    /// Its output goes to the next command.
    pub is_piped: bool,
    /// It may not run, or not in the script's own shell.
    pub is_conditional: bool,
}

pub(super) fn of<'a>(node: &Node<'a>) -> Vec<Command<'a>> {
    let mut commands = Vec::new();
    add(node, false, &mut commands);
    commands
}

fn add<'a>(node: &Node<'a>, is_conditional: bool, commands: &mut Vec<Command<'a>>) {
    match node {
        Node::Simple(words, substitutions) => {
            substitutions.iter().for_each(|node| add(node, true, commands));
            let words = words.iter().copied().filter(|word| !word.starts_with("<(")).collect();
            commands.push(Command { words, is_conditional, ..Command::default() });
        }
        Node::Redirected(inner, redirects) => {
            add(inner, is_conditional, commands);
            let (Node::Simple(..), Some(command)) = (&**inner, commands.last_mut()) else { return };
            for redirect in redirects {
                match *redirect {
                    Redirect::Write { word, .. } if !word.starts_with('&') => command.output = Some(word),
                    Redirect::HereString(text) => command.input = Some(word::unquoted(text)),
                    Redirect::HereDocument { text, .. } => command.input = Some(text.trim_ascii_start()),
                    _ => {}
                }
            }
        }
        Node::Pipeline(stages) => {
            for (at, stage) in stages.iter().enumerate() {
                add(stage, is_conditional || at > 0, commands);
                commands.last_mut().into_iter().for_each(|last| last.is_piped |= at + 1 < stages.len());
            }
        }
        Node::List(nodes) => nodes.iter().for_each(|node| add(node, is_conditional, commands)),
        Node::Not(inner) => add(inner, is_conditional, commands),
        Node::Chain(first, rest) => {
            add(first, is_conditional, commands);
            rest.iter().for_each(|(_, node)| add(node, true, commands));
        }
        Node::If(branches) => {
            let nodes = branches.iter().flat_map(|(condition, body)| condition.iter().chain([body]));
            nodes.for_each(|node| add(node, true, commands));
        }
        Node::Case(_, arms) => arms.iter().for_each(|(_, body)| add(body, true, commands)),
        Node::While { condition, body, .. } => [condition, body].iter().for_each(|node| add(node, true, commands)),
        Node::Group(body) | Node::Subshell(body) | Node::Maybe(body) | Node::For { body, .. } => {
            add(body, true, commands)
        }
        Node::Function(_, body) => add(body, true, commands),
        Node::Test(_) | Node::Arithmetic(_) => {}
    }
}
