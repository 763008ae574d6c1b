"""Which flags keep two Pythons from sharing host code."""

from driver.compilers.units import without_preprocessing


def test_condas_own_flags_go_only_where_they_have_no_effect(tmp_path):
    (tmp_path / "ld").touch()
    flags = ["-B", str(tmp_path), "-isystem", "/a", "-DA", "-fdebug-prefix-map=/a=/b", "-O2", "-g"]
    assert without_preprocessing([*flags, "-g0"]) == ["-O2", "-g", "-g0"]
    assert without_preprocessing(flags) == flags[-3:]
    (tmp_path / "specs").touch()
    assert without_preprocessing(flags[:-1]) == [*flags[:2], "-O2"]
