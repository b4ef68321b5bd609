from tools.docs import pages

PAGE = """\
<!-- given: csp up -->
```console
$ csp send \\
    hi
#1 at 10:02
b is idle
a is idle
$ csp down
```
<!-- not run: it needs an account -->
```sh
csp telegram
```
"""


def refreshed(output):
    place = next(step.output for step in pages.steps_of(PAGE) if step.output)
    return place.written_into(PAGE, output)


def test_a_page_is_read_in_order():
    assert [(step.kind, step.text) for step in pages.steps_of(PAGE)] == [
        ("run", "csp up"),
        ("run", "csp send \\\n    hi"),
        ("run", "csp down"),
        ("not run", "csp telegram"),
    ]


def test_other_numbers_and_another_order_leave_the_page_as_it_is():
    assert refreshed("#12 at 9:41\na is idle\nb is idle\n") == PAGE


def test_other_words_replace_the_output():
    assert "    hi\na is busy\n$ csp down\n" in refreshed("a is busy\n")
