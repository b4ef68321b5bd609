# The mode behind a trigger's `checklist`. NOOP counts as no answer, so the human is told only of findings.
steps:
  - id: found
    ask: agents
    first: true
    optional: true
    prompt: |
      Go through this checklist, and change nothing:

      {{ topic }}

      If nothing needs your user to act, reply with just NOOP. Otherwise say what does, briefly.
  - if: found
    then:
      - {end: complete, reason: "{{ found }}"}
result: " "
