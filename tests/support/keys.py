"""SSH keys, and stock ssh-keygen as the judge of signatures."""

import subprocess
from pathlib import Path


class Key:
    def __init__(self, folder, name):
        self.name, self.path = f"{name}@example.org", Path(folder, name)
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", self.path], check=True)
        self.signers = Path(folder, f"{name}.signers")
        self.signers.write_text(f"{self.name} {Path(f'{self.path}.pub').read_text()}")

    def has_signed(self, data, signature):
        path = self.path.with_suffix(".checked")
        path.write_bytes(signature)
        words = ["-Y", "verify", "-n", "fawheel", "-f", self.signers, "-I", self.name, "-s", path]
        return not subprocess.run(
            ["ssh-keygen", *words], input=data, capture_output=True
        ).returncode
