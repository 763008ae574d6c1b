"""The search page, in Chromium."""

import random
import re
import shutil
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright
from support import listings
from support.listings import EVERY_KIND, MANYLINUX, TRITON, name, release, url
from support.which_cases import ALPHA, BY_ABI, CASES, FOR_ALPHA

pytestmark = pytest.mark.slow


def collected(python="3.12.3", torch="2.9.1+cu128", cuda="12.8", rocm="N/A", glibc="2.35", gpu=""):
    return f"""Collecting environment information...
PyTorch version: {torch}
Is debug build: False
CUDA used to build PyTorch: {cuda}
ROCM used to build PyTorch: {rocm}

OS: Ubuntu 22.04.5 LTS (x86_64)
Libc version: glibc-{glibc}

Python version: {python} (main, Aug 14 2025, 17:47:21) [GCC 13.3.0] (64-bit runtime)
Python platform: Linux-6.8.0-generic-x86_64-with-glibc{glibc}
CUDA runtime version: 11.5.119
GPU models and configuration: {gpu}
Nvidia driver version: 570.86
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, pages, fawheel):
    """Opens the page of a listing. It must raise no error, and make no request but for itself."""
    troubles = []
    with listings.serve(fawheel.cwd / "site") as server:

        def open_page(listing, *arguments, query="", **options):
            pages(listing, *arguments)
            clipboard = ["clipboard-read", "clipboard-write"]
            page = browser.new_context(permissions=clipboard, **options).new_page()
            page.on("pageerror", lambda error: troubles.append(error))
            page.on("console", lambda message: troubles.append(message.text))
            page.on("request", lambda r: r.is_navigation_request() or troubles.append(r.url))
            page.goto(f"{server.url}/{query}")
            return page

        yield open_page
    for context in browser.contexts:
        context.close()
    assert not troubles


def options(page, axis):
    return page.locator(f"#{axis} option").all_inner_texts()[1:]


def paste(page, text):
    """One input event, as from the clipboard; fill() sends two for each line."""
    script = "(box, text) => { box.value = text; box.dispatchEvent(new Event('input')); }"
    page.locator("#environment").evaluate(script, text)


def test_filters_narrow_each_other_and_live_in_the_url(visit):
    page = visit(EVERY_KIND)
    assert options(page, "torch") == ["2.12.dev20260101", "2.10", "2.9"]
    page.select_option("#torch", "2.10")
    assert options(page, "cuda") == ["CUDA 13.0", "CUDA 12.8"]
    assert options(page, "python") == ["3.12"]
    page.select_option("#cuda", "CUDA 12.8")
    page.reload()
    command = f"pip install {url('v0.10', name(label='cu128torch2.10'))}"
    expect(page.locator("#command")).to_have_text(command)
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == command
    page.go_back()
    expect(page.locator("#verdict")).to_have_text("Still to choose: CUDA or ROCm")


def test_a_pasted_environment_gives_its_wheel_or_the_nearest(visit):
    page = visit(EVERY_KIND)
    page.fill("#environment", collected().replace("\n", "\r\n> "))
    expect(page.locator("#verdict")).to_have_text(name(platform=MANYLINUX))
    page.fill("#environment", collected("3.14.0 free-threading build"))
    expect(page.locator("#verdict")).to_have_text(name(python="314t"))
    page.fill("#environment", collected("3.13.1", "2.9.1+rocm7.2.0.lw", "N/A", "7.2.26015"))
    expect(page.locator("#verdict")).to_have_text(TRITON)
    expect(page.locator("#remarks")).to_contain_text("FLASH_ATTENTION_TRITON_AMD_ENABLE=TRUE")
    page.fill("#environment", "Traceback")
    expect(page.locator("#verdict")).to_contain_text("Is torch installed")
    page.fill("#environment", collected(cuda="12.6"))
    page.get_by_role("button", name="With CUDA 12.8 instead of CUDA 12.6").click()
    expect(page.locator("#verdict")).to_have_text(name(platform=MANYLINUX))


def test_it_gives_the_answers_of_which(visit):
    for title, case in CASES.items():
        page = visit(case.listing(), query="?" + urlencode(case.question()))
        expected = "No wheel fits" if case.answer is None else case.wheels[case.answer]
        assert page.inner_text("#verdict").startswith(expected), title
        assert case.remark in page.inner_text("#answer"), title
        page.close()


def test_a_pasted_gpu_alpha_and_abi_count(visit):
    page = visit([release("v1", [name(), *FOR_ALPHA[:1], *BY_ABI])])
    for environment, verdict in [
        (collected(gpu="GPU 0: Tesla T4"), "this GPU, sm_75, is too old"),
        (collected(gpu="\nGPU 0: NVIDIA GeForce RTX 4090\nGPU 1: Tesla T4"), name()),
        (collected(torch=ALPHA, cuda="12.9"), "No wheel fits"),
        (collected(torch="2.8.0+cu128", gpu="GPU 0: NVIDIA A100-SXM4-80GB"), BY_ABI[1]),
    ]:
        paste(page, environment)
        expect(page.locator("#verdict")).to_contain_text(verdict)


def test_of_several_projects_none_is_chosen_unasked(visit):
    conv = name().replace("flash_attn", "causal_conv1d")
    page = visit([release("v1", [name(), conv])])
    paste(page, collected())
    expect(page.locator("#verdict")).to_have_text("Still to choose: Package")
    page.select_option("#package", "causal-conv1d")
    expect(page.locator("#verdict")).to_have_text(conv)


def test_one_press_of_back_undoes_an_environment_however_it_was_typed(visit):
    page = visit(EVERY_KIND)
    before = page.inner_text("#verdict")
    paste(page, collected())
    page.locator("#environment").press_sequentially("  ")
    expect(page.locator("#verdict")).to_have_text(name(platform=MANYLINUX))
    page.go_back()
    expect(page.locator("#verdict")).to_have_text(before)


def test_the_grid_shows_what_is_missing_and_works_by_keyboard(visit, fawheel):
    cells = {"flash-attn-version": "2.8.3", "torch-version": "2.9.1", "cuda-version": "12.8"}
    matrix = listings.save({"linux": {**cells, "python-version": "3.11"}}, fawheel.cwd / "m.json")
    listing = [release("v1", [name(python="310"), name()])]
    page = visit(listing, "--matrix", matrix)
    assert page.locator("#grid td").all_inner_texts() == ["✓", "✗", "✓"]
    page.focus("#environment")
    for key in ("Tab", "Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#verdict")).to_have_text(name())
    expect(page.locator("#cell-0-2")).to_be_focused()


def test_names_stay_text(visit):
    text = '</script><img src=x onerror="throw 1"> {{title}}'
    listing = [release(text, [name()])]
    listing[0]["assets"][0]["browser_download_url"] = f"https://a.example/$(id) `x`;'&\"/{name()}"
    page = visit(listing, "--title", text, query="?platform=" + text)
    expect(page.locator("h1")).to_have_text(text)
    page.click("#clear")
    expect(page.locator("#results td a").first).to_have_text(text)
    assert not page.locator("img").count()
    assert re.fullmatch(r'pip install "[\w:/.%&+-]+"', page.inner_text("#command"))


def test_it_fits_a_phone_and_follows_dark_mode(visit):
    query = "?python=3.12&torch=2.9&cuda=12.8&platform=Linux+x86_64"
    page = visit(EVERY_KIND, query=query, viewport={"width": 340, "height": 700})
    expect(page.locator("#verdict")).to_have_text(name())
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 21, 26)")


def test_on_the_real_listing_it_agrees_with_which(visit, published, fawheel):
    page = visit(published)
    expect(page.locator("#count")).to_have_text(re.compile(r"2,\d\d\d files"))
    chance, found = random.Random(6), 0
    for _ in range(12):
        python, torch = f"3.{chance.randint(10, 14)}", f"2.{chance.randint(5, 10)}.0"
        cuda, glibc = chance.choice(["12.6", "12.8", "13.0"]), chance.choice(["2.17", "2.35"])
        paste(page, collected(python, torch, cuda, glibc=glibc))
        versions = ("--python", python, "--torch", torch, "--cuda", cuda, "--glibc", glibc)
        result = fawheel(
            "which", "--assets", "assets.json", "--platform", "linux_x86_64", *versions
        )
        if result.stdout:
            assert page.inner_text("#command") == f"pip install {result.stdout.strip()}"
            found += 1
        else:
            expect(page.locator("#verdict")).to_contain_text("No wheel fits")
    assert found >= 4
