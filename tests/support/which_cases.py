"""One table of questions and answers, which both `which` and the search page must give."""

from typing import NamedTuple

from support.listings import TRITON, name, release

ALPHA = "2.8.0a0+5228986c39.nv25.5"
USUAL = {"python": "3.12", "torch": "2.9.1", "cuda": "12.8", "platform": "linux_x86_64"}


class Case(NamedTuple):
    asked: dict  # Over USUAL; None takes a key out.
    wheels: list
    answer: int | None  # An index into `wheels`.
    remark: str = ""

    def question(self):
        return {key: value for key, value in {**USUAL, **self.asked}.items() if value}

    def listing(self):
        return [release("v1", self.wheels)]


def labelled(*labels, **rest):
    return [name(label=label, **rest) for label in labels]


BY_ABI = labelled("cu12torch2.8cxx11abiFALSE", "cu12torch2.8cxx11abiTRUE")
OLD_BY_ABI = labelled("cu12torch2.6cxx11abiFALSE", "cu12torch2.6cxx11abiTRUE")
OLD_TORCH = {"torch": "2.5.1+cu124", "cuda": None}
FOR_ROCM = [name(label="rocm72torch2.9"), TRITON]
ROCM = {"cuda": None, "rocm": "7.2"}
FOR_ALPHA = labelled("cu129torch2.8", "cu129torch2.8a0local5228986c39nv255")


def beside_an_older(label, **rest):
    """A wheel that is not read as complete would lose to the older version."""
    return [name("2.6.3", "cu128torch2.9", **rest), name(label=label, **rest)]


CASES = {
    "alpha": Case({"torch": ALPHA, "cuda": "12.9"}, FOR_ALPHA[:1], None),
    "alpha-own": Case({"torch": ALPHA.replace("25.5", "25.05"), "cuda": "12.9"}, FOR_ALPHA, 1),
    "alpha-bare": Case({"torch": "2.8.0a0", "cuda": "12.9"}, FOR_ALPHA, None),
    "release-not-alpha": Case({"torch": "2.8.0", "cuda": "12.9"}, FOR_ALPHA[1:], None),
    "candidate": Case(
        {"torch": "2.9.0rc1+cu128"}, labelled("cu128torch2.9", "cu128torch2.9rc1"), 1
    ),
    "own-build": Case({"torch": "2.9.0+computecanada"}, [name()], 0, "symbols may differ"),
    "abi-of-release": Case({"torch": "2.8.0+cu128", "cuda": None}, BY_ABI, 1),
    "abi-stated": Case({"torch": "2.8.0", "cxx11-abi": "0"}, BY_ABI, 0),
    "abi-by-cuda-old": Case({"torch": "2.6.0", "cuda": "12.4"}, OLD_BY_ABI, 0),
    "abi-by-cuda-new": Case({"torch": "2.6.0", "cuda": "12.6"}, OLD_BY_ABI, 1),
    "abi-other": Case({**OLD_TORCH, "cxx11-abi": "1"}, labelled("cu124torch2.5"), None),
    "abi-same": Case({**OLD_TORCH, "cxx11-abi": "0"}, labelled("cu124torch2.5"), 0),
    "gpu-old": Case({"gpu": "7.5"}, [name()], None, "75"),
    "gpu-new": Case({"gpu": "sm_120", "cuda": "12.6"}, labelled("cu126torch2.9"), None, "120"),
    "gpu-later": Case({"gpu": "8.6"}, [name()], 0),
    "gpu-jetson": Case({"gpu": "8.7"}, [name()], None, "87"),
    "gpu-label": Case({"gpu": "9.0"}, labelled("cu128torch2.9.sm80", "cu128torch2.9.sm90"), 1),
    "gpu-unsure": Case({"gpu": "12.0", "torch": "2.8.0"}, BY_ABI, 1, "whether it has code"),
    "gpu-triton": Case({**ROCM, "gpu": "gfx1100"}, FOR_ROCM, 1),
    "gpu-ck": Case({**ROCM, "gpu": "gfx942:xnack-"}, FOR_ROCM, 0),
    "newer": Case(
        {"torch": "2.10.0"}, [name("2.6.3", "cu128torch2.10"), name()], 0, "2.8.3 is newer"
    ),
    "upstream": Case({}, beside_an_older("cu12torch2.9cxx11abiTRUE"), 1),
    "windows": Case(
        {"platform": "windows_x86_64"},
        beside_an_older("cu128torch2.9.0cxx11abiFALSE", platform="win_amd64"),
        1,
    ),
    "dotted": Case({}, beside_an_older("cu.12.8.torch.2.9"), 1),
    "dated": Case({"torch": "2.10.0"}, labelled("20260105.cu128torch2100cxx11abitrue.1a2b3c"), 0),
    "spellings": Case(
        {"python": "3.12.7", "cuda": "12.8.1", "platform": "linux/amd64"}, [name()], 0
    ),
    "second-package": Case(
        {"flash-attn": "fa3"},
        [name(), "flash_attn_3-3.0.0+cu128torch2.9git0123abc-cp39-abi3-linux_x86_64.whl"],
        1,
    ),
    "cpu": Case({"torch": "2.9.1+cpu", "cuda": None}, [name()], None),
}
