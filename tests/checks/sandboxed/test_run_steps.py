"""In a goal, a mode's own `run` step has the check's environment and sandbox."""

from csp.modes.catalog import Catalog
from csp.security import vault
from tests.checks.test_isolation import editable
from tests.support.python_project import FILES, MODULE, RIGHT, activated

STEPS = """
  - run: touch early
  - check: whole
  - run: cat > built
    stdin: "$(words) "
  - id: last
    run: [sh, -c, 'cat built "$0"; echo "$WORD"; shop_total; echo x > ROOT/new', VAULT]
    env: {WORD: given}
result: "{{ last }}"
"""


def test_a_run_step_runs_the_branch_and_reaches_neither_the_vault_nor_the_checkout(shop):
    vault.put("KEY", "the-secret")
    shop.commit_all(FILES)
    (shop.root / ".env").write_text("A=1\n")
    shop.script["work"] = lambda turn: turn.write(MODULE, RIGHT)
    steps = STEPS.replace("ROOT", str(shop.root)).replace("VAULT", str(vault.path()))
    steps = steps.replace("shop_total", 'python -c "import shop; print(shop.TOTAL * 21)"')
    source = Catalog().open("autopilot").source.text.replace("steps:\n", "steps:\n  - run: ls\n", 1)
    variables = activated(editable(shop, shop.root / ".venv"))
    goal = shop.create(check="true", mode="mine", source=source + steps, variables=variables).work()
    assert (goal.status, "$(words) cat: " in goal.result) == ("done", True)
    assert "No such file or directory\ngiven\n42" in goal.result
    assert not [*shop.root.glob("new"), *shop.worktrees.rglob(".env")]
    assert "not on any branch" not in goal.result
