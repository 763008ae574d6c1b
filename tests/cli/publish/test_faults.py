"""Faults, kills and other writers: no asset is lost, and a rerun ends with the right bytes."""

import itertools
import random
import re
import signal
import threading

import pytest
from support import github_faults as faults
from support.github_server import Reply
from support.wheels import contents, make_wheel, make_wheels

TRANSIENT = [faults.cut_request, faults.bad_gateway, faults.lose_answer, faults.cut_answer]


def waits(result):
    """The announced waits, in seconds."""
    found = re.findall(r"trying again in (?:(\d+)m)?(\d+)s", result.stderr)
    return [60 * int(minutes or 0) + int(seconds) for minutes, seconds in found]


def test_the_old_asset_survives_when_every_upload_is_cut(upload, github, wheel, old):
    github.inject("upload", faults.cut_request, times=faults.ALWAYS)
    result = upload("--clobber", wheel, code=1)
    assert github.files("v1") == {wheel.name: old.data}
    assert "gave up after 6 tries" in result.stderr
    assert len(waits(result)) == 5
    for number, wait in enumerate(waits(result)):
        assert 2**number <= wait <= round(2**number * 1.25 + 0.01)


def test_one_wheel_that_keeps_failing_does_not_stop_the_next(upload, github, tmp_path):
    wheels = make_wheels(tmp_path, 2)
    github.inject("upload", faults.bad_gateway, times=6)
    assert upload.statuses(tmp_path, code=1) == ["failed", "uploaded"]
    assert github.files("v1") == contents(wheels[1])


def test_a_stub_is_deleted_and_the_file_sent_from_its_start(upload, github, tmp_path):
    (wheel,) = make_wheels(tmp_path, 1, size=3 << 20)
    github.inject("upload", faults.bad_gateway)
    upload(wheel)
    assert github.changes() == ["create_release", "upload", "delete_asset", "upload"]
    assert github.files("v1") == contents(wheel)


@pytest.mark.parametrize("state", ["starter", "uploaded"])
def test_a_name_taken_at_the_last_moment(upload, github, wheel, state):
    release = github.add_release("v1")
    take = faults.before(lambda: release.add_asset(wheel.name, wheel.read_bytes(), state=state))
    github.inject("upload", take)
    assert upload.statuses(wheel) == ["uploaded" if state == "starter" else "skipped"]
    assert github.files("v1") == contents(wheel)


@pytest.mark.parametrize("draft", [[], ["--draft"]])
def test_a_lost_answer_repeats_nothing(upload, github, wheel, draft):
    github.inject("create_release", faults.lose_answer)
    github.inject("upload", faults.lose_answer)
    assert upload.statuses(*draft, wheel) == ["uploaded"]
    assert github.changes() == ["create_release", "upload"]


@pytest.mark.parametrize("replacing", [False, True])
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda asset: setattr(asset, "name", asset.name.replace("+", ".")), "stored it as"),
        (lambda asset: setattr(asset, "data", asset.data[:-1]), "bytes"),
        (lambda asset: setattr(asset, "data", asset.data[::-1]), "SHA-256"),
    ],
)
def test_a_spoilt_copy_is_a_failure_and_is_deleted(
    upload, github, wheel, old, spoil, words, replacing
):
    if not replacing:
        old.name = "unrelated.whl"
    github.inject("upload", faults.store_altered(spoil))
    github.inject("delete_asset", faults.bad_gateway)
    assert words in upload("--clobber", wheel, code=1).stderr
    assert github.files("v1") == {old.name: old.data}


def test_without_a_digest_the_new_copy_is_read_before_the_swap(upload, github, wheel, old):
    def spoil(asset):
        asset.data, asset.has_digest = asset.data[::-1], False

    github.inject("upload", faults.store_altered(spoil))
    assert "differs" in upload("--clobber", wheel, code=1).stderr
    assert github.files("v1") == {wheel.name: old.data}


@pytest.mark.parametrize("digests", [True, False])
@pytest.mark.parametrize("spoil", [faults.cut_short, faults.flip_a_bit])
def test_a_bad_copy_whose_answer_is_lost_is_withdrawn(upload, github, wheel, spoil, digests):
    github.gives_digests = digests
    bad = faults.unanswered(faults.store_altered(spoil))
    github.inject("upload", bad, times=6)
    assert "gave up" in upload(wheel, code=1).stderr
    assert github.files("v1") == {}
    github.inject("upload", bad)
    assert upload.statuses(wheel) == ["uploaded"]
    assert github.files("v1") == contents(wheel)


def test_a_cut_copy_that_a_killed_run_left_is_withdrawn(upload, github, wheel):
    faults.cut_short(github.add_release("v1").add_asset(wheel.name, wheel.read_bytes()))
    assert upload.statuses(wheel) == ["uploaded"]
    assert github.files("v1") == contents(wheel)


