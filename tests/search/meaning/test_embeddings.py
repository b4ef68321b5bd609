"""The real model, which `bin/test --all` fetches."""

import json

import pytest

from tests.rig import install

pytestmark = pytest.mark.needs_more


def test_meaning_finds_what_shares_no_word_and_nonsense_finds_nothing(sandbox):
    sandbox.env |= install.install_model(install.folder())
    sandbox.write("work/pets.txt", "The puppy barks at the postman.")
    sandbox.write("work/bank.txt", "Interest accrues monthly on each loan.")
    assert "Embedding the code" in sandbox.csp("index").stderr
    sandbox.gateway()

    def paths(query):
        hits = json.loads(sandbox.csp("search", "--json", "--code", query).stdout)
        return [hit["path"] for hit in hits]

    assert (paths("noisy dog"), paths("qzxv")) == (["pets.txt"], [])
    sandbox.write("work/pets.txt", "Mortgage rates are rising.")
    sandbox.write("work/new.txt", "A hound howls all night.")
    assert paths("noisy dog") == ["new.txt"]
    sandbox.configure('[search]\nmodel = ""')
    assert paths("noisy dog") == []
