"""Read a model's answer: its decision, its vote, its list or its opinions."""
