//! openpi.
