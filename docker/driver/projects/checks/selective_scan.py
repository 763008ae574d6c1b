"""Run on a GPU: selective_scan.py FOLDER compares the scan with a plain loop."""

import importlib
import sys
from typing import Any

torch: Any = importlib.import_module("torch")


def expected(u: Any, delta: Any, a: Any, b: Any, c: Any) -> Any:
    state, steps = 0, []
    for t in range(u.shape[2]):
        step = delta[:, :, t, None]
        state = (step * a).exp() * state + step * b * u[:, :, t, None]
        steps.append((state * c).sum(-1))
    return torch.stack(steps, -1)


def main() -> None:
    u, delta = torch.rand(2, 2, 4, 128, device="cuda")
    a, b, c = -torch.rand(3, 4, 8, device="cuda")
    scan = importlib.import_module("selective_scan_cuda")
    out = scan.fwd(u, delta, a, b, c, None, None, None, False)[0]
    wanted = expected(*(tensor.double() for tensor in (u, delta, a, b, c)))
    torch.testing.assert_close(out.double(), wanted, rtol=2e-3, atol=2e-3)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    torch.manual_seed(0)
    main()