def test_after_a_lost_answer_another_writers_wheel_stays(upload, github, wheel, old):
    release = github.release("v1")
    release.assets.clear()
    github.inject("upload", faults.unanswered(faults.before(lambda: release.assets.append(old))))
    assert "other bytes" in upload(wheel, code=1).stderr
    assert github.files("v1") == {wheel.name: old.data}


def test_without_a_digest_every_upload_is_read_back(upload, github, wheel):
    github.gives_digests = False
    github.inject("upload", faults.store_altered(faults.flip_a_bit))
    assert "differs" in upload(wheel, code=1).stderr
    assert github.files("v1") == {}


@pytest.mark.parametrize("how", ["renamed", "in place"])
def test_only_the_bytes_that_were_verified_are_published(upload, github, wheel, tmp_path, how):
    verified, other = contents(wheel), make_wheel(tmp_path / "other", seed=1)
    if how == "renamed":
        github.inject("create_release", faults.before(lambda: other.replace(wheel)))
    else:
        github.inject(
            "create_release", faults.before(lambda: wheel.write_bytes(other.read_bytes()))
        )
    upload(wheel, code=0 if how == "renamed" else 1)
    assert github.files("v1") == (verified if how == "renamed" else {})


DATE = "Thu, 01 Jan 2015 00:00:00 GMT"  # Far from this machine's clock.
EXHAUSTED = {"Date": DATE, "X-RateLimit-Remaining": 0, "X-RateLimit-Reset": 1420070400 + 600}


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (faults.status(403, headers={"Retry-After": 7}), [7, 8]),
        (faults.status(429, headers={"Retry-After": 7}), [7, 8]),
        (faults.status(429, headers={"Date": DATE, "Retry-After": DATE[:-6] + "09 GMT"}), [9, 10]),
        (faults.status(403, "API rate limit exceeded", EXHAUSTED), [601, 602]),
        (faults.status(403, "You have exceeded a secondary rate limit"), [60, 61]),
        (faults.status(503, headers={"Retry-After": 30}), [30, 30]),
    ],
)
@pytest.mark.parametrize("operation", ["list_releases", "upload"])
def test_rate_limits_are_waited_out(upload, github, wheel, operation, limit, expected):
    github.inject(operation, limit, times=2)
    assert waits(upload(wheel)) == expected
    assert github.files("v1") == contents(wheel)


@pytest.mark.parametrize(("seconds", "words"), [(1, "gave up"), (86400, "asks for a wait")])
def test_a_limit_without_end_is_given_up(upload, github, wheel, seconds, words):
    limit = faults.status(429, headers={"Retry-After": seconds})
    github.inject("upload", limit, times=faults.ALWAYS)
    assert words in upload(wheel, code=4).stderr


def test_a_wait_can_be_interrupted(upload, github, wheel):
    github.inject("list_releases", faults.status(429, headers={"Retry-After": 3000}))
    process = upload.start(wheel, env={"FAWHEEL_WAIT_PERCENT": None})
    assert "trying again in 50m" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert process.finish().returncode == 130
    assert len(github.requests) == 1


def test_a_plain_403_is_not_retried(upload, github, wheel):
    needed = {"X-Accepted-GitHub-Permissions": "contents=write,workflows=write"}
    github.inject("create_release", faults.status(403, "Resource not accessible", needed))
    assert "contents=write,workflows=write" in upload(wheel, code=4).stderr
    assert github.changes() == ["create_release"]


def test_after_the_token_expires_a_rerun_finishes(upload, github, tmp_path):
    wheels = make_wheels(tmp_path, 3)
    github.inject("upload", faults.after(lambda: setattr(github, "token", "renewed")))
    assert upload.statuses(tmp_path, code=4) == ["uploaded", "failed", "not_tried"]
    assert upload.statuses(tmp_path) == ["skipped", "uploaded", "uploaded"]
    assert github.files("v1") == contents(*wheels)


def test_an_api_that_goes_away_ends_the_run(upload, github, tmp_path):
    make_wheels(tmp_path, 2)
    github.inject("*", faults.bad_gateway, skip=5, times=faults.ALWAYS)
    assert upload.statuses(tmp_path, code=4) == ["failed", "not_tried"]


def test_a_draft_that_turns_immutable_meanwhile(upload, github, wheel):
    release = github.add_release("v1", draft=True)
    github.inject("upload", faults.before(lambda: setattr(release, "immutable", True)))
    assert "new tag with --draft" in upload(wheel, code=1).stderr
    assert github.changes() == ["upload"]


def test_a_new_draft_is_used_although_the_list_lags(upload, github, wheel):
    github.inject("list_releases", lambda *_: Reply(200, []), times=faults.ALWAYS)
    upload("--draft", wheel)
    assert github.files("v1") == contents(wheel)


