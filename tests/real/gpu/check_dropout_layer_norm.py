"""dropout-layer-norm: each kernel file against torch, as PyPI's archive lacks its tests."""

import importlib

import pytest
import torch

kernels = importlib.import_module("dropout_layer_norm")  # It needs torch's libraries loaded.

WIDTHS = [256, 512, 768, 1024, 1280, 1536, 2048, 2560, 3072, 4096, 5120, 6144, 7168, 8192]
ROWS, EPSILON = 96, 1e-5
# Of the norm of the reference's result.
ALLOWED = {torch.float32: 1e-4, torch.float16: 2e-3, torch.bfloat16: 2e-2}


def plain(x, gamma, beta, dz):
    absent = (None,) * 4
    z, _, _, mean, rsigma = kernels.dropout_add_ln_fwd(
        x, None, gamma, beta, *absent, 0.0, EPSILON, 1.0, 0, None
    )
    dx, _, dgamma, dbeta, *_ = kernels.dropout_add_ln_bwd(
        dz, None, x, None, None, mean, rsigma, gamma, *absent, 0.0, 1.0, 0, False
    )
    return z, dx, dgamma, dbeta


def parallel(x, gamma, beta, dz):
    z, *_, mean, rsigma = kernels.dropout_add_ln_parallel_residual_fwd(
        x, None, None, gamma, beta, None, None, 0.0, EPSILON, None
    )
    dx, _, _, dgamma, dbeta, *_ = kernels.dropout_add_ln_parallel_residual_bwd(
        dz, None, None, x, None, None, mean, rsigma, gamma, None, 0.0, False, False
    )
    return z, dx, dgamma, dbeta


def reference(x, gamma, beta, dz):
    inputs = [tensor.double().requires_grad_() for tensor in (x, gamma, beta)]
    z = torch.nn.functional.layer_norm(inputs[0], gamma.shape, *inputs[1:], EPSILON)
    return z, *torch.autograd.grad(z, inputs, dz.double())


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("dtype", ALLOWED, ids=str)
@pytest.mark.parametrize("norm", [plain, parallel])
def test_the_norm_and_its_gradients(norm, dtype, width):
    torch.manual_seed(0)
    shapes = (ROWS, width), width, width, (ROWS, width)
    inputs = [torch.randn(shape, dtype=dtype, device="cuda") for shape in shapes]
    for got, wanted in zip(norm(*inputs), reference(*inputs)):
        assert (got - wanted).norm() <= ALLOWED[dtype] * wanted.norm()
