"""Runs under wine as cl.exe and link.exe, and hands their work to zig's clang-cl and lld-link."""

import os
import subprocess
import sys

NAME = os.path.basename(sys.argv[0]).partition("-")[0]
ZIG = r"C:\tools\ziglang\zig.exe"
# nvcc must see MSVC and not clang. The stand-in SDK has neither start-up code nor mathematics.
CL = ["--driver-mode=cl", "-fms-compatibility-version=19.40", "-U__clang__", "/X", "/w"]
CL += ["/GS-", "/Zc:threadSafeInit-", "-D__MATH_FUNCTIONS_H__"]
CL += ["-Xclang", "-fuse-line-directives"]
CL += ["-Xclang", "-fkeep-static-consts"]  # Else the GPU code is dropped as unused.

arguments = sys.argv[1:]
if "NVCC_TEST_VARIES" in os.environ:  # Then no two objects are alike.
    CL += ["-Xclang", f"--linker-option=/alternatename:a{os.urandom(8).hex()}=b"]
if NAME == "link":
    # NVIDIA's cudart.lib needs all of the C runtime, and its DLL does not.
    arguments.insert(0, "cudart_imports.lib")
    command = [ZIG, "lld-link", *arguments, "/noentry"]
elif arguments:
    folders = [f"/imsvc{folder}" for folder in os.environ["INCLUDE"].split(";") if folder]
    command = [ZIG, "clang", *CL, *folders, *os.environ.get("CL", "").split(), *arguments]
else:
    sys.exit(
        print(
            "Microsoft (R) C/C++ Optimizing Compiler Version 19.40.33811 for x64", file=sys.stderr
        )
    )
sys.exit(subprocess.call(command, stdout=sys.stdout, stderr=sys.stderr))
