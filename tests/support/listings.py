"""Listings of releases as GitHub's API gives them, and a server for the pages made from one."""

import hashlib
import json
from functools import partial
from http.server import SimpleHTTPRequestHandler
from urllib.parse import quote

from support.git_server import LoopbackServer

HOME = "https://forge.example/octo/wheels/releases"


def name(flash="2.8.3", label="cu128torch2.9", python="312", platform="linux_x86_64"):
    return f"flash_attn-{flash}+{label}-cp{python.rstrip('t')}-cp{python}-{platform}.whl"


def url(tag, file):
    return f"{HOME}/download/{quote(tag, safe='')}/{quote(file)}"


def release(tag, files, **members):
    assets = [
        {
            "name": file,
            "size": 250_000_000,
            "state": "uploaded",
            "browser_download_url": url(tag, file),
            "digest": "sha256:" + hashlib.sha256(f"{tag} {file}".encode()).hexdigest(),
        }
        for file in files
    ]
    return {"tag_name": tag, "html_url": f"{HOME}/tag/{quote(tag)}", "assets": assets, **members}


def of_folder(folder, address, digests=True):
    """The listing of a release whose files are those that `serve(folder)` has at `address`."""
    files = [path for path in sorted(folder.iterdir()) if path.is_file()]
    listing = release("v1", [path.name for path in files])
    for asset, path in zip(listing["assets"], files):
        digest = "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest()
        asset.update(size=path.stat().st_size, digest=digest if digests else None)
        asset["browser_download_url"] = f"{address}/{quote(path.name)}"
    return [listing]


def from_names(text, copies=1):
    """From lines of a name, a tab and a tag. Each further copy has other versions and tags."""
    tags = {}
    for copy in range(copies):
        for file, tag in (line.split("\t") for line in text.splitlines()):
            if copy:
                file, tag = file.replace("+", f".dev{copy}+"), f"{tag}.{copy}"
            tags.setdefault(tag, []).append(file)
    return [release(tag, files) for tag, files in tags.items()]


MANYLINUX = "manylinux_2_24_x86_64.manylinux_2_28_x86_64"
TRITON = "flash_attn-2.8.3+rocm72torch2.9triton-py3-none-any.whl"
FA3 = "flash_attn_3-3.0.0+cu128torch2.9git{}-cp39-abi3-linux_x86_64.whl"
EVERY_KIND = [
    release("v0.9", [name(), name("2.7.4.post1"), FA3.format("fffffff"), "notes.txt"]),
    release(
        "v0.10",
        [
            name(),
            name(platform=MANYLINUX),
            name(python="39"),
            name(python="314t"),
            name(label="cu128torch2.10"),
            name(label="cu130torch2.10.sm90.hdim128"),
            name(label="cu130torch2.12.dev20260101"),
            name(label="rocm72torch2.9"),
            name(platform="win_amd64"),
            name(platform="linux_aarch64"),
            TRITON,
            FA3.format("0123abc"),
        ],
    ),
    release("v0.11", [name(python="313")], draft=True),
]


def save(listing, path):
    path.write_text(json.dumps(listing))
    return path


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def serve(folder):
    return LoopbackServer(partial(QuietFiles, directory=folder))
