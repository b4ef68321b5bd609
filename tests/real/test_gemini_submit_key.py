"""The module that binds Gemini CLI's submit key, under the real Node."""

import json

import pytest

from csp.sidecar.profiles.adapter import LaunchContext
from csp.sidecar.profiles.gemini.adapter import preload_variables

READ_AS_GEMINI_DOES = """
import * as fs from "node:fs/promises";
const text = await fs.readFile(`${process.env.HOME}/.gemini/keybindings.json`, "utf8");
const { NODE_OPTIONS, CSP_BRIEFING_FILE } = process.env;
console.log(JSON.stringify([eval(text), CSP_BRIEFING_FILE ?? NODE_OPTIONS ?? null]));
"""
OWN = '// [mine]\r\n/* [too] */ [{"command": "-input.submit", "key": "enter"}]'


@pytest.mark.parametrize(("bindings", "options"), [(None, None), (OWN, "--no-warnings")])
def test_the_users_own_bindings_and_options_stand(rig, bindings, options):
    if bindings:
        rig.write("home/.gemini/keybindings.json", bindings)
    own = {"NODE_OPTIONS": options} if options else {}
    variables = preload_variables(LaunchContext([], "", None, rig.root, environment=own))
    variables["CSP_BRIEFING_FILE"] = str(rig.root / "briefing")
    done = rig.run("node", "--input-type=module", "-e", READ_AS_GEMINI_DOES, env=variables)
    read, inherited = json.loads(done.stdout)
    assert read[0] == {"command": "input.submit", "key": "ctrl+alt+shift+f11"}
    assert read[2:] == ([{"command": "-input.submit", "key": "enter"}] if bindings else [])
    assert inherited == options
