"""Fixtures for the tests that run a goal on a real repository."""

import os

import pytest

from tests.support.shop import Shop


@pytest.fixture(autouse=True)
def no_settings_for_git(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)
