"""gsplat: its own tests of the kernels against torch, on a random scene.

PyPI's archive lacks the scene that they load. Their test of the rasterizer needs another compiled
extension, nerfacc, so a comparison with plain alpha blending takes its place.
"""

import gsplat
import pytest
import sampling
import test_basic as upstream
import torch

POINTS, CAMERAS, WIDTH, HEIGHT = 2000, 3, 320, 240


@pytest.fixture(name="test_data")
def scene():
    torch.manual_seed(0)
    views = torch.eye(4).repeat(CAMERAS, 1, 1)
    views[:, :3, 3] = torch.rand(CAMERAS, 3) + torch.tensor([0, 0, 4])
    lens = torch.tensor([[300, 0, WIDTH / 2], [0, 300, HEIGHT / 2], [0, 0, 1]])
    tensors = {
        "means": torch.rand(POINTS, 3) * 2 - 1,
        "quats": torch.nn.functional.normalize(torch.randn(POINTS, 4), dim=-1),
        "scales": torch.rand(POINTS, 3) * 0.02 + 0.005,
        "opacities": torch.rand(POINTS),
        "viewmats": views,
        "Ks": lens.repeat(CAMERAS, 1, 1),
    }
    return {"width": WIDTH, "height": HEIGHT} | {name: t.cuda() for name, t in tensors.items()}


test_upstream = sampling.sample_of(upstream, without=["test_rasterize_to_pixels"])


def blended(projected, colors):
    """The first camera's image, from every point at every pixel."""
    order = projected["depths"][0].argsort()
    order = order[projected["radii"][0][order].gt(0).all(-1)]
    centres, conics, opacities = (
        projected[k][0][order] for k in ("means2d", "conics", "opacities")
    )
    pixels = torch.cartesian_prod(torch.arange(HEIGHT), torch.arange(WIDTH)).cuda().flip(-1) + 0.5
    x, y = (pixels[:, None] - centres).unbind(-1)
    exponent = (conics[:, 0] * x * x + conics[:, 2] * y * y) / 2 + conics[:, 1] * x * y
    alpha = (opacities * (-exponent).exp()).clamp(max=0.999)
    alpha = alpha * (alpha >= 1 / 255)
    weights = alpha * (1 - alpha).cumprod(-1) / (1 - alpha)
    return (weights @ colors[order]).view(HEIGHT, WIDTH, -1)


@pytest.mark.parametrize("channels", [3, 32])
def test_the_image_and_its_gradient(test_data, channels):
    colors = torch.rand(POINTS, channels, device="cuda", requires_grad=True)
    images, _, projected = gsplat.rasterization(**test_data, colors=colors, packed=False)
    gradient = torch.rand_like(images[0])
    ours, plain = (
        (image, *torch.autograd.grad(image, colors, gradient))
        for image in (images[0], blended(projected, colors))
    )
    for got, wanted in zip(ours, plain):
        assert (got - wanted).norm() < 1e-2 * wanted.norm()
