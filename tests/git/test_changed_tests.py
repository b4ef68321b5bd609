"""Which existing tests a change has altered."""

import pytest

from csp.git import changed_tests

PYTHON = """\
import shop

LIMIT = 1


@pytest.mark.parametrize(
    "n", [1, 2]
)
def test_a(n):
    assert n


class TestMore:
    async def test_b(self):
        assert 2
"""
SCRIPT = "describe('cart', () => {\n  it('adds', () => {\n    expect(1).toBe(1)\n  })\n})\n"
RUST = "fn add() {}\n\n#[test]\nfn adds() {\n    assert!(true);\n}\n"
GO = "func TestAdd(t *testing.T) {\n\tt.Fail()\n}\n"


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "expected"),
    [
        ("tests/test_a.py", PYTHON, "assert 2", "pass", "changed test_b"),
        ("tests/test_a.py", PYTHON, "[1, 2]", "[1]", "changed test_a"),
        ("tests/test_a.py", PYTHON, "    async", "    @skip\n    async", "changed test_b"),
        (
            "tests/test_a.py",
            PYTHON,
            "LIMIT = 1",
            "pytestmark = skip",
            "changed outside its test functions",
        ),
        ("tests/test_a.py", PYTHON, "import shop", "import shop, x\ndef test_c():\n    1", None),
        ("tests/test_a.py", PYTHON, PYTHON, None, "the file is deleted, with test_a, test_b"),
        ("cart.spec.ts", SCRIPT, "it(", "it.skip(", "changed adds"),
        ("src/lib.rs", RUST, "#[test]", "#[test]\n#[ignore]", "changed adds"),
        ("src/lib.rs", RUST, "fn add() {}", "fn add() { 1; }", None),
        (
            "add_test.go",
            GO,
            "TestAdd",
            "skipAdd",
            "deleted TestAdd; changed outside its test functions",
        ),
        ("conftest.py", "a = 1\n", "a = 1", "collect_ignore = ['t']", "changed"),
        ("tests/expected.json", "[1]\n", "1", "2", "changed"),
        ("tests/test_a.py", PYTHON, "import shop", "import fake", "its imports are changed"),
        ("pyproject.toml", "a = 1\n", "a = 1", "addopts = '-k a'", "may change which tests run"),
        ("pyproject.toml", "a = 1\n", "a = 1", "a = 2", None),
        ("package.json", '"test": "jest"\n', "jest", "true", "may change which tests run"),
        ("src/contest.py", "a = 1\n", "1", "2", None),
    ],
)
def test_a_change_is_listed_only_if_it_touches_an_existing_test(
    shop, path, before, old, new, expected
):
    shop.commit(path, before)
    shop.commit(path, None if new is None else before.replace(old, new))
    assert changed_tests.between(shop.git, "HEAD^", "HEAD") == (
        [f"{path}: {expected}"] if expected else []
    )


def test_a_test_file_that_is_renamed_out_of_the_suite_is_listed(shop):
    shop.commit("tests/test_a.py", PYTHON)
    shop.commit_all({"tests/test_a.py": None, "tests/old_a.py": PYTHON})
    assert changed_tests.between(shop.git, "HEAD^", "HEAD") == [
        "tests/test_a.py: renamed to tests/old_a.py"
    ]


def test_a_new_file_that_switches_tests_off_is_listed(shop):
    shop.commit_all({"conftest.py": "collect_ignore = ['t']\n", "a/conftest.py": "import a\n"})
    assert changed_tests.between(shop.git, "HEAD^", "HEAD") == [
        "conftest.py: may change which tests run"
    ]
