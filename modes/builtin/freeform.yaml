description: No turns. Anyone speaks at any time.
steps: []
