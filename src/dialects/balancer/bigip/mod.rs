//! F5 BIG-IP, in the language of its shell or as an AS3 declaration.

mod address;
pub mod as3;
mod device;
mod monitor;
#[cfg(test)]
mod tests;
mod tmsh;

use crate::dialects::Dialect;

pub const DIALECTS: &[Dialect] = &[tmsh::DIALECT, as3::DIALECT];
