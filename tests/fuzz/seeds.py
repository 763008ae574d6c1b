"""Usage: seeds.py TARGET FOLDER

Writes valid inputs, from which a fuzzer starts.
"""

import hashlib
import io
import json
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from support.binaries import amd_object, fatbin, offload_bundle, windows_library
from support.dry_runs import CLANG, NVCC

EXAMPLES = Path(__file__).resolve().parents[2] / "matrix/examples"


def matrix():
    cell = '"flash-attn-version": "2.8.3", "python-version": [3.12], "torch-version": "2.9.1"'
    loose = f'// a comment\r\n{{"linux": {{{cell}, "cuda-version": 12.8,}},}}'
    selecting = loose.replace('"2.9.1"', '[">=2.8, <3", "latest"]').replace('"2.8.3"', '"git:a"')
    return [
        selecting.encode(),
        loose.encode("utf-16"),
        loose.encode(),
        *map(Path.read_bytes, EXAMPLES.iterdir()),
    ]


def model():
    text = {"n_embd": 768, "n_head": 12, "sliding_window": 8, "use_sliding_window": False}
    config = {"text_config": text, "vision_config": {"head_dim": 72}, "dtype": "bfloat16"}
    return [json.dumps(one).encode() for one in (config, {**text, "limit": [float("inf")]})]


def survey():
    toml = '[build-system]\nrequires = ["torch", "numpy"]\n[project]\nname = "a"\n'
    setup = 'setup(name="a", version="1", ext_modules=CUDAExtension(os.getenv("A_FORCE_BUILD")))\n'
    return [f"{toml}{setup}Version: 1\n\tpath = a/b\n".encode()]


def metadata():
    parts = [
        "Metadata-Version: 2.1\nName: a\nVersion: 1\n\nText",
        "Wheel-Version: 1.0\r\nTag: py3-none-any\r\nTag: py2-none-any\r\n",
        f'a.py,sha256={"A" * 43},0\n"a-1.dist-info/RECORD",,\n',
    ]
    names = ["a-1-py2.py3-none-any.whl", "flash_attn-1!2.0rc1+cu12torch2.9.sm90-1-cp3-abi3-x.whl"]
    names += ["a-1+20260105.cu.12.8.torch2100cxx11abitrue.1a2b3c-py3-none-any.whl"]
    return ["\f".join([name, *parts]).encode() for name in names]


def gpu_code():
    compressed = b"CCOB" + struct.pack("<HHIIQ", 2, 1, 40, 64, 0) + b"\x28\xb5\x2f\xfd" + bytes(12)
    return [fatbin("80", "90a", "ptx90") * 2, offload_bundle("gfx942", "gfx90a"), compressed]


def elf():
    gpu = ",".join(map(str, fatbin("80")))
    source = (
        f'__attribute__((section(".nv_fatbin"), used)) char gpu[] = {{{gpu}}};'
        "int puts(const char *); void PyInit_a(void) { puts(gpu); }"
    )
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-shared", "-fPIC", "-s", "-w", "-Wl,-rpath,/a,-z,noseparate-code,-z,norelro"]
        subprocess.run(
            ["gcc", *flags, "-xc", "-", "-o", f"{folder}/a"], input=source.encode(), check=True
        )
        return [Path(folder, "a").read_bytes()]


def frames():
    pieces = [(1, b"one\ntw"), (2, b"err\r\n\xff"), (1, b"o\n"), (1, b"")]
    log = b"".join(struct.pack(">B3xI", stream, len(data)) + data for stream, data in pieces)
    return [log, log + struct.pack(">B3xI", 3, 4) + b"lost"]


def packs():
    """Not yet gzipped; see packs.py."""
    header = {"format": 1, "group": "0" * 32, "entries": 1, "ingredients": {"flags": "-O3"}}
    digest = hashlib.sha256(b"object").hexdigest()
    members = {
        "pack.json": json.dumps(header).encode(),
        f"{'1' * 44}.{'2' * 32}.{digest}.o": b"object",
    }
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return [stream.getvalue()[:3072]]


def checksums():
    digest = "0a" * 32
    return [f"# a\r\n\n{digest} *a.whl\n{digest}  ./b.whl\f{digest}  c.whl\n{digest}  d\n".encode()]


def manifest():
    empty = hashlib.sha256().hexdigest()
    texts = ["1\r\nwhl/a/index.html\r\nwhl/../a", f"2\n{empty}  notes/a.md\n{empty}  /a\n"]
    return [f"fawheel pages, format {text}".encode() for text in texts]


def compiler_output():
    """For compiler_output.py."""
    marked = b'# 0 "/s/a.cu"\n# 1 "/s/a \\"b\\303.h" 1 3\nint a;\n# 2 "/s/a.cu" 2\nint b;\n'
    ptx = b".target sm_80\n.global .b8 _ZN6thrust23THRUST_300001_SM_800_NS3seqE[1];\n"
    return [
        NVCC.encode(),
        CLANG.encode(),
        marked,
        ptx,
        amd_object({b"k": b"code", b"k.kd": bytes(64)}),
    ]


def listing():
    head = {
        "format": 1,
        "files": 1,
        "serial": 2,
        "retired": ["files/0a-1/b"],
        "settings": {"a": "b"},
    }
    file = {"path": "files/0a/a+b.whl", "size": 1, "sha256": "0a" * 32, "serial": 2}
    file |= {"uploaded": "2026-01-01T00:00:00Z", "sidecars": [".json"], "requires_python": ">=3.9"}
    return [f"{json.dumps(head)}\r\n{json.dumps(file)}\n".encode()]


def s3():
    key = "<Contents><Key>a/b&amp;c</Key><ETag>&quot;0a&#34;</ETag><Size>1</Size></Contents>"
    more = "<IsTruncated>true</IsTruncated><NextContinuationToken>a+b</NextContinuationToken>"
    return [f"<ListBucketResult>{more}{key * 2}</ListBucketResult>".encode()]


def index():
    names = ["2.9.1%2Bcu128-cp313-cp313t-win_amd64", "2.9.0+rocm6.2.4-cp39-cp39-linux_x86_64"]
    names += ["2.10.0-cp312-cp312-manylinux_2_28_aarch64"]
    return ["".join(f'<a href="/cu130/torch-{name}.whl#a" data-yanked>' for name in names).encode()]


SEEDS = {
    "listing": listing,
    "s3": s3,
    "index": index,
    "matrix": matrix,
    "model": model,
    "survey": survey,
    "metadata": metadata,
    "fatbin": gpu_code,
    "pe": lambda: [windows_library(fatbin("80"))],
    "elf": elf,
    "frames": frames,
    "checksums": checksums,
    "redact": lambda: [b"a:b@c:1 'https://a:b/c@d/?e=f' -DTOKEN=g Authorization: Basic h"],
    "manifest": manifest,
    "challenge": lambda: [b'Bearer service="a,b", scope=x,realm="https://a/t"', b"Basic realm=x"],
    "packs": packs,
    "compiler_output": compiler_output,
}

if __name__ == "__main__":
    for number, seed in enumerate(SEEDS[sys.argv[1]]()):
        Path(sys.argv[2], f"seed-{number}").write_bytes(seed)
