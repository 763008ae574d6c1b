"""Look-alikes of the vendors' images, on Debian. They have the vendors' folders and variables, and
cannot show their glibc or their versions of gcc, CUDA and ROCm."""

import contextlib
from typing import NamedTuple

from support.sample import docker, write_torch, write_wheel

TOOLSET = "/opt/rh/gcc-toolset-13/root/usr"
PYPA_PYTHON = "/opt/python/cp311-cp311/bin/python"
PIP_ROCM = "/opt/_internal/site-packages/_rocm_sdk_devel"
NGC_PACKAGES = "/usr/local/lib/python3.11/dist-packages"
_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


class Layer(NamedTuple):
    script: str = ""
    path: tuple[str, ...] = ()
    env: tuple[str, ...] = ()


def _program(path, body):
    return (
        f"mkdir -p $(dirname {path}); rm -f {path}\n"
        f"cat >{path} <<'END'\n#!/bin/sh\n{body}\nEND\nchmod +x {path}\n"
    )


def _rocm_tree(root, needs="true"):
    hipcc = f'{needs} && exec env -u ROCM_PATH /usr/bin/hipcc "$@"'
    version = f"mkdir {root}/.info; echo 5.2.3-1 >{root}/.info/version\n"
    return _program(f"{root}/bin/hipcc", hipcc) + version


# The system's gcc and Python are too old to serve, so here they fail.
MANYLINUX = Layer(
    f"""mkdir -p {TOOLSET}/bin {TOOLSET}/lib {TOOLSET}/lib64 /opt/python /opt/_internal/cpython/bin
    for name in gcc g++; do ln -s /usr/bin/$name-12 {TOOLSET}/bin/$name; done
    mv /usr/bin/python3.11 /opt/_internal/cpython/bin/python
    ln -s /opt/_internal/cpython /opt/python/cp311-cp311
    cp /etc/ssl/certs/ca-certificates.crt /opt/_internal/certs.pem
    """
    + "".join(_program(f"/usr/bin/{name}", "exit 1") for name in ("gcc", "g++", "python3")),
    (f"{TOOLSET}/bin",),
    (
        f"LD_LIBRARY_PATH={TOOLSET}/lib64:{TOOLSET}/lib",
        "SSL_CERT_FILE=/opt/_internal/certs.pem",
        "LC_ALL=en_US.UTF-8",
    ),
)
CONDA = Layer(
    f"{PYPA_PYTHON} -m venv --system-site-packages --without-pip /opt/conda\n"
    + _program("/opt/conda/bin/ninja", "exit 1"),
    ("/opt/conda/bin",),
)
# For an image with CUDA in /usr/local/cuda.
CUDA = Layer(
    "ln -s cuda /usr/local/cuda-13.0; rm /usr/local/bin/uv\n",
    ("/usr/local/cuda/bin",),
    ("UV_OFFLINE=0",),
)
ROCM_BUILDER = Layer(
    env=(
        'PYTORCH_ROCM_ARCH="gfx900;gfx906;gfx908;gfx90a;gfx942;gfx1030;gfx1100"',
        f'LDFLAGS="-Wl,-rpath={TOOLSET}/lib64 -Wl,-rpath={TOOLSET}/lib"',
    )
)
OPT_ROCM = Layer(_rocm_tree("/opt/rocm"), env=("ROCM_PATH=/opt/rocm",))
# pip's commands lie beside Python, outside the tree.
ROCM_SDK = Layer(
    _rocm_tree(PIP_ROCM)
    + _program("/usr/local/bin/rocm-sdk", f'test "$*" = "path --root" && echo {PIP_ROCM}')
    + _program("/usr/local/bin/hipcc", f'exec {PIP_ROCM}/bin/hipcc "$@"')
    + _program("/usr/local/bin/hipconfig", "echo 5.2.3")
)
ROCM_SCRIPT = Layer(
    _rocm_tree(PIP_ROCM, needs=f'echo "$LD_LIBRARY_PATH" | grep -q {PIP_ROCM}/lib')
    + f"""cat >/etc/rocm_env.sh <<'END'
export ROCM_PATH={PIP_ROCM} ROCM_HOME={PIP_ROCM} PYTORCH_ROCM_ARCH=gfx1100
export PATH=$ROCM_HOME/bin:$PATH LD_LIBRARY_PATH=$ROCM_HOME/lib:${{LD_LIBRARY_PATH:-}}
export CPLUS_INCLUDE_PATH=$ROCM_HOME/lib/rocm_sysdeps/include:${{CPLUS_INCLUDE_PATH:-}}
END
"""
)
# These two install the torch in /wheels.
AMD_VENV = Layer(
    """python3 -m venv /opt/venv
    /opt/venv/bin/pip install --no-index --find-links /wheels torch
    """,
    ("/opt/venv/bin",),
)
NGC = Layer(
    f"""pip install --break-system-packages --no-index --find-links /wheels --pre torch
    mkdir -p {NGC_PACKAGES}/flash_attn /etc/pip /opt/nvidia
    for name in flash_attn/__init__ flash_attn_2_cuda; do
        echo 'raise SystemExit("error: this is of the image")' >{NGC_PACKAGES}/$name.py
    done
    printf 'flash_attn==2.7.3\\nuv==0.1.0\\ntorch==0.1\\n' >/etc/pip/constraint.txt
    """,
    env=(
        f"LD_LIBRARY_PATH={NGC_PACKAGES}/torch/lib:/usr/local/cuda/compat/lib",
        "LIBRARY_PATH=/usr/local/cuda/lib64/stubs",
        "PIP_CONSTRAINT=/etc/pip/constraint.txt",
        'TORCH_CUDA_ARCH_LIST="7.5 8.0 9.0+PTX"',
    ),
)


def write_triton_torch(folder):
    """torch 2.11.0 for ROCm 7.2, with the Triton that it needs."""
    write_torch(folder, "2.11.0", cuda=None, hip="7.2.26015", requires=["triton"])
    write_wheel(folder, "triton", "3.6.0", {"triton.py": "__version__ = '3.6.0'"})


@contextlib.contextmanager
def look_alike(base, *layers, wheels=None):
    """`base` with the layers, the first of them first on PATH."""
    path = ":".join([*(folder for layer in layers for folder in layer.path), _SYSTEM_PATH])
    variables = [f"PATH={path}", *(variable for layer in layers for variable in layer.env)]
    changes = [*(f"ENV {variable}" for variable in variables), 'ENTRYPOINT ["false"]']
    script = "\n".join(layer.script for layer in layers)
    with image_with(base, wheels, script, *changes) as image:
        yield image


@contextlib.contextmanager
def image_with(base, wheels, script, *changes):
    """`base` after `script` has run in it, with the folder `wheels`, if any, at /wheels."""
    container = docker("create", base, "sh", "-ec", script)
    try:
        if wheels:
            docker("cp", f"{wheels}/.", f"{container}:/wheels")
        docker("start", "--attach", container)
        image = docker("commit", *(f"--change={change}" for change in changes), container)
    finally:
        docker("rm", "--force", container)
    try:
        yield image
    finally:
        docker("rmi", image)
