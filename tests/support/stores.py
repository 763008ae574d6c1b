"""The three kinds of store, as a test names them and as another client reads them."""

import hashlib
import html
import re
import urllib.request
import uuid
from urllib.parse import quote, unquote, urljoin

from support.s3 import PUBLIC

LISTING = "fawheel-store.jsonl"
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    with _direct.open(url) as answer:
        return answer.read()


def links(page):
    """The attributes of each link on a page, by its text."""
    found = re.findall(r"<a (.*?)>(.*?)</a>", page.decode())
    pairs = {text: re.findall(r'([\w-]+)="(.*?)"', words) for words, text in found}
    return {text: {name: html.unescape(one) for name, one in own} for text, own in pairs.items()}


class Release:
    def __init__(self, github):
        self.github, self.env = github, github.env
        self.listing = ("--repo", github.repository)
        self.options = (*self.listing, "--tag", "v1")

    def files(self):
        return self.github.files("v1") if self.github.releases else {}

    def wheels(self):
        return {name: data for name, data in self.files().items() if name.endswith(".whl")}

    def beside(self, wheel, suffix):
        return self.files().get(wheel + suffix)

    def change(self, name, data):
        next(one for one in self.github.release("v1").assets if one.name == name).data = data


class Objects:
    """A subclass has `address`, `url`, `env`, all_keys(), write() and remove()."""

    @property
    def options(self):
        return ("--store", self.address)

    listing = options

    def read(self, key):
        return fetch(f"{self.url}/{quote(key)}")

    def links(self):
        """Those of all its indexes to its own files, with absolute addresses."""
        found = {}
        for key in self.all_keys():
            for name, link in links(self.read(key)).items() if key.startswith("whl/") else ():
                if link["href"].startswith("../"):
                    found[name] = {**link, "href": urljoin(f"{self.url}/{key}", link["href"])}
        return found

    def wheels(self):
        """What an installer gets, each checked against its link's hash."""
        found = {}
        for name, link in self.links().items():
            url, _, digest = link["href"].partition("#sha256=")
            found[name] = fetch(url)
            assert hashlib.sha256(found[name]).hexdigest() == digest
        return found

    def key_of(self, name):
        """Of the wheel that the listing names, or of a file beside that."""
        paths = self.listed_paths()
        (key,) = (
            key for key in self.all_keys() if key.endswith(f"/{name}") and key.startswith(paths)
        )
        return key

    def listed_paths(self):
        return tuple(re.findall(r'"path":"(.*?)"', self.read(LISTING).decode()))

    def beside(self, wheel, suffix):
        key = self.key_of(wheel) + suffix
        return self.read(key) if key in self.all_keys() else None

    def change(self, name, data):
        self.write(self.key_of(name), data)

    def leftovers(self):
        """What is neither a page nor one of the listing's files, with their sidecars."""
        paths = self.listed_paths()
        own = r"(whl/.*)?index\.html|SHA256SUMS|\.fawheel/lock|" + LISTING
        return [
            key for key in self.all_keys() if not (re.fullmatch(own, key) or key.startswith(paths))
        ]


class Folder(Objects):
    def __init__(self, folder):
        self.folder, self.env = folder, {}
        self.address, self.url = str(folder), folder.as_uri()

    def all_keys(self):
        return sorted(
            str(p.relative_to(self.folder)) for p in self.folder.rglob("*") if p.is_file()
        )

    def write(self, key, data):
        (self.folder / key).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / key).write_bytes(data)

    def remove(self, key):
        (self.folder / key).unlink()


class Bucket(Objects):
    """fawheel reaches it through `proxy`, if there is one. Its prefix needs escaping."""

    def __init__(self, server, proxy=None, bucket=PUBLIC):
        self.server, self.proxy, self.bucket = server, proxy, bucket
        self.prefix = f"{uuid.uuid4().hex[:8]}/a+b c"
        self.address = f"s3://{bucket}/{self.prefix}"
        self.url = f"{server.url}/{bucket}/{quote(self.prefix)}"
        self.remote = f":s3:{bucket}/{self.prefix}"
        self.env = {
            "AWS_ENDPOINT_URL": (proxy or server).url,
            "AWS_ACCESS_KEY_ID": "writer",
            "AWS_SECRET_ACCESS_KEY": server.secret,
            "FAWHEEL_WAIT_PERCENT": 0,
        }

    def all_keys(self):
        page = fetch(f"{self.server.url}/{self.bucket}?list-type=2&prefix={quote(self.prefix)}/")
        assert b"<IsTruncated>false" in page
        keys = map(html.unescape, re.findall(r"<Key>(.*?[^/])</Key>", page.decode()))
        return sorted(unquote(key).removeprefix(f"{self.prefix}/") for key in keys)

    def write(self, key, data):
        self.server.rclone("rcat", f"{self.remote}/{key}", input=data)

    def remove(self, key):
        self.server.rclone("deletefile", f"{self.remote}/{key}")
