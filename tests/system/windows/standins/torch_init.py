"""As much of torch as its real torch.utils.cpp_extension asks for."""

import os
from types import SimpleNamespace

from . import version

__version__ = version.__version__
cuda = SimpleNamespace(_is_compiled=lambda: True, is_available=lambda: False)
xpu = SimpleNamespace(_is_compiled=lambda: False)
backends = SimpleNamespace(mps=SimpleNamespace(is_built=lambda: False))

# The real one brings this DLL itself.
os.add_dll_directory(os.path.join(os.environ["CUDA_HOME"], "bin", "x86_64"))
