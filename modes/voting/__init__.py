"""Count votes, and merge the points of a poll."""
