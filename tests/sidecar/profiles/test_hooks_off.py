"""Which setting of a CLI `csp doctor` names as the reason why CSP's hooks do not run."""

import pytest

from csp.sidecar import profiles
from csp.sidecar.profiles import adapter

CODEX, GEMINI = ".codex/config.toml", ".gemini/settings.json"
SET_UP = {"home/.gemini/extensions/csp/mcp.sh": ""}
OFF, ON = '{"hooksConfig": {"enabled": false}}', '{"hooksConfig": {"enabled": true}}'


@pytest.mark.parametrize(
    ("name", "files", "setting"),
    [
        ("codex", {f"home/{CODEX}": "features.hooks = false"}, "features.hooks"),
        ("codex", {CODEX: "[features]\ncodex_hooks = false"}, "features.codex_hooks"),
        ("codex", {f"home/{CODEX}": "features.hooks = false", CODEX: "features.hooks = true"}, ""),
        ("codex", {CODEX: "features.hooks = "}, ""),
        ("gemini", SET_UP | {f"home/{GEMINI}": f"// mine\n{OFF}"}, "hooksConfig.enabled"),
        (
            "gemini",
            SET_UP | {GEMINI: '{"hooksConfig": {"disabled": ["csp"]}}'},
            "hooksConfig.disabled",
        ),
        ("gemini", SET_UP | {f"home/{GEMINI}": OFF, GEMINI: ON}, ""),
        ("gemini", SET_UP | {GEMINI: f"// {OFF}\n{{}}"}, ""),
        ("gemini", {GEMINI: OFF}, ""),
    ],
)
def test_the_setting_that_decides_is_named(tmp_path, monkeypatch, name, files, setting):
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    monkeypatch.chdir(tmp_path)
    kind = adapter.adapter_class(profiles.load(name))
    named = kind.setting_against_hooks({"HOME": str(tmp_path / "home")})
    assert named == (setting and f"{setting} in {tmp_path / list(files)[-1]}")
