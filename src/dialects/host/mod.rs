//! A machine's own settings.

pub mod files;
pub mod nmstate;
pub mod proxy_variables;
pub mod snapshot;
pub mod virtual_machines;
