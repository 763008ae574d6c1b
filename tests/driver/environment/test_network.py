"""What is hidden from the log."""

import os

from driver.environment import network
from driver.system import log


def test_private_addresses_are_hidden_in_every_form(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(log, "_hidden", {})
    (tmp_path / "network.json").write_text(
        '{"PIP_INDEX_URL": "https://u:pw@mirror.example/tok/simple/", "ALL_PROXY": "p.example:80"}'
    )
    network.apply(tmp_path, "https://own.example/whl?token=secret")
    assert log.redact("host='p.example' whl?token=secret https://u:p@ss@x/") == (
        "host='<ALL_PROXY>' whl?<query of torch-index> https://***@x/"
    )
    assert os.environ["UV_DEFAULT_INDEX"] == "https://u:pw@mirror.example/tok/simple/"
    text = "https://mirror.example/tok/simple/torch via p.example:80, https://a:b@other/"
    assert log.redact(text) == "https://<PIP_INDEX_URL>/torch via <ALL_PROXY>, https://***@other/"


def test_secrets_in_the_cells_variables_are_hidden(monkeypatch):
    monkeypatch.setattr(log, "_hidden", {})
    secret = {"https_proxy": "me:hunter2@proxy:3128", "X": "h/x?t=hunter3", "HF_TOKEN": "hunter4"}
    plain = {"TOKENIZERS_PARALLELISM": "sometimes", "GPU_ARCHS": "gfx90a:xnack-", "A_TOKEN": "1"}
    network.hide_secrets({**secret, **plain})
    assert log.redact(" ".join([*secret.values(), "'https://h/x?t=hunter5'"])) == (
        "<secret of https_proxy>@proxy:3128 h/x?<secret of X> <secret of HF_TOKEN> 'https://h/x?***'"
    )
    assert list(map(log.redact, plain.values())) == list(plain.values())
