"""What all seats share from one day to the next, as Markdown in the project's `.csp` folder.

The files are the truth, and the user's to edit. Nothing here calls the gateway or a model.
"""