def test_a_release_that_is_deleted_meanwhile_is_made_again(upload, github, wheel):
    github.inject("upload", faults.before(github.releases.clear))
    upload(wheel)
    assert github.files("v1") == contents(wheel)


def test_a_swap_that_cannot_finish_is_undone(upload, github, wheel, old):
    def refuse_the_new_copy(server, request):
        mine = request.parts["asset"] == str(old.id)
        return server.serve(request) if mine else faults.bad_gateway(server, request)

    github.inject("rename_asset", refuse_the_new_copy, times=faults.ALWAYS)
    upload("--clobber", wheel, code=1)
    assert github.files("v1")[wheel.name] == old.data
    github.clear_faults()
    upload("--clobber", wheel)
    assert github.files("v1") == contents(wheel)
    assert len(github.seen("upload")) == 1


def test_an_interrupt_does_not_split_the_swap(upload, github, wheel, old):
    arguments = ["--clobber", wheel]
    result = upload.signal_at(arguments, "rename_asset", 0, faults.before, signal.SIGINT)
    assert result.returncode == 130
    assert github.files("v1")[wheel.name] == wheel.read_bytes()


def test_a_split_swap_is_undone_without_clobber(upload, github, wheel, old):
    upload.signal_at(["--clobber", wheel], "rename_asset", 0, faults.after)
    assert wheel.name not in github.files("v1")
    assert upload.statuses("--dry-run", wheel, code=1) == ["failed"]
    assert "--clobber" in upload(wheel, code=1).stderr
    assert github.files("v1")[wheel.name] == old.data


@pytest.mark.slow
def test_a_kill_after_any_request_of_a_replacement(upload, github, wheel, old):
    for step in itertools.count():
        github.releases.clear()
        github.add_release("v1").add_asset(wheel.name, old.data)
        result = upload.signal_at(["--clobber", wheel], "*", step, faults.after)
        if result.returncode == 0:
            break
        files = github.files("v1")
        assert old.data in files.values() or files[wheel.name] == wheel.read_bytes()
        upload("--clobber", wheel)
        assert github.files("v1") == contents(wheel)
    assert step >= 6


@pytest.mark.parametrize("seed", range(20))
def test_random_faults_are_survived(upload, github, tmp_path, seed):
    chance = random.Random(seed)
    _, same, other = wheels = make_wheels(tmp_path, 3)
    release = github.add_release("v1")
    release.add_asset("earlier.whl", b"earlier")
    release.add_asset(same.name, same.read_bytes(), has_digest=chance.random() < 0.5)
    release.add_asset(other.name, b"other")
    for _ in range(4):
        github.inject("*", chance.choice(TRANSIENT), skip=chance.randrange(1, 7))
    assert upload.statuses("--clobber", tmp_path) == ["uploaded", "skipped", "replaced"]
    assert github.files("v1") == {"earlier.whl": b"earlier", **contents(*wheels)}


@pytest.mark.parametrize("draft", [[], ["--draft"]])
@pytest.mark.slow
def test_writers_that_race_end_up_in_one_release(upload, github, tmp_path, draft):
    shared, *own = wheels = make_wheels(tmp_path, 5)
    together = threading.Barrier(len(own), timeout=60)
    github.inject("create_release", faults.before(together.wait), times=len(own))
    for process in [upload.start(*draft, wheel, shared) for wheel in own]:
        result = process.finish()
        assert result.returncode == 0, result.stderr
    assert github.files("v1") == contents(*wheels)


def test_threads_of_one_publisher_take_turns(program, github, tmp_path):
    wheels = make_wheels(tmp_path, 8, size=1 << 20)
    result = program("store_probe")(github.repository, "v1", "put", *wheels * 2, env=github.env)
    assert (
        sorted(result.json()) == [["skipped", 0]] * 8 + [["uploaded", wheels[0].stat().st_size]] * 8
    )
    assert github.changes() == ["create_release"] + ["upload"] * 8
    assert github.files("v1") == contents(*wheels)


@pytest.mark.parametrize("seen_as", ["half-made", "staged"])
def test_what_another_writer_has_finished_is_no_leftover(upload, github, wheel, seen_as):
    release = github.add_release("v1")
    if seen_as == "staged":
        release.add_asset(wheel.name, wheel.read_bytes())
        theirs = release.add_asset(wheel.name + ".fawheel-new", b"theirs")
    else:
        theirs = release.add_asset(wheel.name, b"theirs", state="starter")

    def finish():
        theirs.name, theirs.state, release.assets = wheel.name, "uploaded", [theirs]

    github.inject("list_assets", faults.after(finish))
    assert "other bytes" in upload(wheel, code=1).stderr
    assert github.files("v1") == {wheel.name: b"theirs"}
