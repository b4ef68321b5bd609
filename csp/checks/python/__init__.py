"""Have a check's Python import the branch's code, and no other copy of the project."""
