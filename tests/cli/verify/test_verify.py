import random
import struct
import warnings
import zipfile

import pytest
from support.binaries import fatbin, windows_library

STRING = '#include <string>\nstd::string text() { return std::string(99, 1) + "x"; }'


def test_a_good_wheel_shows_what_it_holds(wheels, fawheel):
    gpu = wheels.fatbin("90a", "120", "80", "ptx120") * 2
    library = wheels.library(STRING, "-Wl,-rpath,$ORIGIN/lib", gpu=gpu)
    path = wheels.pack({wheels.extension: library, 'odd, "name".py': b""})
    verdict = wheels.verdict(path, "--archs", "8.0;sm_90")
    assert (verdict["problems"], verdict["warnings"]) == ([], [])
    assert (verdict["targets"], verdict["ptx"]) == (["80", "90a", "120"], ["120"])
    assert (verdict["cpu"], verdict["cxx_abi"]) == ("x86_64", "cxx11")
    assert "libstdc++.so.6" in verdict["needed"]
    assert "GPU code   80, 90a, 120" in fawheel("verify", ".", code=0).stdout


def test_the_name_must_agree_with_the_metadata(wheels):
    assert wheels.problems(version="2.08.3+CU128torch2_9") == []
    assert wheels.problems(version="2.8.3") == [
        "the version is 2.8.3+cu128torch2.9 in the file's name, and 2.8.3 in METADATA"
    ]
    (problem,) = wheels.problems(tag="cp311-cp311-linux_x86_64")
    assert "cp311-cp311-linux_x86_64 in WHEEL" in problem


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda text: text.replace("sha256=", "sha256=A", 1), "does not have the hash"),
        (lambda text: text.replace("sha256=", "md5=", 1), "has no SHA-256"),
        (lambda text: text.replace("\r", "0\r", 1), "bytes, and RECORD says"),
        (lambda text: text.partition("\n")[2], "is not in RECORD"),
        (lambda text: text + "gone.py,sha256=x,1\n", "gone.py, which is not in the wheel"),
    ],
)
def test_record_must_agree_with_the_members(wheels, edit, problem):
    (found,) = wheels.problems(edit_record=edit)
    assert problem in found


@pytest.mark.parametrize(
    ("member", "problem"),
    [
        (None, "is repeated"),
        ("../x", "unsafe name"),
        ("/x", "unsafe name"),
        ("a/./b", "unsafe name"),
    ],
)
def test_repeated_and_unsafe_members(wheels, member, problem):
    path = wheels.pack()
    with zipfile.ZipFile(path, "a") as archive, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        archive.writestr(zipfile.ZipInfo(member or wheels.extension), b"")
    assert problem in wheels.verdict(path)["problems"][0]


@pytest.mark.slow
def test_a_cut_zip_and_a_zip_past_the_limits(wheels):
    path = wheels.pack()
    path.write_bytes(path.read_bytes()[:-30])
    assert "not a whole, readable archive" in wheels.verdict(path)["problems"][0]
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(100_001):
            archive.writestr(str(number), b"")
    assert wheels.verdict(path)["problems"] == ["it has more than the limit of 100000 members"]


def test_the_extension_must_be_there_and_fit_the_name(wheels):
    library = wheels.library()
    arm = library[:18] + struct.pack("<H", 183) + library[20:]
    assert wheels.problems({}) == ["it has no extension, so nothing was compiled"]
    assert wheels.problems({}, name="flash_attn-2.8.3+rocm72torch2.9triton-py3-none-any.whl") == []
    assert "Linux on aarch64" in wheels.problems({wheels.extension: arm})[0]
    assert (
        "for Python cp312t"
        in wheels.problems({wheels.extension.replace("312", "312t"): library})[0]
    )
    assert (
        "for Python cp312"
        in wheels.problems(name=wheels.name.replace("cp312-cp312", "cp39-abi3"))[0]
    )
    assert (
        "is for Linux" in wheels.problems(name=wheels.name.replace("linux_x86_64", "win_amd64"))[0]
    )
    assert "no GPU code" in wheels.problems({wheels.extension: wheels.library(section=".other")})[0]


