"""Provenance, and who signed it."""

import hashlib
import json

import pytest
from support.environments import Environment
from support.keys import Key
from support.sample import write_wheel
from support.wheels import make_cell, make_wheel, write_record

WHICH = ("--python=3.12", "--torch=2.9.1", "--rocm=7.2", "--platform=linux_x86_64")
STATEMENT = ".intoto.jsonl"
SOURCE = {
    "location": "https://me:hush@git.test/a",
    "identity": "a" * 40,
    "submodules": [{"path": "csrc/b", "commit": "b" * 40, "url": "https://git.test/b"}],
}


@pytest.fixture
def key(tmp_path):
    return Key(tmp_path, "builds")


@pytest.fixture
def wheel(tmp_path):
    image = {"name": "builder:1", "id": "sha256:" + "c" * 64, "digest": None}
    return write_record(make_wheel(tmp_path / "dist"), source=SOURCE, image=image)


def test_ssh_keygen_accepts_the_statement_which_is_slsa(run, any_store, wheel, key):
    run(any_store, "upload", "--sign-key", key.path, wheel)
    text, signature = (any_store.beside(wheel.name, STATEMENT + end) for end in ("", ".sig"))
    assert key.has_signed(text, signature) and not key.has_signed(text + b" ", signature)
    statement, digest = json.loads(text), hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert statement["predicateType"] == "https://slsa.dev/provenance/v1" and b"hush" not in text
    assert statement["subject"] == [{"name": wheel.name, "digest": {"sha256": digest}}]
    definition = statement["predicate"]["buildDefinition"]
    assert definition["buildType"] and definition["externalParameters"]["id"] == wheel.name
    assert statement["predicate"]["runDetails"]["builder"]["id"]
    assert [(one["uri"], *one["digest"].items()) for one in definition["resolvedDependencies"]] == [
        ("git+https://git.test/a", ("gitCommit", "a" * 40)),
        ("git+https://git.test/b", ("gitCommit", "b" * 40)),
        ("docker://builder:1", ("sha256", "c" * 64)),
    ]


def test_only_what_an_allowed_key_signed_is_accepted(run, any_store, wheel, key, tmp_path):
    def problems():
        checking = ("--allowed-signers", key.signers)
        result = run(any_store, "verify", "--json", *checking, code=None)
        run(any_store, "which", *WHICH, *checking, "--download=got", code=result.returncode)
        (verdict,) = result.json()["wheels"]
        return " ".join(verdict["problems"]) or verdict["signer"]

    run(any_store, "upload", wheel)
    assert "signed" in problems()
    run(any_store, "upload", "--sign-key", Key(tmp_path, "other").path, wheel)
    assert "is not allowed by" in problems()
    run(any_store, "upload", "--sign-key", key.path, wheel)
    run(any_store, "upload", "--sidecars", write_record(wheel))
    assert problems() == key.name

    signed = any_store.beside(wheel.name, STATEMENT)
    any_store.change(wheel.name + STATEMENT, signed.replace(b"builder:1", b"builder:2"))
    assert "not of these bytes" in problems()
    any_store.change(wheel.name + STATEMENT, signed)
    any_store.change(wheel.name, make_wheel(tmp_path / "other bytes", seed=1).read_bytes())
    assert "not those that were signed" in problems()
    run(any_store, "upload", "--clobber", make_wheel(tmp_path / "unsigned", seed=2))
    assert "no signed provenance" in problems()


def test_a_signed_wheel_cannot_take_anothers_name(fawheel, run, folder, wheel, key):
    run(folder, "upload", "--sign-key", key.path, wheel)
    signed = folder.folder / folder.key_of(wheel.name)
    result = fawheel("verify", "--allowed-signers", key.signers, signed, code=0)
    assert f"signed by  {key.name}" in result.stdout
    for path in list(signed.parent.iterdir()):
        path.rename(str(path).replace("-py3-", "-1-py3-"))
    result = fawheel("verify", "--allowed-signers", key.signers, signed.parent, code=1)
    assert "of another file" in result.stdout


def test_a_statement_with_a_further_subject_is_not_signed(run, folder, wheel, key):
    run(folder, "upload", wheel)
    statement = json.loads(folder.beside(wheel.name, STATEMENT))
    other = make_wheel(wheel.parent / "other", seed=1)
    statement["subject"] = [
        {"name": name, "digest": {"sha256": hashlib.sha256(other.read_bytes()).hexdigest()}}
        for name in (other.name, "unseen.whl")
    ]
    other.with_name(other.name + STATEMENT).write_text(json.dumps(statement))
    run(folder, "upload", "--clobber", "--sign-key", key.path, other)
    assert b"unseen" not in folder.beside(wheel.name, STATEMENT)


