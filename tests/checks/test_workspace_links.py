"""A package that a branch adds to a Node workspace can be imported by its name."""

import json

import pytest

from tests.checks.test_isolation import shop

__all__ = ["shop"]

FOLDERS = ["packages/*", "!packages/old"]


@pytest.mark.parametrize("workspaces", [FOLDERS, {"packages": FOLDERS}])
def test_a_new_package_is_linked_with_no_setup(shop, workspaces):
    files = {"package.json": json.dumps({"workspaces": workspaces}), ".gitignore": "node_modules\n"}
    shop.commit_all(files | {"packages/old/package.json": '{"name": "old"}'})
    (shop.root / "node_modules/pad").mkdir(parents=True)

    def add(turn):
        turn.write("packages/new/package.json", '{"name": "@shop/new", "version": "1.0.0"}')
        turn.write(
            "package.json", files["package.json"][:-1] + ', "dependencies": {"@shop/new": "*"}}'
        )
        return turn.write("packages/new/index.js", "the new one")

    shop.script["work"] = add
    goal = shop.create(check="cat node_modules/@shop/new/index.js && ! ls node_modules/old").work()
    assert (goal.status, "\nthe new one" in goal.result) == ("done", True)
    assert [path.name for path in (shop.root / "node_modules").iterdir()] == ["pad"]
