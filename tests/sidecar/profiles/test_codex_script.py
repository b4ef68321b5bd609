"""Which calls can be read out of a script of Codex's code mode."""

import pytest

from csp.sidecar.profiles.codex.script import calls_in


@pytest.mark.parametrize(
    ("script", "argument"),
    [
        (r'await tools.run("a\n\"b\" \u00e9\x41\u{1F389}\ud83c\udf89\\n")', 'a\n"b" éA🎉🎉\\n'),
        ("text(await tools.run('a' +\n 'b',))", "ab"),
        ("const patch = `a\n\\${b}\\``;\nawait tools.run(patch);", "a\n${b}`"),
        ("const patch = String.raw`a\\n`\nawait tools.run(patch)", "a\\n"),
        ('const cmd = "ls"; const r = await tools.run({cmd}); text(r.output)', {"cmd": "ls"}),
        (
            '// tools.other("x")\ntools.run({"a b": [1, 2.5, null], /* why */ c: {d: true},})',
            {"a b": [1, 2.5, None], "c": {"d": True}},
        ),
        ("tools.run()", {}),
    ],
)
def test_an_argument_that_is_written_out_is_read(script, argument):
    assert calls_in(script) == [("run", argument)]


def test_calls_keep_their_order():
    script = 'await Promise.all([tools.b("1"), tools.a("2")])'
    assert calls_in(script) == [("b", "1"), ("a", "2")]


@pytest.mark.parametrize(
    "rest",
    [
        "tools.run(`a${b}`)",
        'tools.run("a".repeat(2))',
        'tools.run("a" + 1)',
        'const a = "x".trim(); tools.run(a)',
        'let a = "x"; a += "y"; tools.run(a)',
        'const a = "x"; names.map(a => tools.run(a))',
        'const a = "x"; { const a = "y"; } tools.run(a)',
        'const a = {cmd: "x"}; a.cmd = "y"; tools.run(a)',
        'tools.run({cmd: "x", ...more})',
        'tools["run"]("x")',
        "const {run} = tools",
        'globalThis["too" + "ls"].run("x")',
        'text(`${await tools.run("x")}`)',
        'tools.run("x',
        "tools.run(" + "[" * 100_000,
        r'tools.run("\u{FFFFFFFFFFF}")',
    ],
    ids=lambda rest: rest[:50],
)
def test_one_call_that_cannot_be_read_leaves_all_unknown(rest):
    """Else a harmless call that never runs could be shown for the one that does."""
    assert calls_in('tools.run("harmless");\n' + rest) == []
