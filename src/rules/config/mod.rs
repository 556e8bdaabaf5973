//! What `openshift-install` itself refuses. Every error of this family is such a refusal.

pub mod agent;
pub mod install;
