# The mode behind a trigger's `run`. A seat is woken only if the command fails.
steps:
  - &command
    id: command
    run: eval "$CSP_TRIGGER_COMMAND"
    env: {CSP_TRIGGER_COMMAND: "{{ title }}"}
  - if: not command.passed
    then:
      - id: mend
        ask: agents
        optional: true
        prompt: |
          Your user runs `{{ title }}` automatically, and it has failed. Fix what you caused:

          {{ command.output[-12000:] }}
      - *command
      - if: not command.passed
        then:
          - {end: failed, reason: "`{{ title }}` still fails: {{ command.output[-300:] }}", result: " "}
result: " "
