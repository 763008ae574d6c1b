"""The work of scripts/portable, which runs this in the root of the repository."""

import asyncio
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import rattler
from scikit_build_core.build import build_wheel

GLIBC = "2.28"
CPU = platform.machine()
TARGET = f"{CPU}-conda-linux-gnu"
SUBDIR = rattler.Subdir.current()
OUT = Path("build/portable").resolve()
WORK = Path("build/portable-work").resolve()
TOOLS = WORK / "tools"
HEADERS = WORK / "headers"
LIBRARIES = WORK / "libraries"

TOOL_PACKAGES = [f"gcc_impl_{SUBDIR}", f"sysroot_{SUBDIR}={GLIBC}", "cmake", "ninja", "pkg-config"]
TOOL_PACKAGES += ["patchelf"]
LIBRARY_PACKAGES = ["libcurl", "jansson", "libgit2", "libarchive * lgpl*", "nettle", "elfutils"]
LIBRARY_PACKAGES += ["libiconv", "zlib"]
# OpenSSL, curl and Kerberos look for settings, certificates and modules under the prefix that is
# written into them. That of the build might be any user's on another machine; this one is root's.
UNUSED_PREFIX = "/nonexistent"
GLIBC_LIBRARY = r"(lib(c|m|dl|rt|pthread|resolv|util)|ld-linux-[\w-]+)\.so\.\d"


def say(text):
    print(f"==> {text}", file=sys.stderr, flush=True)


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


async def install_packages():
    glibc = rattler.GenericVirtualPackage(
        rattler.PackageName("__glibc"), rattler.Version(GLIBC), rattler.BuildString("0")
    )
    system = [one.into_generic() for one in rattler.VirtualPackage.detect()]
    system = [glibc, *(one for one in system if one.name.normalized in ("__unix", "__linux"))]
    tools = await rattler.solve(["conda-forge"], TOOL_PACKAGES, virtual_packages=system)
    libraries = await rattler.solve(["conda-forge"], LIBRARY_PACKAGES, virtual_packages=system)
    await rattler.install(tools, TOOLS, show_progress=False)
    await rattler.install(libraries, HEADERS, show_progress=False)
    await rattler.install(
        libraries, LIBRARIES, show_progress=False, alternative_target_prefix=UNUSED_PREFIX
    )


def compile_wheel(folder):
    """Leaves there, unpacked, the wheel that pip would build against conda-forge's libraries."""
    for name in ("LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "CPATH", "LIBRARY_PATH"):
        os.environ.pop(name, None)
    os.environ.update(
        PATH=f"{TOOLS}/bin:{os.environ['PATH']}",
        CC=f"{TARGET}-gcc",
        CFLAGS="-fPIE -fstack-protector-strong -D_FORTIFY_SOURCE=2",
        LDFLAGS=f"-pie -Wl,--as-needed,-z,relro,-z,now,-rpath,{HEADERS}/lib",
        CMAKE_ARGS="-DIconv_IS_BUILT_IN=OFF",  # libiconv's header hides glibc's.
        CMAKE_PREFIX_PATH=str(HEADERS),
        PKG_CONFIG_LIBDIR=f"{HEADERS}/lib/pkgconfig",
    )
    wheel = build_wheel(folder, {"build-dir": str(WORK / "cmake")})
    run(sys.executable, "-m", "wheel", "unpack", "--dest", folder, folder / wheel)
    (unpacked,) = folder.glob("fawheel-*/")
    return unpacked


def set_search_path(file, path):
    # RPATH, unlike RUNPATH, is searched before LD_LIBRARY_PATH.
    run("patchelf", "--force-rpath", "--set-rpath", path, file)


def copy_library(name, copy):
    # ICU's tables are 33 MB. Only cookies and XML would read them, and fawheel uses neither.
    # Libraries without ICU would mean staying with libcurl 8.21.
    if icu := re.fullmatch(r"libicudata\.so\.(\d+)", name):
        empty = f"const char icudt{icu[1]}_dat[64] = {{0}};"
        run(f"{TARGET}-gcc", "-shared", "-nostdlib", "-s", "-xc", "-", "-o", copy, input=empty)
    else:
        run(f"{TARGET}-strip", "--strip-unneeded", LIBRARIES / "lib" / name, "-o", copy)
    set_search_path(copy, "$ORIGIN")


def copy_libraries(file, folder):
    """Copies what the file needs, and what those need in turn, other than glibc."""
    headers = run(f"{TARGET}-objdump", "--private-headers", file)
    for version in re.findall(r" GLIBC_(\S+)", headers.partition("Version References")[2]):
        if not version[0].isdigit() or rattler.Version(version) > rattler.Version(GLIBC):
            sys.exit(f"error: {file.name} needs GLIBC_{version}, which glibc {GLIBC} lacks")
    for name in re.findall(r"NEEDED +(\S+)", headers):
        if not re.fullmatch(GLIBC_LIBRARY, name) and not (folder / name).exists():
            copy_library(name, folder / name)
            copy_libraries(folder / name, folder)


def copy_licenses(libraries, folder):
    """Also lists each library's package, whose recipe names its source."""
    files = {
        str((LIBRARIES / "lib" / one.name).resolve().relative_to(LIBRARIES)) for one in libraries
    }
    lines = []
    for path in sorted(LIBRARIES.glob("conda-meta/*.json")):
        package = json.loads(path.read_text())
        if not files.isdisjoint(package["files"]):
            # gcc's packages have theirs in share, and all others in info.
            found = sorted(Path(package["extracted_package_dir"]).glob("*/licenses"))
            if not found:
                sys.exit(f"error: conda-forge's {package['name']} has no folder of licences")
            shutil.copytree(found[0], folder / package["name"])
            lines.append("{name} {version}, {license}: {url}\n".format(**package))
    (folder / "packages.txt").write_text("".join(lines))


def write_wheel(unpacked):
    (tags,) = unpacked.glob("*.dist-info/WHEEL")
    manylinux = f"manylinux_{GLIBC.replace('.', '_')}_"
    tags.write_text(tags.read_text().replace("-none-linux_", f"-none-{manylinux}"))
    run(sys.executable, "-m", "wheel", "pack", "--dest-dir", OUT, unpacked)


def write_tarball(name, prefix):
    top = prefix.rename(prefix.with_name(name))
    options = ["--owner=0", "--group=0", "--numeric-owner", "--mode=go-w,a+rX", "--sort=name"]
    run("tar", "-czf", OUT / f"{name}-linux-{CPU}.tar.gz", *options, "-C", top.parent, name)


def main():
    say("Installing the compiler and the libraries")
    asyncio.run(install_packages())
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        say("Compiling fawheel")
        unpacked = compile_wheel(Path(scratch))
        say("Adding the libraries")
        (prefix,) = unpacked.glob("*.data/data")
        scripts = prefix.with_name("scripts")
        libraries, documents = prefix / "lib/fawheel", prefix / "share/doc/fawheel"
        libraries.mkdir(parents=True)
        # The second is their place inside the wheel, where uv's link mode `symlink` leaves them.
        set_search_path(scripts / "fawheel", "$ORIGIN/../lib/fawheel:$ORIGIN/../data/lib/fawheel")
        copy_libraries(scripts / "fawheel", libraries)
        copy_licenses(libraries.iterdir(), documents / "licenses")
        (documents / "source-digest").write_text(run("scripts/source-digest"))
        write_wheel(unpacked)
        scripts.rename(prefix / "bin")
        write_tarball(unpacked.name, prefix)
    print(*sorted(OUT.iterdir()), sep="\n")


if __name__ == "__main__":
    main()
