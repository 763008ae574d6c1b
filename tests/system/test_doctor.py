"""`doctor`."""

from support.engines import running_engine


def checks(result):
    return {one["check"]: one for one in result.json()["checks"]}


def test_doctor_looks_at_everything_and_changes_nothing(fawheel, github):
    version = running_engine().docker("version", "--format={{.Server.Version}}")
    found = checks(fawheel("doctor", "--json", "--repo", github.repository, env=github.env))
    assert list(found) == ["engine", "memory", "disk", "emulation", "cache", "token"]
    assert version in found["engine"]["message"]
    assert found["token"]["status"] == "ok"
    assert all(one["hint"] for one in found.values() if one["status"] != "ok")
    assert github.releases == []


def test_doctor_goes_on_after_a_failure_and_says_how_to_mend_each(fawheel, github, tmp_path):
    github.role = "read"
    (tmp_path / "file").touch()
    env = {**github.env, "XDG_CACHE_HOME": tmp_path / "file"}
    arguments = ("doctor", "--engine", tmp_path / "none", "--repo", github.repository)
    found = checks(fawheel(*arguments, "--json", env=env, code=4))
    assert {name: one["status"] for name, one in found.items()} == dict.fromkeys(
        ("engine", "cache", "token"), "failed"
    )
    text = fawheel(*arguments, env=env, code=4).stdout
    assert text.count("hint: ") == 3
    assert github.env["GH_TOKEN"] not in text


def test_doctor_warns_of_too_little_memory(fawheel):
    found = checks(fawheel("doctor", "--json", f"--engine={running_engine().address}?memory=4G"))
    assert found["memory"]["status"] == "warning"
