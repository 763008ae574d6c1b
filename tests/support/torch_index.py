"""An index laid out as PyTorch's, on loopback, with the sample torch in it."""

from urllib.parse import quote

from support import listings
from support.sample import write_torch


class TorchIndex:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self._server = listings.serve(folder)

    def __enter__(self):
        self.url = self._server.__enter__().url
        return self

    def __exit__(self, *details):
        self._server.__exit__(*details)

    def link(self, build, name, attributes=""):
        page = self.folder / build / "torch/index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        attributes += ' data-upload-time="2020-01-01T00:00:00Z"'
        with page.open("a") as links:
            links.write(f'<a href="../{quote(name)}"{attributes}>{name}</a>\n')

    def add(self, version, build, pythons=("312",), platform="manylinux_2_28_x86_64"):
        """Only the names."""
        for python in pythons:
            tags = f"cp{python.rstrip('t')}-cp{python}-{platform}"
            self.link(build, f"torch-{version}+{build}-{tags}.whl")

    def add_sample(self, version, build="cu130"):
        write_torch(self.folder / build, f"{version}+{build}")
        self.link(build, f"torch-{version}+{build}-py3-none-any.whl")
