"""A Windows machine under wine, with conda-forge's Pythons and a stand-in for Visual Studio."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

STANDINS = Path(__file__).resolve().parents[1] / "system/windows/standins"
DRIVER = Path(__file__).resolve().parents[2] / "docker" / "driver"
PYTHONS = ("3.12", "3.11")
# nvcc looks for vcvarsall.bat from where cl lies, so the layout is the real one.
STUDIO = r"C:\Program Files\Visual Studio\VC"
MSVC = rf"{STUDIO}\Tools\MSVC\14.40.33807"
BIN = rf"{MSVC}\bin\Hostx64\x64"
ZIG = r"C:\tools\ziglang\zig.exe"
LIBRARY_HEADERS = """assert.h basetsd.h cmath corecrt.h crtdefs.h cstdarg cstdlib cstring ctype.h
    errno.h functional inttypes.h io.h math.h new stdarg.h stdexcept stdio.h stdlib.h string.h
    sys/stat.h sys/types.h time.h tuple utility wchar.h"""
CUDA_RUNTIME = """cudaGetLastError __cudaGetKernel __cudaInitModule __cudaLaunchKernel
    __cudaPopCallConfiguration __cudaPushCallConfiguration __cudaRegisterFatBinary
    __cudaRegisterFatBinaryEnd __cudaRegisterFunction __cudaUnregisterFatBinary"""
TORCH_LIBRARIES = ("c10", "c10_cuda", "torch", "torch_cpu", "torch_cuda", "torch_python")
FROM_THE_REAL_TORCH = (
    *("torch/utils/cpp_extension.py", "torch/utils/_cpp_extension_versioner.py"),
    *("torch/utils/file_baton.py", "torch/torch_version.py", "torch/_appdirs.py", "torch/_vendor/"),
)


def check(*command, **options):
    subprocess.run(list(map(str, command)), check=True, timeout=900, **options)


class Wine:
    """Sets the machine up in `folder`, unless an earlier run did."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,wbemprox=",  # Python's use of WMI crashes wine.
            "WINEPATH": ";".join([BIN, *(rf"C:\python{version}" for version in PYTHONS)]),
            "INCLUDE": rf"{MSVC}\include",
            "LIB": rf"{MSVC}\lib",
            "VSCMD_ARG_TGT_ARCH": "x64",
            "PYTHONUTF8": "1",
        }
        self.env.update({n: os.environ[n] for n in os.environ if n.endswith("_INDEX_URL")})
        if certificates := os.environ.get("SSL_CERT_FILE"):
            self.env["SSL_CERT_FILE"] = self.env["PIP_CERT"] = f"Z:{certificates}"
        (folder / "prefix").mkdir(parents=True, exist_ok=True)
        # Started apart, or its services would hold the first program's output open.
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        check("wineserver", "--persistent", env=self.env, **quiet)
        try:
            check("wine", "cmd", "/c", "exit", env=self.env, **quiet)
            if not (folder / "complete").exists():
                self._install()
        except BaseException:
            self.close()
            raise

    def close(self):
        """Ends the programs of this prefix alone."""
        check("wineserver", "--kill", env=self.env)

    def path(self, name):
        return self.folder / "prefix" / "drive_c" / name.removeprefix("C:\\").replace("\\", "/")

    def run(self, *command, code=0, env=None, cwd="C:\\"):
        result = subprocess.run(
            ["wine", *command],
            env={**self.env, **(env or {})},
            cwd=self.path(cwd),
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=900,
        )
        assert result.returncode == code, result.stdout
        return result.stdout

    def python(self, script, **options):
        """Runs a script that can import the driver."""
        start = f"import sys; sys.path[0] = {'Z:' + str(DRIVER.parent)!r}\n"
        return self.run("python", "-B", "-c", start + script, **options)

    def real_torch_files(self):
        """The code that writes build.ninja and runs the linker, as torch ships it for Windows."""
        with zipfile.ZipFile(next(self.folder.glob("torch-*.whl"))) as wheel:
            names = [name for name in wheel.namelist() if name.startswith(FROM_THE_REAL_TORCH)]
            return {name: wheel.read(name) for name in names}

    def _install(self):
        self.run("winecfg", "-v", "win10")
        for version in PYTHONS:
            self._install_python(version)
        pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
        windows = ["--platform=win_amd64", "--python-version=3.12", "--no-deps"]
        check(*pip, "install", *windows, "--target", self.path("tools"), "ziglang==0.13.0")
        check(*pip, "download", *windows, "--dest", self.folder, "torch==2.11.0")
        self._install_compiler()
        self._install_libraries()
        (self.folder / "complete").touch()

    def _install_python(self, version):
        home = self.path(f"python{version}")
        options = ["--yes", "--quiet", "--platform=win-64", "--channel=conda-forge"]
        check("micromamba", "create", *options, "--prefix", home, f"python={version}", "pip")
        # Run on Linux, micromamba lays pure packages out as on Linux.
        (home / "Lib" / "site-packages" / "README.txt").unlink()
        (home / "lib" / f"python{version}" / "site-packages").replace(home / "Lib/site-packages")
        shutil.rmtree(home / "lib")
        # Wine 8 lacks this function, and shutil can do without.
        hide = "import _winapi\nvars(_winapi).pop('CopyFile2', None)\n"
        (home / "Lib" / "sitecustomize.py").write_text(hide)
        shutil.copy(home / "python.exe", home / f"python{version}.exe")

    def _install_compiler(self):
        for name in (BIN, rf"{MSVC}\lib", rf"{MSVC}\include\sys", rf"{STUDIO}\Auxiliary\Build"):
            self.path(name).mkdir(parents=True, exist_ok=True)
        for name in ("vcvarsall.bat", "vcvars64.bat"):
            self.path(rf"{STUDIO}\Auxiliary\Build\{name}").touch()
        launcher = self.path(r"python3.12\Lib\site-packages\setuptools\cli-64.exe")
        script = "#!C:\\python3.12\\python.exe -IS\n" + (STANDINS / "compiler.py").read_text()
        for name in ("cl", "link"):
            shutil.copy(launcher, self.path(rf"{BIN}\{name}.exe"))
            self.path(rf"{BIN}\{name}-script.py").write_text(script)
        self.path(rf"{BIN}\c2.dll").write_text("the back end")
        include = self.path(rf"{MSVC}\include")
        shutil.copy(STANDINS / "sdk.h", include)
        for name in LIBRARY_HEADERS.split():
            (include / name).write_text("#include <sdk.h>\n")
        for pattern in ("stddef.h", "stdint.h", "__stddef*.h", "limits.h", "float.h"):
            for header in self.path(r"tools\ziglang\lib\include").glob(pattern):
                shutil.copy(header, include)

    def _install_libraries(self):
        lib = rf"{MSVC}\lib"

        def make(output, definition, *command):
            self.path(rf"{lib}\exports.def").write_text("\n".join(definition.split()))
            self.run(ZIG, *command, "/machine:x64", "/def:exports.def", f"/out:{output}", cwd=lib)

        imports = "_CxxThrowException __CxxFrameHandler3 __std_terminate memcpy memset"
        make("imports.lib", f"LIBRARY vcruntime140.dll EXPORTS {imports}", "lib")
        make("cudart_imports.lib", f"LIBRARY cudart64_13.dll EXPORTS {CUDA_RUNTIME}", "lib")
        self.run("cl", "/c", "/Foruntime.obj", f"Z:{STANDINS / 'runtime.cpp'}", cwd=lib)
        self.run(ZIG, "lib", "/out:msvcrt.lib", "runtime.obj", "imports.lib", cwd=lib)
        for name in ("libcmt", "oldnames", "uuid", *TORCH_LIBRARIES):
            self.path(rf"{lib}\{name}.lib").write_text("!<arch>\n")
        # uv needs this DLL, which wine has only from version 8.8.
        random = r"C:\windows\system32\bcryptprimitives.dll"
        if not self.path(random).exists():
            exports = "EXPORTS ProcessPrng=advapi32.SystemFunction036"
            make(random, exports, "lld-link", "/dll", "/noentry", "/nodefaultlib", "runtime.obj")
