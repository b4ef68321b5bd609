"""A copy of the project's own package in `node_modules` holds the branch's code for the check."""

import json
import os

import pytest

from csp.protocol.errors import Refused
from tests.checks.test_isolation import shop

__all__ = ["shop"]

LIB = json.dumps({"name": "lib", "version": "1"})


def project(shop, spec="file:./lib", **more):
    manifest = json.dumps({"dependencies": {"lib": spec}})
    files = {"package.json": manifest, "lib/package.json": LIB, "lib/index.js": "old "}
    shop.commit_all({".gitignore": "node_modules\ndist\n", "lib/gone.js": "gone "} | files | more)


def install(shop, place, **more):
    files = {"package.json": LIB, "index.js": "old ", "gone.js": "gone "} | more
    for name, text in files.items():
        (path := shop.root / "node_modules" / place / name).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(text)


def change_the_library(turn):
    (turn.folder / "lib/gone.js").unlink(missing_ok=True)
    turn.write("lib/more.js", "more")
    return turn.write("lib/index.js", "new ")


@pytest.mark.parametrize(
    ("spec", "place"),
    [
        ("file:./lib", "lib"),
        ("./lib", "lib"),
        ("file:lib", ".pnpm/lib@file+lib/node_modules/lib"),
        ("workspace:*", ".pnpm/file+lib/node_modules/lib"),
    ],
)
def test_the_copy_gets_the_branchs_files(shop, spec, place):
    project(shop, spec)
    install(shop, place, **{"node_modules/pad/index.js": "pad "})
    if place != "lib":
        os.symlink(place, shop.root / "node_modules/lib")
    shop.script["work"] = change_the_library
    goal = shop.create(check="cd node_modules/lib; cat node_modules/pad/* *.js").work()
    assert "\npad new more\n" in goal.result
    assert (shop.root / "node_modules/lib/index.js").read_text() == "old "


def test_a_copy_that_the_setup_leaves_stale_gets_the_branchs_files(shop):
    project(shop)
    install(shop, "lib")
    shop.script["work"] = change_the_library
    setup = f"test -d node_modules || cp -r {shop.root}/node_modules ."
    assert (
        "\nnew more\n" in shop.create(check="cat node_modules/lib/*.js", setup=setup).work().result
    )


def test_a_published_release_that_a_library_needs_stays(shop):
    project(shop)
    install(shop, "other/node_modules/lib", **{"package.json": '{"name": "lib", "version": "0"}'})
    install(shop, ".pnpm/lib@0/node_modules/lib")
    shop.script["work"] = change_the_library
    check = "cd node_modules; cat other/*/lib/index.js .pnpm/*/*/lib/index.js"
    assert "\nold old\n" in shop.create(check=check).work().result


def test_a_copy_with_built_code_is_refused(shop):
    project(shop, **{"yarn.lock": ""})
    install(shop, "lib", **{"dist/index.js": "built"})
    with pytest.raises(
        Refused, match=r"node_modules/lib was built from lib.*--setup.*yarn install"
    ):
        shop.create()


def test_an_archive_that_the_branch_changes_fails_the_check(shop):
    project(shop, "file:lib.tgz", **{"lib.tgz": "old"})
    install(shop, "lib")
    shop.script["work"] = lambda turn: turn.write("lib.tgz", "new")
    goal = shop.create(check="true").work()
    assert goal.status == "paused"
    assert "was unpacked from an older lib.tgz. Give a --setup" in goal.result
