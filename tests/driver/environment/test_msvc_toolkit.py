"""Which MSVC and ptxas a toolkit gets."""

import pytest
from driver.environment import msvc_toolkit
from driver.system.errors import JobError


def test_which_toolkits_get_another_ptxas():
    versions = ["11.8", "12.4.1", "12.6", "12.8", "12.9", "13.0"]
    assert list(filter(msvc_toolkit.needs_other_ptxas, versions)) == ["12.4.1", "12.6"]


def test_msvc_must_be_one_that_the_toolkit_takes(tmp_path):
    (tmp_path / "include" / "crt").mkdir(parents=True)
    (tmp_path / "include/crt/host_config.h").write_text("#if _MSC_VER < 1910 || _MSC_VER >= 1940")
    job = type("Job", (), {"toolkit": "12.1"})
    for version in ("19.10.1", "19.39.33523"):
        msvc_toolkit.check_compiler(job, version, tmp_path)
    for version in ("19.00.24215", "19.40.33811"):
        with pytest.raises(JobError, match=rf"CUDA 12\.1 takes .* this is {version}"):
            msvc_toolkit.check_compiler(job, version, tmp_path)
