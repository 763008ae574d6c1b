"""A project that fawheel knows only by its file."""

from support.sample import compiled, write_second_project


def test_it_builds_from_its_file_and_passes_verify(sample):
    fawheel = sample.fawheel
    project = write_second_project(fawheel.cwd / "second")

    def build(*arguments, code=0):
        cell = ["--project", project, "--project-version=1.2.0", "--python=3.11", "--torch=2.11.0"]
        cell += ["--cuda=13.0", "--archs=90", "--torch-index=torches", "--image", sample.image]
        arguments = ("build", "--json", "--cache", sample.cache, *cell, *arguments)
        (job,) = fawheel(*arguments, code=code, timeout=900).json()["jobs"]
        return job

    job = build()
    assert job["id"] == "vector-ops-1.2.0-cp311-torch2.11.0-cu13.0-linux_x86_64"
    assert job["wheel"] == "vector_ops-1.2.0+cu130torch2.11.sm90-cp311-cp311-linux_x86_64.whl"
    assert list(compiled(job)) == ["scale.cu"]
    assert "loaded vector_ops_info from" in sample.log(job)

    verdicts = fawheel("verify", "--json", "--project", project, "dist", code=0).json()["wheels"]
    assert len(verdicts) == 2  # With the manylinux wheel.
    for verdict in verdicts:
        assert (verdict["version"], verdict["targets"]) == ("1.2.0+cu130torch2.11.sm90", ["90"])
        assert len(verdict["extensions"]) == 2

    other = build("--label=mine", "--env=VECTOR_OPS_VERBOSE=1")
    assert other["wheel"].startswith("vector_ops-1.2.0+mine-")
    assert (other["record"]["kernels"]["hits"], compiled(other)) == (1, {})
