# Any agent that speaks the Agent Client Protocol. It has no screen to describe.
backend: acp