def test_signing_a_published_wheel_keeps_how_it_was_built(run, any_store, wheel, key):
    run(any_store, "upload", "--sidecars", wheel)
    run(any_store, "which", *WHICH, "--download", wheel.parent / "got")
    signing = ("upload", "--sign-key", key.path, wheel.parent / "got")
    assert "jsonl added" in run(any_store, *signing, code=1).stderr
    published = any_store.beside(wheel.name, STATEMENT)
    (wheel.parent / "got" / (wheel.name + STATEMENT)).write_bytes(published)
    run(any_store, *signing)
    assert b"builder:1" in any_store.beside(wheel.name, STATEMENT)
    found = run(any_store, "which", *WHICH, "--json", "--allowed-signers", key.signers).json()
    digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
    assert found["wheel"]["url"].endswith(f"#sha256={digest}")


@pytest.mark.parametrize("signs", [True, False])
def test_a_writer_of_the_same_bytes_between_statement_and_signature(run, bucket, wheel, key, signs):
    rival = wheel.parent / "rival" / wheel.name
    rival.parent.mkdir()
    rival.write_bytes(wheel.read_bytes())
    rivals, signing = [write_record(rival)], ("--sign-key", key.path)

    def interrupt(request):
        ending = STATEMENT + ".sig" * signs
        if request.command == "PUT" and request.path.endswith(ending) and rivals:
            run(bucket, "upload", *signing, rivals.pop())
        return request.forward()

    bucket.proxy.fault = interrupt
    run(bucket, "upload", *(signing if signs else ()), wheel)
    assert not rivals
    run(bucket, "verify", "--allowed-signers", key.signers)


def test_install_takes_only_a_signed_wheel(run, folder, wheel, key, tmp_path):
    environment = Environment(tmp_path / "env", "2.9.1+rocm7.2", cuda=None, hip="7.2.26015")
    words = ("--interpreter", environment.python, "--allowed-signers", key.signers)
    run(folder, "upload", wheel)
    before = environment.files()
    assert "not signed" in run(folder, "install", *words, "--no-build", code=1).stderr
    assert run(folder, "install", *words, "--dry-run", "--json").json()["action"] == "build"
    assert environment.files() == before
    run(folder, "upload", "--sign-key", key.path, wheel)
    write_wheel(tmp_path / "more", "einops", "1.0", {"einops.py": ""})
    environment.add(next((tmp_path / "more").iterdir()))
    run(folder, "install", *words, "--no-build", env={"PIP_NO_INDEX": 1})
    assert "triton" in environment.run("import flash_attn; print(flash_attn.__version__)")


def test_signers_as_people_save_them_and_wrong_files(fawheel, run, folder, wheel, key):
    run(folder, "upload", "--sign-key", key.path, wheel)
    line = key.signers.read_text().replace(" ", ' namespaces="git,fawheel" ', 1)
    key.signers.write_text(f"# Ours\n\n{line}".replace("\n", "\r\n"), "utf-16")
    run(folder, "verify", "--allowed-signers", key.signers)
    key.signers.write_text(line.replace(",fawheel", ""))
    run(folder, "verify", "--allowed-signers", key.signers, code=1)
    said = run(folder, "verify", "--allowed-signers", f"{key.path}.pub", code=2).stderr
    assert "builds.pub:1: this is not a name and a public key" in said
    assert "PRIVATE" not in run(folder, "verify", "--allowed-signers", key.path, code=2).stderr
    fawheel("upload", "--store=new", "--sign-key", key.signers, wheel, code=2)
    assert not (fawheel.cwd / "new").exists()


def test_a_release_gets_sidecars_only_on_request_and_counts_them(run, github_release, tmp_path):
    release = github_release.github.add_release("v1")
    for number in range(994):
        release.add_asset(f"{number}.txt", b"a")
    cell = make_cell(tmp_path, "1.0+cu130torch2.11")
    assert (
        "past GitHub's limit" in run(github_release, "upload", "--sidecars", *cell, code=1).stderr
    )
    assert not github_release.wheels()
    run(github_release, "upload", *cell)
    assert len(release.assets) == 998
