//! HAProxy files as the model shows them.
