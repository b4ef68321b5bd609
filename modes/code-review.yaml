description: Independent reviews of a diff, cross-checked and merged into one list.
topic: the changes
params:
  range: {default: "", help: "Commits, such as main..HEAD. Default: what is not committed."}
steps:
  - if: not context
    then:
      - if: range or " " not in title  # a topic of one word may be a range too
        then:
          - id: diff
            run: [git, diff, --no-color, --no-ext-diff, --end-of-options, "{{ range or title }}", --]
            repeatable: true
      - if: not (diff.passed or range or (".." in title and " " not in title))
        then:
          - id: diff
            run: |
              git rev-parse --git-dir >/dev/null || exit
              base=$(git rev-parse -q --verify HEAD || git hash-object -t tree /dev/null)
              git diff --no-color --no-ext-diff "$base" -- || exit
              git ls-files --others --exclude-standard -- :/ ':/!.csp/memory/log' |
                sed 's/^/New file, to be read on disk: /'
            repeatable: true
      - if: not diff.passed
        then:
          - end: failed
            reason: "git could not make the diff: {{ diff }}"
            result: " "
      - if: not diff.output
        then:
          - end: complete
            result: There is nothing to review.
  - id: review
    ask: agents
    sealed: true
    prompt: |
      Review this on your own: {{ title }}

      {{ context or diff }}

      List each real fault as one item of a numbered list: file and line, what goes wrong, and the
      fix. Put the worst first, and leave out praise and taste. If there is none, reply NONE.
      You may read the files. Change none.
  - id: check
    poll: review
    prompt: Other reviewers found these. Check each against the code, and agree only if it is real.
result: |
  ## Findings

  {{ check or "None." }}

  Reviewed by {% for answer in review %}{{ answer.seat }}{{ "." if loop.last else ", " }}{% endfor %}
