"""The steps of a goal, and what they share. They reach git and tmux through operations."""
