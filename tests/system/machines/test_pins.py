"""One digest of an image for every machine: `plan --pin-images`, `--pin`, and several engines."""

import base64
import contextlib
import json

import pytest
from support.engines import PrivatePodman, running_engine
from support.registry import Registry
from support.sample import Sample
from support.scripted_server import Answer, ScriptedServer

CELL = ("--flash-attn=2.8.3", "--python=3.12,3.13", "--torch=2.8.0,2.10.0")
CUDA = (*CELL, "--cuda=12.8")
INDEX = "application/vnd.oci.image.index.v1+json"
SOME, OTHER = (f"sha256:{digit * 64}" for digit in "01")


@pytest.fixture
def registry():
    with Registry(tokens=True) as server:
        yield server


def digests(result):
    return {job["image_digest"] for job in result.json()["jobs"]}


@pytest.mark.parametrize(
    ("arguments", "name", "tag"),
    [
        ((*CELL, "--rocm=6.4"), "pytorch/manylinux2_28-builder", "rocm6.4"),
        ((*CUDA, "--image=ubuntu"), "library/ubuntu", "latest"),
        ((*CUDA, "--image=docker.io/me/builder:1"), "me/builder", "1"),
        ((*CELL, "--cuda=12.5"), "nvidia/cuda", "12.5.1-cudnn-devel-ubuntu22.04"),  # A base.
    ],
)
def test_a_pin_costs_one_lookup_and_changes_nothing_else(fawheel, registry, arguments, name, tag):
    digest = registry.digests[
        registry.publish_manifest(name, tag, {"mediaType": INDEX, "manifests": []})
    ]
    fawheel.env["FAWHEEL_DOCKER_HUB"] = registry.url
    plain = fawheel("plan", "--json", *arguments, code=0).json()
    assert len(plain["jobs"]) > 1 and not registry.requests

    pinned = fawheel("plan", "--json", "--pin-images", *arguments, code=0).json()
    assert pinned == {**plain, "jobs": [{**job, "image_digest": digest} for job in plain["jobs"]]}
    assert registry.manifests_asked() == [("HEAD", tag)]


def test_every_shard_gets_the_pin(fawheel, registry):
    image = registry.publish()
    pin = f"{image}@{registry.digests[image]}"
    plan = ("plan", *CUDA, "--image", image)
    assert registry.digests[image] in fawheel(*plan, "--pin-images", code=0).stdout
    registry.publish()
    shards = ("--format=github", "--shards=3", "--pin-images", "--pin", f"{pin} {pin}")
    assert {entry["pins"] for entry in fawheel(*plan, *shards, code=0).json()["include"]} == {pin}


@pytest.mark.parametrize("tokens", [True, False])
def test_a_private_image_needs_the_stored_login(fawheel, tokens):
    with Registry(tokens) as registry:
        registry.login = "me:hunter:2"
        image = registry.publish()
        plan = ("plan", "--json", "--pin-images", *CUDA, "--image", image)
        result = fawheel(*plan, code=0)
        assert digests(result) == {None}
        assert result.stderr.count("is not pinned") == 1 and "docker login" in result.stderr

        login = {"auth": base64.b64encode(registry.login.encode()).decode()}
        (fawheel.home / "config.json").write_text(json.dumps({"auths": {registry.host: login}}))
        result = fawheel(*plan, env={"DOCKER_CONFIG": fawheel.home}, code=0)
        assert digests(result) == {registry.digests[image]}


def test_a_registry_need_not_name_the_digest(fawheel, registry):
    image = registry.publish()
    serve = registry.answer

    def without_digest(request):
        answer = serve(request)
        answer.headers.pop("Docker-Content-Digest", None)
        return answer

    registry.answer = without_digest
    result = fawheel("plan", "--json", "--pin-images", *CUDA, "--image", image, code=0)
    assert digests(result) == {registry.digests[image]}


@pytest.mark.parametrize(
    ("status", "challenge", "reason"),
    [
        (404, None, "has no such image"),
        (429, None, "answered with status 429"),
        (401, 'Bearer service="x"', "names no token service"),
        (401, "Bearer realm={url}/token", "gave no token"),
    ],
)
def test_an_image_that_cannot_be_pinned_is_a_warning(fawheel, status, challenge, reason):
    def answer(request):
        headers = {"WWW-Authenticate": challenge.format(url=server.url)} if challenge else {}
        return Answer(b"s3cret") if request.route == "/token" else Answer({}, status, headers)

    with ScriptedServer(answer) as server:
        hub = {"FAWHEEL_DOCKER_HUB": server.url}
        result = fawheel("plan", "--json", "--pin-images", *CUDA, env=hub, code=0)
    assert digests(result) == {None}
    assert reason in result.stderr and "s3cret" not in result.stderr


