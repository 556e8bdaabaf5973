//! The filters of Jinja, Ansible and kcli. One that is not here makes its expression unknown.

mod addresses;
mod apply;
mod call;
mod lists;
mod mappings;
mod patterns;
mod queries;
mod text;

pub use lists::{flattened, product, subelements};
pub use patterns::{filled_in, substitute, with_flags};
