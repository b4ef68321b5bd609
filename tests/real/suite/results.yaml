# `python -m tests.real.suite` writes this file.
claude:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
codex:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
gemini:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
opencode:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    'lacks: opencode has no hooks. It has plugins, which cannot refuse the end of a turn.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    'lacks: opencode has no hooks. It has plugins, which cannot refuse the end of a turn.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
kilo:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    'lacks: Kilo has no hooks. It has plugins, which cannot refuse the end of a turn.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    'lacks: Kilo has no hooks. It has plugins, which cannot refuse the end of a turn.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
aider:
  usual:
    works: [reply, receipt, briefing, command, diff, edits, interrupt]
    'in part: aider does not ask its provider for the usage, and counts tokens itself.': [usage]
    'lacks: aider gives its model no tools, so a turn is one answer.': [question]
    'lacks: aider keeps one history for a project, and cannot pick a conversation from it.': [resume]
  compaction:
    works: [reply, receipt, briefing, command, diff, edits, interrupt]
    'in part: aider does not ask its provider for the usage, and counts tokens itself.': [usage]
    'lacks: aider gives its model no tools, so a turn is one answer.': [question]
    'lacks: aider keeps one history for a project, and cannot pick a conversation from it.': [resume]
  mid-turn compaction:
    'lacks: aider gives its model no tools, so a turn is one answer.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, command, diff, edits, interrupt]
    'in part: aider does not ask its provider for the usage, and counts tokens itself.': [usage]
    'lacks: aider gives its model no tools, so a turn is one answer.': [question]
    'lacks: aider keeps one history for a project, and cannot pick a conversation from it.': [resume]
  sent back:
    'lacks: aider has no hooks.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, command, diff, edits, interrupt]
    'in part: aider does not ask its provider for the usage, and counts tokens itself.': [usage]
    'lacks: aider gives its model no tools, so a turn is one answer.': [question]
    'lacks: aider keeps one history for a project, and cannot pick a conversation from it.': [resume]
  hooks off:
    'lacks: aider has no hooks.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, command, diff, edits, interrupt]
    'in part: aider does not ask its provider for the usage, and counts tokens itself.': [usage]
    'lacks: aider gives its model no tools, so a turn is one answer.': [question]
    'lacks: aider keeps one history for a project, and cannot pick a conversation from it.': [resume]
  wrapper:
    works: [reply, receipt, briefing, command, diff, edits, interrupt]
    'in part: aider does not ask its provider for the usage, and counts tokens itself.': [usage]
    'lacks: aider gives its model no tools, so a turn is one answer.': [question]
    'lacks: aider keeps one history for a project, and cannot pick a conversation from it.': [resume]
  transcript gone:
    works: [reply, receipt, briefing, command, diff, edits, interrupt]
    'in part: aider does not ask its provider for the usage, and counts tokens itself.': [usage]
    'lacks: aider gives its model no tools, so a turn is one answer.': [question]
    'lacks: aider keeps one history for a project, and cannot pick a conversation from it.': [resume]
pi:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    'lacks: pi has no setting that turns off an extension on its command line.': [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
qwen:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
copilot:
  usual:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  mid-turn compaction:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  clear:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  sent back:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  limit:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  hooks off:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  own home:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  wrapper:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
  transcript gone:
    works: [reply, receipt, briefing, usage, command, diff, question, edits, interrupt, resume]