def test_bad_and_needless_pins(fawheel):
    plan = ("plan", *CUDA, "--image=a")
    for pin in ("a", "a@sha256:12", f"a@{SOME} a@{OTHER}"):
        assert "--pin" in fawheel(*plan, "--pin", pin, code=2).stderr
    assert "no effect on b," in fawheel(*plan, f"--pin=b@{SOME}", code=0).stderr
    assert "pinned" not in fawheel("plan", *CUDA, f"--image=a@{SOME}", "--pin-images").stderr


def test_an_entry_has_one_image_where_there_is_room(fawheel):
    matrix = (*CELL, "--cuda=12.6,12.8,12.9", "--flash-attn=2.6.3,2.7.4")
    images = {job["id"]: job["image"] for job in fawheel("plan", "--json", *matrix).json()["jobs"]}

    def images_in_entries(shards):
        plan = fawheel("plan", *matrix, "--format=github", f"--shards={shards}", code=0).json()
        assert {one for entry in plan["include"] for one in entry["only"].split()} == set(images)
        return {len({images[one] for one in entry["only"].split()}) for entry in plan["include"]}

    assert images_in_entries(64) == {1}
    assert images_in_entries(200) == {3}


@pytest.fixture
def hollow(fawheel, registry, new_cache):
    """The sample, with an image of the registry that holds no program: jobs pull it, and fail."""
    sample = Sample(fawheel, registry.publish(), new_cache())
    yield sample
    engine = running_engine()
    for image in set(engine.docker("images", "-q", f"{registry.host}/image").split()):
        engine.docker("rmi", "--force", image)


def pulled(engine, name):
    return {one.partition("@")[2] for one in engine.inspect(name, "image")["RepoDigests"]}


def test_a_pin_beats_the_tag_and_the_engines_own_copy(hollow, registry):
    engine, image = running_engine(), hollow.image
    first, second, _ = (
        registry.digests[image],
        *(registry.digests[registry.publish()] for _ in "12"),
    )
    hollow.run("--pin", f"{image}@{first}", code=1)
    assert pulled(engine, image) == {first}  # So a later run finds it by name.

    job = hollow.job("--pin", f"{image}@{second}", code=1)
    assert job["status"] == "failed"
    assert pulled(engine, f"{registry.host}/image@{second}") == {second}
    assert pulled(engine, image) == {first}
    assert {version for _, version in registry.manifests_asked()} == {first, second}


def test_a_pin_chooses_the_base_of_an_image_that_is_built(hollow, registry):
    base, digest = hollow.image, registry.digests[hollow.image]
    registry.publish()
    (hollow.fawheel.cwd / "facts.json").write_text(json.dumps({"cuda": {"13.1": {"base": base}}}))
    cell = hollow.cell("--cuda", "13.1", "--facts=facts.json", "--cache", hollow.cache)
    del cell[cell.index("--image") : cell.index("--image") + 2]
    result = hollow.fawheel("build", *cell, f"--pin={base}@{digest}", code=1)
    assert "image fawheel-cuda:13.1" in result.stderr
    assert {version for _, version in registry.manifests_asked()} == {digest}


def test_engines_take_one_digest_though_the_tag_moves(hollow, registry, new_engine):
    digest, serve = registry.digests[hollow.image], registry.answer

    def move_the_tag(request):
        answer = serve(request)
        if answer.status == 200:
            registry.publish()
        return answer

    registry.answer = move_the_tag
    result = hollow.run("--no-cache", *(f"--engine={new_engine()}" for _ in "12"), code=1)
    assert f"every machine takes {hollow.image}@{digest}" in result.stderr
    first, *rest = (version for _, version in registry.manifests_asked())
    assert (first, set(rest)) == ("latest", {digest})


def test_an_engine_that_has_the_image_decides_for_the_others(hollow, registry, new_engine):
    docker, image = running_engine(), hollow.image
    digest = registry.digests[image]
    docker.docker("pull", image)
    registry.publish()
    with contextlib.closing(PrivatePodman()) as podman:
        podman.start()
        result = hollow.run(
            "--no-cache", f"--engine={podman.address}", f"--engine={new_engine()}", code=1
        )
        assert pulled(podman, image) == {digest}
    assert "different images" not in result.stderr