def test_gpu_targets_are_those_really_inside(wheels):
    missing = ["it has no code for the GPU target 120; it has 80, 90"]
    assert wheels.problems(None, "--archs", "80;90;120") == missing
    assert wheels.problems(name=wheels.name.replace("torch2.9", "torch2.9.sm120")) == missing
    for units in (("80", "90"), ("80",)), (("80",), ("80", "90")):
        uneven = wheels.library(gpu=b"".join(wheels.fatbin(*unit) for unit in units))
        assert wheels.problems({wheels.extension: uneven}, "--archs", "80") == []
        assert "some kernels" in wheels.problems({wheels.extension: uneven}, "--archs", "90")[0]


def as_zstd(content):
    """A zstd frame of one raw block."""
    block = (len(content) << 3 | 1).to_bytes(3, "little")
    return struct.pack("<IBI", 0xFD2FB528, 0xA0, len(content)) + block + content


@pytest.mark.parametrize("version", [None, 2, 3])
def test_amd_code_plain_and_compressed(wheels, version):
    bundle = wheels.offload_bundle("gfx942", "gfx90a:xnack-")
    if version:
        layout, packed = ("<4sHHII8x" if version == 2 else "<4sHHQQ8x"), as_zstd(bundle)
        size = struct.calcsize(layout) + len(packed)
        bundle = struct.pack(layout, b"CCOB", version, 1, size, len(bundle)) + packed
    members = {
        wheels.extension: wheels.library(gpu=bundle.ljust(8192, b"\0") * 2, section=".hip_fatbin")
    }
    verdict = wheels.verdict(wheels.pack(members, wheels.name.replace("cu128", "rocm72")))
    assert (verdict["targets"], verdict["problems"]) == (["gfx90a", "gfx942"], [])
    assert "its GPU code is AMD's" in wheels.problems(members)[0]


@pytest.mark.parametrize(
    ("code", "symbol", "fits"),
    [
        ("#include <dlfcn.h>\nvoid *open() { return dlopen(0, 0); }", "GLIBC_2.34", "2.34"),
        ("#include <sstream>\nvoid make() { std::ostringstream text; }", "GLIBCXX_3.4.26", "2.31"),
    ],
)
def test_symbol_versions_against_the_tag(wheels, code, symbol, fits):
    members = {wheels.extension: wheels.library(code)}
    name = wheels.name.replace("linux_", "manylinux_2_28_")
    assert wheels.problems(members, name=name) == [
        f"it needs {symbol}, which is too new for its tag's glibc 2.28"
    ]
    assert symbol in wheels.problems(members, "--glibc", "2.28")[0]
    verdict = wheels.verdict(wheels.pack(members), "--glibc", fits)
    assert (verdict["ok"], verdict["manylinux"]) == (True, fits)


def test_the_cxx_abi_against_the_label(wheels):
    old = {wheels.extension: wheels.library(STRING, "-D_GLIBCXX_USE_CXX11_ABI=0")}
    assert "pre-cxx11 C++ ABI" in wheels.problems(old)[0]
    assert wheels.problems(old, name=wheels.name.replace("torch2.9", "torch2.5")) == []
    assert wheels.problems(old, name=wheels.name.replace("torch2.9", "torch2.9cxx11abiFALSE")) == []


@pytest.mark.parametrize("file", ["libtorch_cuda.so", "libcudart-1a2b.so.12", "libamdhip64.so.7"])
def test_what_comes_with_torch_must_not_be_bundled(wheels, file):
    library = wheels.library()
    assert wheels.problems({wheels.extension: library, f"flash_attn.libs/{file}": library}) == [
        f"it bundles flash_attn.libs/{file}, which must come with torch or the driver"
    ]


def test_a_runpath_on_the_builder_is_reported(wheels):
    library = wheels.library("", "-Wl,-rpath,/home/builder/lib:$ORIGIN")
    (warning,) = wheels.verdict(wheels.pack({wheels.extension: library}))["warnings"]
    assert "/home/builder/lib" in warning


