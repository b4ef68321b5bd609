# Any agent that speaks the Agent Client Protocol. It has no screen to describe.
backend: acp
risky_flags:
  '--yolo': turns its permission prompts off  # several CLIs use this name
