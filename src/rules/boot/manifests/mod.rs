//! MachineConfigs and Butane configs.

pub mod no_pool;
pub mod repeated;
pub mod spec;
pub mod untranslated;
