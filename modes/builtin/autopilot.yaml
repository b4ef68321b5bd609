description: "For `csp goal`: agents plan, code in parallel and review. Your check must pass."
params:
  attempts: {default: 4, min: 1, max: 20, help: "Attempts per task before you are asked."}
steps:
  - plan: agents
    prompt: |
      Plan this goal. You may read the files. Change none.

      {{ topic }}

      Split it into the fewest tasks that let agents work in parallel, each in a copy of HEAD.
      Tasks that run together should touch different files. A small goal is one task. Each agent
      sees only the goal and its own task, so say in `detail` all that it must know.

  - workers: needed

  - repeat: 3
    until: whole.passed
    steps:
      - if: round > 1
        then:
          - task: Make the check pass on the merged work
            detail: |
              All tasks are merged, and together they fail the check. It ran in a fresh checkout,
              which has none of the files that git ignores in your folder.

              {{ whole }}

      - attempts: attempts
        tasks:
          - work: |
              Do this task in your working folder, which is a git worktree of its own: {{ task }}

              {{ detail }}

              It is part of this goal: {{ topic }}
              {% if others %}

              Leave these to the other tasks:
              {{ others }}
              {% endif %}
              {% if notes %}

              The work so far is in your folder. How it went:

              {{ notes }}
              {% endif %}
              {% if feedback %}

              To fix now: {{ feedback }}
              {% endif %}

              Do not commit, push or change branches: CSP commits what you leave in the folder.
              {% if command %}
              It then runs `{{ command }}`, which must pass. Do not weaken a test for that.
              {% endif %}
              End with a few lines on what you changed.
          - check: task
          - review: |
              Review another agent's work on this task: {{ task }}

              {{ detail }}

              It is part of this goal: {{ topic }}

              {% if feedback %}
              It was sent back before, with: {{ feedback }}

              {% endif %}
              Its author says: {{ said }}

              Your folder has the result. Change nothing. The diff:

              {{ diff }}

              Ask for a change only for a real problem: the task is not done, something breaks, or a
              test was weakened. Name the file and the fix.
          - merge: "Merge: {{ task }}"
        advice: |
          Another agent is stuck on this task: {{ task }}

          {{ detail }}

          {{ notes }}

          {{ feedback }}

          Your folder has its work. Change nothing. Say in a few lines what the cause is, and
          what should be done. If the task or the check is itself wrong, say that.

      - id: whole
        check: whole

  - if: not whole.passed
    then:
      - end: failed
        reason: the check still fails on the merged work
