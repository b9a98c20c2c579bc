"""Formal proofs of the control blocks whose failure would hang a board. pytest runs them on SymbiYosys."""
