"""Run on a GPU: gsplat.py FOLDER compares the covariances with their definition."""

import importlib
import sys
from typing import Any

torch: Any = importlib.import_module("torch")


def expected(quaternions: Any, scales: Any) -> Any:
    unit = torch.nn.functional.normalize(quaternions, dim=-1)
    w, v = unit[:, None, :1], unit[:, None, 1:]
    axes = torch.diag_embed(scales)
    turn = 2 * torch.linalg.cross(v, axes)
    turned = axes + w * turn + torch.linalg.cross(v, turn)
    return turned.mT @ turned


def main() -> None:
    # The package itself would import its many dependencies.
    package: Any = type(sys)("gsplat")
    package.__path__ = [f"{sys.path[0]}/gsplat"]
    sys.modules["gsplat"] = package
    quaternions, scales = torch.randn(100, 4, device="cuda"), torch.rand(100, 3, device="cuda")
    kernels = importlib.import_module("gsplat.csrc")
    out = kernels.quat_scale_to_covar_preci_fwd(quaternions, scales, True, False, False)[0]
    wanted = expected(quaternions.double(), scales.double())
    torch.testing.assert_close(out.double(), wanted, rtol=1e-3, atol=1e-3)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    torch.manual_seed(0)
    main()
