"""Format 1 of a store must open in every release. Add cases here, and change none."""

import hashlib

from support.wheels import contents, make_cell, make_wheel

LISTING = """\
{"format":1,"files":1,"serial":7,"retired":["files/0a-3/old.whl"],"settings":{"title":"Ours"}}
{"path":"files/1b/NAME","size":SIZE,"sha256":"DIGEST","serial":7,"uploaded":"2026-12-31T00:00:00Z",\
"sidecars":[".metadata"],"metadata_sha256":"DIGEST","requires_python":">=3.9"}
"""


def test_its_wheels_and_settings_are_kept_and_its_retired_files_go(fawheel, folder, tmp_path):
    wheel, cell = make_wheel(tmp_path), make_cell(tmp_path, "1.0+cu130torch2.11")
    data = wheel.read_bytes()
    text = LISTING.replace("NAME", wheel.name).replace("SIZE", str(len(data)))
    folder.write(
        "fawheel-store.jsonl", text.replace("DIGEST", hashlib.sha256(data).hexdigest()).encode()
    )
    folder.write(f"files/1b/{wheel.name}", data)
    folder.write("files/0a-3/old.whl", b"old")
    fawheel("upload", *folder.options, *cell, code=0)
    assert folder.wheels() == contents(wheel, *cell) and not folder.leftovers()
    assert folder.links()[wheel.name]["data-upload-time"] == "2026-12-31T00:00:00Z"
    assert b"<h1>Ours</h1>" in folder.read("index.html")
