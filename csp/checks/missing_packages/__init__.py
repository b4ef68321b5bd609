"""Find the Python and Node packages that a branch asks for, and that its check did not have."""
