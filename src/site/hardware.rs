//! What a machine is made of. Whatever is None is unknown.

use crate::source::{Span, Spanned};

#[derive(Clone, Debug, Default)]
pub struct Hardware {
    /// Sockets times cores times threads.
    pub cpus: Option<Spanned<u64>>,
    pub memory_bytes: Option<Spanned<u64>>,
    /// The size of the largest disk.
    pub disk_bytes: Option<Spanned<u64>>,
    pub cpu_model: Option<CpuModel>,
    /// The setting that makes software stand in for the CPU.
    pub emulated: Option<Span>,
    /// The setting that lets the host take memory back.
    pub ballooning: Option<Span>,
    pub secure_boot: Option<Span>,
}

/// The x86 CPU that a hypervisor shows its guest.
#[derive(Clone, Debug)]
pub struct CpuModel {
    pub name: Spanned<String>,
    /// No model is written down, so this is the hypervisor's own choice.
    pub is_default: bool,
    /// Features that are switched on beyond the model's.
    pub added_features: Vec<String>,
    /// The setting that would show the guest the host's CPU.
    pub passthrough: &'static str,
}
