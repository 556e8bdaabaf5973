//! The work that a series of renders may do together, since each may stay within its own bound.

use crate::finding::Defect;
use crate::source::Span;

const STEPS: u64 = 10_000_000;
/// More for each template or host, so that a large repository is not refused for its size.
const STEPS_FOR_EACH: u64 = 20_000;

#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    allowed: u64,
    spent: u64,
}

impl Budget {
    /// For this many templates or hosts.
    pub fn of(items: usize) -> Self {
        Self { allowed: STEPS + STEPS_FOR_EACH * items as u64, spent: 0 }
    }

    pub fn spend(&mut self, steps: usize) {
        self.spent = self.spent.saturating_add(steps as u64);
    }

    pub fn is_spent(&self) -> bool {
        self.spent > self.allowed
    }

    pub fn defect(&self, language: &str, span: Span) -> Option<Defect> {
        self.is_spent().then(|| Defect::over_limit(&format!("steps of {language} in all"), self.allowed as usize, span))
    }
}
