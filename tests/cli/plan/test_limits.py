"""Plans that come near a limit: of a file name's length, and of memory."""

import json
import subprocess
import sys

from support import listings

FA3 = "fa3:e2743ab5b3803bb672b16437ba98a3b1d4576c50"
FEATURES = (
    "appendkv backward cluster hdimdiff64 hdimdiff192 local packgqa pagedkv softcap split varlen"
)
TRIMMED = {"flash_attn": FA3, "archs": 90, "head_dims": [64, 96, 128, 192], "dtypes": "fp16"}
STEM = "cu128torch2.9gite2743ab.sm90.hdim64.hdim96.hdim128.hdim192.fp16.bf16"


def in_full(features):
    return "".join(f".no{feature}" for feature in features)


def test_a_long_name_gets_a_short_form_that_is_read_back(job, fawheel):
    features = FEATURES.split()
    assert job(**TRIMMED, disable=features[:7])["label"] == STEM + in_full(features[:7])
    short = job(**TRIMMED, disable=features)
    assert short["label"] == short["env"]["FLASH_ATTN_LOCAL_VERSION"] == STEM + ".no11abcdelgpstv"

    assets = listings.save([listings.release("v1", [short["wheel"]])], fawheel.cwd / "a.json")
    asked = (
        "--python=3.12",
        "--torch=2.9.1",
        "--cuda=12.8",
        "--platform=linux",
        "--flash-attn=fa3",
    )
    found = fawheel("which", "--assets", assets, *asked, "--label", "*.novarlen", code=0)
    assert in_full(features) in found.stderr
    fawheel("pages", "--assets", assets, "--out", "site", code=0)
    assert in_full(features) in (fawheel.cwd / "site/index.html").read_text()


def peak_bytes(fawheel, matrix):
    script = (
        "import resource, sys; from subprocess import DEVNULL, run\n"
        "run(sys.argv[1:], stdout=DEVNULL, stderr=DEVNULL, check=True)\n"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", script, fawheel.path, "plan", "--matrix=-"]
    # AddressSanitizer would otherwise hold on to what was freed.
    env = {"ASAN_OPTIONS": "quarantine_size_mb=1:malloc_context_size=0"}
    return 1024 * int(subprocess.check_output(command, input=json.dumps(matrix).encode(), env=env))


def test_jobs_share_their_patches_and_variables(fawheel, section):
    cells = 400
    plain = section(torch=[f"2.{20 + number}.0" for number in range(cells)])
    patches = [{"file": "setup.py", "find": f"a{number}", "replace": ""} for number in range(128)]
    full = {**plain, "patches": patches, "env": {f"V{number}": "1" for number in range(128)}}
    each = (peak_bytes(fawheel, full) - peak_bytes(fawheel, plain)) / cells
    assert each < 400e6 / 20_000  # At the limit of cells, the whole stays under 400 MB.
