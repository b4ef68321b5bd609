"""An example of a package that adds an agent CLI to CSP."""
