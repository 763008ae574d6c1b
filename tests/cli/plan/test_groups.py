"""The name of a kernel group, by which stored packs are found."""

import pytest

UPSTREAM = "github.com/Dao-AILab/flash-attention"


@pytest.mark.parametrize(
    "source",
    [
        f"https://{UPSTREAM}.git",
        f"https://{UPSTREAM}",
        f"https://{UPSTREAM}.git/",
        f"https://x-access-token:one@{UPSTREAM}.git",
        f"https://two@{UPSTREAM}/",
        f"https://{UPSTREAM}.git?token=three",
    ],
)
def test_each_spelling_of_a_source_gives_one_group(job, source):
    assert (
        job(source=source)["kernel_group"]
        == job()["kernel_group"]
        == "fa2.8.0-cu12.8-linux_x86_64-8c581a63"
    )


@pytest.mark.parametrize(
    ("source", "ending"),
    [
        ("pypi", "0c92b111"),
        ("https://example.test/me/fork.git", "49ba3e91"),
        ("git@example.test:me/fork.git", "6b743abe"),
        ("ssh://git@example.test/me/fork.git", "f13a012c"),
        ("/src/flash-attention", "ee88b2e3"),
        ("file:///src/flash-attention", "47fa6471"),
    ],
)
def test_other_sources_keep_their_released_names(job, source, ending):
    assert job(source=source)["kernel_group"].endswith(ending)
