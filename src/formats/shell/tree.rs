//! A script as its grammar groups it. Every text is a slice of the file, as written.

use std::rc::Rc;

use crate::source::Span;

pub struct Script<'a> {
    pub body: Node<'a>,
    /// A quote that is never closed; nothing after it was read.
    pub unclosed: Option<Span>,
    /// It has a function, a `for`, a `case`, or a line that is not shell.
    pub has_other_syntax: bool,
}

pub enum Node<'a> {
    /// Assignments, the program and its arguments, and the commands of each `<(…)` among them.
    Simple(Vec<&'a str>, Vec<Node<'a>>),
    Redirected(Box<Node<'a>>, Vec<Redirect<'a>>),
    List(Vec<Node<'a>>),
    Group(Box<Node<'a>>),
    Subshell(Box<Node<'a>>),
    Pipeline(Vec<Node<'a>>),
    Not(Box<Node<'a>>),
    /// `a && b || c`: each later command with the success that it waits for.
    Chain(Box<Node<'a>>, Vec<(bool, Node<'a>)>),
    /// Each branch with its condition, which `else` lacks.
    If(Vec<(Option<Node<'a>>, Node<'a>)>),
    Case(&'a str, Vec<(Vec<&'a str>, Node<'a>)>),
    /// Without words, it goes through the arguments.
    For {
        name: String,
        words: Option<Vec<&'a str>>,
        body: Box<Node<'a>>,
    },
    /// `while`, `until`, or `for ((…))` after its first part.
    While {
        head: &'a str,
        condition: Box<Node<'a>>,
        body: Box<Node<'a>>,
        step: Option<&'a str>,
    },
    Function(&'a str, Rc<Node<'a>>),
    /// The words between `[[` and `]]`.
    Test(Vec<&'a str>),
    /// The text between `((` and `))`.
    Arithmetic(&'a str),
    /// In a script that the grammar refuses, a command that may not run.
    Maybe(Box<Node<'a>>),
}

pub enum Redirect<'a> {
    /// Of standard output. The word is a file, or `&2` for another descriptor.
    Write {
        word: &'a str,
        appends: bool,
    },
    /// A file, or `<(…)`.
    Read(&'a str),
    HereString(&'a str),
    HereDocument {
        text: &'a str,
        is_expanded: bool,
        drops_tabs: bool,
    },
}
