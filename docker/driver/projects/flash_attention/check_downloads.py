"""Run by the job's Python: check_downloads.py SETUP runs that setup.py without building anything,
and checks each file that it downloads before it can unpack it."""

import hashlib
import io
import runpy
import sys
import urllib.request
from typing import Any

# Of NVIDIA's archives for CUDA 12.6.3 and 12.8.1.
SHA256 = {
    "cuda_nvcc-linux-x86_64-12.6.85-archive.tar.xz": (
        "840deff234d9bef20d6856439c49881cb4f29423b214f9ecd2fa59b7ac323817"
    ),
    "cuda_nvcc-linux-x86_64-12.8.93-archive.tar.xz": (
        "9961b3484b6b71314063709a4f9529654f96782ad39e72bf1e00f070db8210d3"
    ),
    "cuda_nvcc-linux-sbsa-12.6.85-archive.tar.xz": (
        "1b834df41cb071884f33b1e4ffc185e4799975057baca57d80ba7c4591e67950"
    ),
    "cuda_nvcc-linux-sbsa-12.8.93-archive.tar.xz": (
        "dc0b713ce69fd921aa53ac68610717d126fc273a3c554b0465cf44d7e379f467"
    ),
}

plain_urlopen = urllib.request.urlopen


def checked_urlopen(request: Any, *arguments: Any, **options: Any) -> io.BytesIO:
    name = getattr(request, "full_url", request).rpartition("/")[2]
    print(f"downloading {name}")
    with plain_urlopen(request, *arguments, **options) as response:
        content = response.read()
    digest = hashlib.sha256(content).hexdigest()
    if name not in SHA256:
        print(f"unchecked: {name} (SHA-256 {digest})")
    elif digest != SHA256[name]:
        sys.exit(f"error: {name} has the SHA-256 {digest}, and not NVIDIA's {SHA256[name]}")
    return io.BytesIO(content)


if __name__ == "__main__":
    urllib.request.urlopen = checked_urlopen  # type: ignore[assignment]
    sys.argv = [sys.argv[1], "--version"]
    runpy.run_path(sys.argv[0], run_name="__main__")
