import os

__version__ = "2.8.3"

if os.environ.get("FLASH_ATTENTION_TRITON_AMD_ENABLE") == "TRUE":
    from . import flash_attn_triton_amd  # noqa: F401
