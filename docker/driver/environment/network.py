"""The user's proxies, package index, CA file and logins: used by the job, and never shown."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from ..system import log

_INDEX_VARIABLES = ("UV_DEFAULT_INDEX", "UV_INDEX_URL", "PIP_INDEX_URL")
_PRIVATE_VARIABLES = (
    *_INDEX_VARIABLES,
    *("PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_PYTHON_INSTALL_MIRROR"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"),
)
_SECRET_NAME = re.compile(
    r"(?i)(token|secret|password|passwd|credentials?|_auth|(api|access|secret)_?key)($|_)"
)
_LOGIN_OR_QUERY = re.compile(r"[\w.%+~-]+:[^\s/]+(?=@)|(?<=\?)[\w.-]+=\S+")
_SHORTEST_SECRET = 6  # Anything shorter may mean anything in a log.


def apply(bundle: Path, torch_index: str | None) -> None:
    """Takes over what fawheel put in a container's bundle, and makes pip and uv agree."""
    settings = bundle / "network.json"
    if settings.exists():
        os.environ.update(json.loads(settings.read_text(encoding="utf-8")))
        settings.unlink()
    if (bundle / "ca.pem").exists():
        for name in ("SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            os.environ[name] = str(bundle / "ca.pem")

    for name in _PRIVATE_VARIABLES:
        for url in os.environ.get(name, "").split():
            _hide(url, name)
    # The cell's own index is no secret, but a token in it is.
    if query := (torch_index or "").partition("?")[2]:
        log.hide(query, "query of torch-index")
    index = next(filter(None, map(os.environ.get, _INDEX_VARIABLES)), None)
    if index:
        os.environ.pop("UV_INDEX_URL", None)
        os.environ.update(UV_DEFAULT_INDEX=index, PIP_INDEX_URL=index)
    if extra := os.environ.get("PIP_EXTRA_INDEX_URL"):
        os.environ.setdefault("UV_EXTRA_INDEX_URL", extra)


def hide_secrets(variables: Mapping[str, str]) -> None:
    """Those in the cell's own variables, which setup.py or a failing program may print."""
    for name, value in variables.items():
        for secret in [value] if _SECRET_NAME.search(name) else _LOGIN_OR_QUERY.findall(value):
            if len(secret) >= _SHORTEST_SECRET:
                log.hide(secret, f"secret of {name}")


def _hide(url: str, name: str) -> None:
    log.hide(url.rstrip("/"), name)
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
    except ValueError:
        return
    # Programs print a URL without its login, or only its host and port.
    host = parts.netloc.rpartition("@")[2]
    for form in (host + parts.path.rstrip("/"), host, parts.hostname or ""):
        if any(mark in form for mark in ".:/"):  # A bare word may mean anything in a log.
            log.hide(form, name)