@pytest.mark.slow
def test_damaged_libraries_never_crash_the_check(wheels, fawheel):
    rng = random.Random(6)
    sound = [
        wheels.library(STRING),
        wheels.library(gpu=wheels.offload_bundle("gfx942"), section=".hip_fatbin"),
    ]
    for number in range(400):
        library = bytearray(sound[number % 2])
        places = [place for place, byte in enumerate(library) if byte]
        for place in rng.sample(places, 30):
            library[place + rng.randrange(-1, 1)] = rng.choice((0, 0xFF, rng.randrange(256)))
        wheels.pack(
            {wheels.extension: bytes(library)}, wheels.name.replace("2.9", f"2.9.n{number}")
        )
    verdicts = fawheel("verify", "--json", ".", code=1).json()["wheels"]
    assert len(verdicts) == 400
    assert any("damaged" in problem for verdict in verdicts for problem in verdict["problems"])


def test_upload_publishes_no_bad_wheel_unless_told(wheels, fawheel, github):
    upload = ("upload", "--repo", github.repository, "--tag", "v1", wheels.pack(version="2.8.3"))
    assert "the wheel is bad: the version" in fawheel(*upload, env=github.env, code=1).stderr
    assert github.changes() == []
    fawheel(*upload, "--no-verify", env=github.env, code=0)
    assert list(github.files("v1")) == [wheels.name]


@pytest.mark.parametrize("arguments", [("--archs", "hopper"), ("--glibc", "new"), ("none.whl",)])
def test_wrong_usage(wheels, fawheel, arguments):
    assert "hint:" in fawheel("verify", wheels.pack({}), *arguments, code=2).stderr


def test_a_windows_wheel(wheels):
    name = wheels.name.replace("linux_x86_64", "win_amd64")

    def verdict(library, *arguments):
        members = {"flash_attn_2_cuda.cp312-win_amd64.pyd": library}
        return wheels.verdict(wheels.pack(members, name=name), *arguments)

    library = windows_library(fatbin("80", "90"))
    good = verdict(library)
    assert (good["ok"], good["targets"], good["needed"]) == (True, ["80", "90"], ["python312.dll"])
    assert "120" in verdict(library, "--archs", "120")["problems"][0]
    assert "aarch64" in verdict(windows_library(fatbin("80"), machine=0xAA64))["problems"][0]
    assert "damaged" in verdict(library[:600])["problems"][0]


def test_a_short_label_still_promises_its_targets(wheels):
    name = wheels.name.replace("torch2.9", "torch2.9rc1.{}.no11abcdelgpstv")
    assert wheels.problems(name=name.format("sm90")) == []
    (problem,) = wheels.problems(name=name.format("sm120"))
    assert "120" in problem


def test_a_target_is_served_by_the_rule_of_plan(wheels):
    assert wheels.problems(None, "--archs", "8.9") == []
    assert "87" in wheels.problems(None, "--archs", "8.7")[0]


def test_targets_that_a_label_joins(wheels):
    name = wheels.name.replace("torch2.9", "torch2.9.sm80sm90")
    assert wheels.problems(name=name) == []
    (problem,) = wheels.problems({wheels.extension: wheels.library(gpu=fatbin("80"))}, name=name)
    assert "target 90;" in problem


@pytest.mark.parametrize(
    "library", ["libcuda-1a2b3c4d.so.1", "libcublas-1a2b3c4d.so.12", "librocblas.so.4"]
)
def test_no_library_of_a_driver_or_toolkit_is_bundled(wheels, library):
    members = {wheels.extension: wheels.library(), f"flash_attn.libs/{library}": wheels.library()}
    assert any(library in problem for problem in wheels.problems(members))


def test_the_runtime_is_of_the_labels_major_version(wheels, fawheel):
    (fawheel.cwd / "runtime.so").write_bytes(wheels.library("", "-Wl,-soname,libcudart.so.12"))
    members = {
        wheels.extension: wheels.library(
            "", "-Wl,--no-as-needed", "-xnone", fawheel.cwd / "runtime.so"
        )
    }
    assert wheels.problems(members) == []
    (problem,) = wheels.problems(members, name=wheels.name.replace("cu128", "cu130"))
    assert "libcudart.so.12" in problem and "13" in problem
