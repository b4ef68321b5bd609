"""Split changes into parts that can be reviewed, and check that a reply is a review."""
