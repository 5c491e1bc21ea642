//! Optimisation and lowering of the IR.
