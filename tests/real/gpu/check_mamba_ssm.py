"""mamba-ssm: the scan against its reference implementation, as PyPI's archive has no such test."""

import importlib
import importlib.util
import sys
import types

import pytest
import torch

# The package itself would import its many dependencies.
package = types.ModuleType("mamba_ssm")
package.__path__ = importlib.util.find_spec("mamba_ssm").submodule_search_locations
sys.modules["mamba_ssm"] = package
interface = importlib.import_module("mamba_ssm.ops.selective_scan_interface")

BATCH, WIDTH, STATES = 2, 4, 8
# Of the norm of the reference's result.
ALLOWED = {torch.float32: 1e-3, torch.float16: 1e-2, torch.bfloat16: 5e-2}


@pytest.mark.parametrize("length", [128, 300, 2100])
@pytest.mark.parametrize("weights", [torch.float32, torch.complex64], ids=str)
@pytest.mark.parametrize("dtype", ALLOWED, ids=str)
def test_the_scan_and_its_gradients(dtype, weights, length):
    torch.manual_seed(0)
    u, z = torch.randn(2, BATCH, WIDTH, length, dtype=dtype)
    delta = torch.rand(BATCH, WIDTH, length, dtype=dtype) / 2
    a = -torch.rand(WIDTH, STATES, dtype=weights) / 2
    b, c = torch.randn(2, BATCH, STATES, length * (1 + weights.is_complex), dtype=dtype)
    skip, bias = torch.rand(2, WIDTH)
    gradient = torch.randn_like(u).cuda()

    def results(scan):
        inputs = [tensor.cuda().requires_grad_() for tensor in (u, delta, a, b, c, skip, z, bias)]
        out = scan(*inputs, delta_softplus=True)
        return [t.cdouble() for t in (out, *torch.autograd.grad(out, inputs, gradient))]

    pairs = zip(results(interface.selective_scan_fn), results(interface.selective_scan_ref))
    for got, wanted in pairs:
        assert (got - wanted).norm() <= ALLOWED[dtype] * wanted.norm()
