"""What is particular to S3, against a real server."""

import re

from support.s3 import PRIVATE
from support.stores import Bucket
from support.wheels import contents, make_cell, make_wheel

VERSION = "1.0+cu130torch2.11"


def test_another_client_reads_a_private_bucket_back(run, s3, tmp_path):
    store, wheel = Bucket(s3, bucket=PRIVATE), make_wheel(tmp_path, size=30_000_000)
    run(store, "upload", wheel, env={"AWS_SECRET_ACCESS_KEY": f"\ufeff{s3.secret}\r\n"})
    s3.rclone("copy", store.remote, tmp_path / "copy")
    assert contents(*tmp_path.glob("copy/files/*/*.whl")) == contents(wheel)
    assert (tmp_path / "copy/whl/rocm72torch2.9triton/flash-attn/index.html").exists()
    run(store, "verify", env={"AWS_ACCESS_KEY_ID": "reader"})


def test_a_login_that_cannot_write_is_found_first_and_not_shown(run, s3, tmp_path):
    store, wheel = Bucket(s3, bucket=PRIVATE), make_wheel(tmp_path)
    for env, words in [
        ({"AWS_SECRET_ACCESS_KEY": "hush"}, "SignatureDoesNotMatch"),
        ({"AWS_ACCESS_KEY_ID": "reader"}, "s3:PutObject"),
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "set AWS_ACCESS_KEY_ID"),
        ({"AWS_SESSION_TOKEN": "hush"}, "AWS_SESSION_TOKEN"),
    ]:
        said = run(store, "upload", wheel, env=env, code=4).stderr
        assert words in said and "hush" not in said and s3.secret not in said
    assert not s3.rclone("lsf", store.remote)


def test_a_wrong_region_names_the_right_one(run, bucket, tmp_path):
    bucket.proxy.fault = lambda _: (301, {"x-amz-bucket-region": "eu-west-3"}, b"")
    assert "AWS_REGION=eu-west-3" in run(bucket, "upload", make_wheel(tmp_path), code=4).stderr


def test_a_list_of_several_pages_is_followed(run, bucket, s3, tmp_path):
    """The token that leads on is a key, with a plus in it."""
    for number in range(1001):
        (tmp_path / f"0+{number}").touch()
    s3.rclone("copy", "--transfers=16", tmp_path, f"{bucket.remote}/files/0")
    run(bucket, "upload", make_wheel(tmp_path / "dist"))
    bucket.proxy.requests.clear()
    run(bucket, "verify")
    assert [method for method, _ in bucket.proxy.requests] == ["GET"] * 4
    assert any(re.search("continuation-token=[^&]*%2B", path) for _, path in bucket.proxy.requests)


def test_etags_that_are_no_md5_rewrite_no_page(run, bucket, tmp_path):
    def hide(request):
        status, headers, body = request.forward()
        body = re.sub(rb"<ETag>&#34;", b"<ETag>&#34;x", body)
        own = {name: one for name, one in headers.items() if name.lower() != "etag"}
        return (
            status,
            {
                **own,
                "ETag": '"x"',
                "Content-Length": headers.get("Content-Length", 0)
                if request.command == "HEAD"
                else len(body),
            },
            body,
        )

    cell = make_cell(tmp_path, VERSION)
    run(bucket, "upload", *cell)
    bucket.proxy.requests.clear()
    bucket.proxy.fault = hide
    run(bucket, "upload", *cell)
    assert [path for method, path in bucket.proxy.requests if method == "PUT"][1:] == []


def test_a_server_without_conditions_is_named_and_still_serves_one_writer(run, bucket, tmp_path):
    def refuse_conditions(request):
        has_one = "If-Match" in request.headers or "If-None-Match" in request.headers
        return (501, {}, b"") if has_one else request.forward()

    bucket.proxy.fault, cell = refuse_conditions, make_cell(tmp_path, VERSION)
    assert "only one run" in run(bucket, "upload", *cell).stderr
    assert bucket.wheels() == contents(*cell) and not bucket.leftovers()


def test_a_copy_that_was_stored_badly_is_never_listed(run, bucket, tmp_path):
    wheel = make_wheel(tmp_path)

    def spoil(request):
        if not request.path.endswith(".whl"):
            return request.forward()
        return 200, {"ETag": '"0"'}, b"" if request.command == "PUT" else b"other bytes"

    bucket.proxy.fault = spoil
    assert "other bytes than were sent" in run(bucket, "upload", wheel, code=1).stderr
    assert not bucket.wheels()
