"""The variables, kernel names and first costs of flash-attention."""

import re

from ...protocol.rules import CostGuess, Rules
from ...system.files import GIB

RULES = Rules(
    switches=re.compile(r"FLASH_ATT(N|ENTION)_\w+|OPT_DIM"),
    setup_variables=re.compile(
        r"FLASH_ATT(N|ENTION)_\w+|MAX_JOBS|NVCC_THREADS|BUILD_TARGET|OPT_DIM|GPU_ARCHS"
        r"|PYTORCH_ROCM_ARCH"
    ),
    # First as CUDA's kernels spell them, then as CK's do.
    kernel_names=(
        re.compile(r"_hdim(\d+)_([a-z]+\d+)"),
        re.compile(r"^fmha_\w+?_d(\d+)_([a-z]+\d+)"),
    ),
    # A usual time and the highest peak, measured with v2.8.3 and nvcc 13.0.
    guesses=(
        CostGuess("split", 345, int(4.0 * GIB)),
        CostGuess("bwd", 230, int(6.6 * GIB)),
        CostGuess("fwd", 150, int(4.6 * GIB)),
        CostGuess("", 60, int(3.4 * GIB)),
    ),
    time_shares={"causal": 0.65},  # A causal kernel has fewer variants than its sibling.
    compared_part="fwd",
)
