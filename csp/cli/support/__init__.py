"""Code that several subcommands share, and the parts of the larger ones."""
