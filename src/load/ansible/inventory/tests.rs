//! Inventories as a whole: recognition, groups and precedence.
