//! What a hub's resources declare for one cluster.

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct FleetCluster {
    pub span: Span,
}
