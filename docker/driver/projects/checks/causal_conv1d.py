"""Run on a GPU: causal_conv1d.py FOLDER compares the convolution with torch's."""

import importlib
import sys
from typing import Any

torch: Any = importlib.import_module("torch")


def expected(x: Any, weight: Any, bias: Any) -> Any:
    functional = torch.nn.functional
    padded = functional.pad(x, (weight.shape[1] - 1, 0))
    return functional.silu(functional.conv1d(padded, weight[:, None], bias, groups=len(weight)))


def main() -> None:
    x, weight, bias = (torch.randn(shape, device="cuda") for shape in ((2, 64, 151), (64, 4), 64))
    out = importlib.import_module("causal_conv1d").causal_conv1d_fn(
        x, weight, bias, activation="silu"
    )
    wanted = expected(x.double(), weight.double(), bias.double())
    torch.testing.assert_close(out.double(), wanted, rtol=1e-3, atol=1e-3)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    torch.manual_seed(0)
    main()
