//! What an install needs, read from `policies/`, and which of it applies to a release and method.

pub mod agent;
pub mod balancer;
pub mod boot;
pub mod certificates;
pub mod constraints;
mod feature_gates;
pub mod flows;
pub mod hostnames;
pub mod installer;
pub mod live;
pub mod needs;
pub mod openshift_ansible;
pub mod proxy;
pub mod releases;
pub mod signatures;
pub mod system;
pub mod team;
mod when;

pub use when::When;
