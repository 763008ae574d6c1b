"""Run on a GPU: layer_norm.py FOLDER compares the norm with torch's."""

import importlib
import sys
from typing import Any

torch: Any = importlib.import_module("torch")


def main() -> None:
    x, gamma, beta = (torch.randn(shape, device="cuda") for shape in ((32, 256), 256, 256))
    forward = importlib.import_module("dropout_layer_norm").dropout_add_ln_fwd
    out = forward(x, None, gamma, beta, None, None, None, None, 0.0, 1e-5, 1.0, 0, None)[0]
    wanted = torch.nn.functional.layer_norm(x, (256,), gamma, beta, 1e-5)
    torch.testing.assert_close(out, wanted, rtol=1e-3, atol=1e-3)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    torch.manual_seed(0)
    main()
