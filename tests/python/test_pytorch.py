"""These tests need PyTorch, and are skipped without it."""

import importlib.util

import pytest

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="PyTorch is not installed")


def test_a_recorded_program_replays(app, record_and_replay):
    streams = record_and_replay(app("pytorch_app.py"))
    assert [(stream["ok"], len(stream["plan"])) for stream in streams] == [(3, 3), (3, 1)]
