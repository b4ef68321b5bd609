"""The roster, and what can be done with a seat's terminal."""
