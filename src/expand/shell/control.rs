//! Lists, branches, loops and calls. Both sides of a branch that cannot be decided are followed, and then merged.

use std::mem::{replace, take};
use std::rc::Rc;

use super::machine::{Call, Flow, Loop, Machine};
use super::state::{Guard, State, Value};
use super::{patterns, text};
use crate::expand::draft::Draft;
use crate::expand::traced::Traced;
use crate::formats::shell::tree::Node;
use crate::source::File;

impl<'a> Machine<'_, 'a> {
    pub fn run(&mut self, node: &Node<'a>) -> Flow {
        self.deeper(|this| this.run_within_limits(node)).unwrap_or(Flow::Exit)
    }

    fn run_within_limits(&mut self, node: &Node<'a>) -> Flow {
        match node {
            Node::Simple(words, _) => return self.simple(words),
            Node::Redirected(inner, redirects) => return self.redirected(inner, redirects),
            Node::List(nodes) => {
                for node in nodes {
                    self.guard = Guard::default();
                    match self.run(node) {
                        Flow::Next => {}
                        flow => return flow,
                    }
                }
            }
            Node::Group(inner) => return self.run(inner),
            Node::Subshell(inner) => self.subshell(|this| this.run(inner)),
            Node::Pipeline(stages) => self.pipeline(stages),
            Node::Not(inner) => {
                let flow = self.run(inner);
                self.succeed(self.truth().map(|truth| !truth));
                return flow;
            }
            Node::Chain(first, rest) => return self.chain(first, rest),
            Node::If(branches) => return self.branches(branches),
            Node::Case(word, arms) => {
                let subject = self.text(word);
                return self.arms(&subject, arms);
            }
            Node::For { name, words, body } => return self.each(name, words.as_deref(), body),
            Node::While { head, condition, body, step } => return self.repeat(head, condition, body, *step),
            Node::Function(name, body) => _ = self.functions.insert(name, (self.file, body.clone())),
            Node::Test(words) => self.extended_test(words),
            Node::Arithmetic(expression) => {
                let truth =
                    if expression.trim().is_empty() { Some(1) } else { text::number(&self.arithmetic(expression)) };
                self.succeed(truth.map(|number| number != 0));
            }
            Node::Maybe(inner) => return self.choose(None, |this| this.run(inner), |_| Flow::Next),
        }
        Flow::Next
    }

    /// Follows the side that the truth names, or else both.
    fn choose(
        &mut self,
        truth: Option<bool>,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let guard = self.guard.clone();
        let flow = match truth {
            Some(true) => then(self),
            Some(false) => otherwise(self),
            None => return self.both(&guard, then, otherwise),
        };
        if flow == Flow::Exit && self.truth() != Some(true) && self.record.over_limit.is_none() {
            // The script is meant to get past its own checks, so what they found empty is for the user to supply.
            guard.unset.iter().for_each(|name| self.forget(name));
            return Flow::Next;
        }
        flow
    }

    fn forget(&mut self, name: &str) {
        if self.state.variables.contains_key(name) {
            self.set(name, Value::Text(self.hole(name)));
            self.record.lacked.insert(name.to_owned());
        }
    }

    fn both(&mut self, guard: &Guard, a: impl FnOnce(&mut Self) -> Flow, b: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.doubts += 1;
        let (before, at, was_installed) = (self.state.clone(), self.at, self.is_installed);
        let first = (a(self), replace(&mut self.state, before));
        let is_installed = replace(&mut self.is_installed, was_installed);
        let second = (b(self), take(&mut self.state));
        self.is_installed |= is_installed;
        let ((flow, mut state), (other_flow, other)) =
            if first.0 <= second.0 { (first, second) } else { (second, first) };
        self.at = at;
        let has_failed = other.status.is_some_and(|status| status != 0);
        match other_flow {
            _ if flow == other_flow => self.merge(&mut state, &other, guard),
            Flow::Exit if has_failed => {}
            Flow::Exit => state.adopt_files(&other),
            Flow::Return if has_failed => self.calls.last_mut().into_iter().for_each(|call| call.may_fail = true),
            _ => self.park(other_flow, other),
        }
        self.state = state;
        self.guard = guard.clone();
        flow
    }

    /// Sets a path aside until the others reach the place that it jumps to.
    fn park(&mut self, flow: Flow, mut state: State) {
        if let Some(earlier) = self.parked(flow).and_then(Option::take) {
            self.merge(&mut state, &earlier, &Guard { has_left: true, ..Guard::default() });
        }
        self.parked(flow).into_iter().for_each({
            let mut state = Some(state);
            move |place| *place = state.take()
        });
    }

    fn parked(&mut self, flow: Flow) -> Option<&mut Option<State>> {
        let count = self.loops.len();
        match flow {
            Flow::Continue(loops) => self.loops.get_mut(count.saturating_sub(loops)).map(|own| &mut own.continued),
            Flow::Break(loops) => self.loops.get_mut(count.saturating_sub(loops)).map(|own| &mut own.broken),
            _ => self.calls.last_mut().map(|call| &mut call.returned),
        }
    }

    /// Lets the paths that jumped here go on, beside the one that ended in `flow`.
    fn rejoin(&mut self, parked: Option<State>, flow: Flow) -> Flow {
        let Some(parked) = parked else { return flow };
        let mut state = take(&mut self.state);
        if flow == Flow::Next {
            self.merge(&mut state, &parked, &Guard { has_left: true, ..Guard::default() });
            self.state = state;
        } else {
            self.state = parked;
            self.state.adopt_files(&state);
        }
        Flow::Next
    }

    fn chain(&mut self, first: &Node<'a>, rest: &[(bool, Node<'a>)]) -> Flow {
        let mut flow = self.run(first);
        for (awaited, node) in rest {
            if flow != Flow::Next {
                break;
            }
            let pass = |this: &mut Self| {
                this.succeed(Some(!awaited));
                Flow::Next
            };
            flow = self.choose(self.truth().map(|truth| truth == *awaited), |this| this.run(node), pass);
        }
        flow
    }

    fn branches(&mut self, branches: &[(Option<Node<'a>>, Node<'a>)]) -> Flow {
        self.succeed(Some(true));
        let Some(((condition, body), rest)) = branches.split_first() else { return Flow::Next };
        let Some(condition) = condition else { return self.run(body) };
        match self.run(condition) {
            Flow::Next => self.choose(
                self.truth(),
                |this| this.run(body),
                |this| this.deeper(|this| this.branches(rest)).unwrap_or(Flow::Exit),
            ),
            flow => flow,
        }
    }

    fn arms(&mut self, subject: &Traced, mut arms: &[(Vec<&'a str>, Node<'a>)]) -> Flow {
        while let Some(((words, body), rest)) = arms.split_first() {
            let mut truth = Some(false);
            for word in words {
                let pattern = self.pattern(word);
                truth = patterns::either(truth, self.fits(&pattern, subject));
            }
            if truth != Some(false) {
                let later = |this: &mut Self| this.deeper(|this| this.arms(subject, rest)).unwrap_or(Flow::Exit);
                return self.choose(truth, |this| this.run(body), later);
            }
            arms = rest;
        }
        self.succeed(Some(true));
        Flow::Next
    }

    /// One round of the innermost loop. Breaking out of it gives `Break(1)`, and going on `Next`.
    fn round(&mut self, is_sure: bool, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let flow = if is_sure { body(self) } else { self.both(&Guard::default(), body, |_| Flow::Next) };
        let continued = self.loops.last_mut().and_then(|own| own.continued.take());
        self.rejoin(continued, if flow == Flow::Continue(1) { Flow::Next } else { flow })
    }

    fn looping(&mut self, rounds: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.loops.push(Loop::default());
        let flow = match rounds(self) {
            Flow::Break(1) => Flow::Next,
            Flow::Break(loops) => Flow::Break(loops - 1),
            Flow::Continue(loops) => Flow::Continue(loops - 1),
            flow => flow,
        };
        let broken = self.loops.pop().and_then(|own| own.broken);
        self.rejoin(broken, flow)
    }

    /// A loop over the user's options leaves the script's defaults in force.
    fn keeping_defaults(&mut self, is_over_options: bool, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let before = is_over_options.then(|| self.state.variables.clone());
        let flow = work(self);
        for (name, variable) in before.iter().flat_map(|variables| variables.iter()) {
            let is_default = variable.value.first().is_some_and(|text| !text.is_empty());
            if is_default && self.variable(name).is_none_or(|now| !Rc::ptr_eq(&now, variable)) {
                self.restore(name, Some(variable.clone()));
            }
        }
        flow
    }

    fn each(&mut self, name: &str, words: Option<&[&'a str]>, body: &Node<'a>) -> Flow {
        let is_over_options =
            self.state.arguments.is_none() && words.is_none_or(|words| words.iter().any(|word| word.contains("$@")));
        let items = match (words, &self.state.arguments) {
            (Some(words), _) => words.iter().flat_map(|word| self.fields(word, false)).collect(),
            (None, Some(arguments)) => arguments.to_vec(),
            (None, None) => vec![self.hole("arguments")],
        };
        let rounds = |this: &mut Self| {
            for item in items {
                let (is_sure, strangers) = (!text::is_hole(&item), this.strangers);
                this.set(name, Value::Text(item));
                match this.round(is_sure, |this| this.run(body)) {
                    Flow::Next if !this.is_polling(strangers) => {}
                    flow => return flow,
                }
            }
            Flow::Next
        };
        self.keeping_defaults(is_over_options, |this| this.looping(rounds))
    }

    /// Whether the round asked another program whether to stop. Further rounds would add nothing that is sure.
    fn is_polling(&self, strangers: usize) -> bool {
        self.strangers > strangers && self.loops.last().is_some_and(|own| own.broken.is_some())
    }

    fn repeat(&mut self, head: &'a str, condition: &Node<'a>, body: &Node<'a>, step: Option<&'a str>) -> Flow {
        let is_over_options = ["getopts", "$#", "$1", "${1"].iter().any(|sign| head.contains(sign));
        let is_endless = !head.contains(['$', '(']) && !head.contains("read");
        let at = self.file.span_of(head.lines().next().unwrap_or(head));
        let rounds = |this: &mut Self| {
            loop {
                let (strangers, doubts) = (this.strangers, this.doubts);
                let (flow, truth) = (this.run(condition), this.truth());
                if flow != Flow::Next || truth == Some(false) {
                    this.succeed(Some(true));
                    return flow;
                }
                let flow = this.round(truth.is_some(), |this| this.run(body));
                this.at = at;
                step.into_iter().for_each(|step| _ = this.arithmetic(step));
                // A menu, or a watch that only its user ends.
                let waits = is_endless && (this.strangers > strangers || this.doubts > doubts);
                if flow != Flow::Next || truth.is_none() || waits || this.is_polling(strangers) {
                    return flow;
                }
            }
        };
        self.keeping_defaults(is_over_options && self.state.arguments.is_none(), |this| this.looping(rounds))
    }

    fn pipeline(&mut self, stages: &[Node<'a>]) {
        let Some((last, earlier)) = stages.split_last() else { return };
        let mut outer = None;
        for stage in earlier {
            let text = self.captured(|this| this.run(stage));
            let input = self.input.replace((Rc::new(text), 0));
            outer.get_or_insert(input);
        }
        self.subshell(|this| this.run(last));
        self.input = outer.flatten();
    }

    /// Only the files and the status outlast it.
    pub fn subshell(&mut self, work: impl FnOnce(&mut Self) -> Flow) {
        let (before, loops, exports_all) = (self.state.clone(), take(&mut self.loops), self.exports_all);
        self.call(Call::default(), work);
        self.state = State { files: take(&mut self.state.files), status: self.state.status, ..before };
        (self.loops, self.exports_all) = (loops, exports_all);
    }

    /// The body of a function or a script, up to its `return`.
    pub fn call(&mut self, call: Call, body: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let is_again = |outer: &Call| outer.name == call.name && outer.doubts < self.doubts;
        if !call.name.is_empty() && self.calls.iter().any(is_again) {
            // It calls itself under a condition that is not known, as a menu does.
            self.stranger(&call.name);
            return Flow::Next;
        }
        self.calls.push(Call { doubts: self.doubts, ..call });
        let flow = body(self);
        let call = self.calls.pop().unwrap_or_default();
        let flow = self.rejoin(call.returned, if flow == Flow::Exit { flow } else { Flow::Next });
        if call.may_fail && self.truth() == Some(true) && flow != Flow::Exit {
            self.succeed(None);
        }
        call.hidden.into_iter().rev().for_each(|(name, variable)| self.restore(&name, variable));
        flow
    }

    pub fn within<T>(&mut self, file: &'a File, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (replace(&mut self.file, file), self.at);
        let result = work(self);
        (self.file, self.at) = outer;
        result
    }

    /// Runs a slice of the present file.
    pub fn run_text(&mut self, text: &'a str) -> Flow {
        let (script, is_new) = self.repository.parse(self.file, text);
        self.spend(if is_new { 20 + text.len() / 4 } else { 0 });
        match script {
            Ok(script) => self.run(&script.body),
            Err(defect) => {
                self.record.over_limit.get_or_insert(defect);
                Flow::Exit
            }
        }
    }

    /// A whole script. An error exit that no condition guards does not end it either.
    pub fn run_file(&mut self, file: &'a File) -> Flow {
        self.record.ran.insert(file.id, file);
        let call = Call { name: format!("/{}", file.path), ..Call::default() };
        self.call(call, |this| this.within(file, |this| this.run_text(&file.text)))
    }

    /// Runs commands that the script has put together.
    pub fn evaluate(&mut self, text: Traced) -> Flow {
        self.as_file(text).map_or(Flow::Exit, |file| self.within(file, |this| this.run_text(&file.text)))
    }

    /// For a reader of syntax, which needs places. None once a limit is passed.
    pub fn as_file(&mut self, text: Traced) -> Option<&'a File> {
        self.spend(text.cost() + text.len() / 4).then_some(())?;
        Some(Draft::scratch(self.repository.sources, self.file, text))
    }
}
