"""Real container engines: the one running here, and private ones that a test may stop."""

import io
import json
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import time
import uuid
from pathlib import Path

import pytest

CGROUPS = Path("/sys/fs/cgroup")


def unique(prefix="fawheel-test"):
    return f"{prefix}-{uuid.uuid4().hex[:10]}"


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)


def tar_of(files, links=()):
    """`files` maps names to bytes; `links` holds pairs of a name and its target."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
        for name, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            tar.addfile(entry)
    return buffer.getvalue()


def busybox_root():
    path = shutil.which("busybox")
    if not path or subprocess.run(["ldd", path], capture_output=True).returncode == 0:
        pytest.skip("needs busybox-static")
    tools = subprocess.check_output([path, "--list"], text=True).split()
    links = [(f"bin/{tool}", "busybox") for tool in tools if tool != "busybox"]
    return tar_of({"bin/busybox": Path(path).read_bytes()}, links)


class Engine:
    """An engine as the docker command sees it, which is independent of the client under test."""

    podman = False

    def __init__(self, address):
        self.address = address
        self.image = f"localhost/{unique()}:busybox"

    def docker(self, *arguments, stdin=None, check=True):
        done = subprocess.run(
            ["docker", "-H", self.address, *arguments], input=stdin, capture_output=True
        )
        assert done.returncode == 0 or not check, done.stderr.decode()
        return done.stdout.decode().strip() if done.returncode == 0 else None

    def answers(self):
        return self.docker("version", check=False) is not None

    def inspect(self, name, kind="container"):
        text = self.docker(kind, "inspect", name, check=False)
        return text and json.loads(text)[0]

    def import_busybox(self):
        self.docker(
            "import", "-c", 'CMD ["/no/such/program"]', "-", self.image, stdin=busybox_root()
        )


def running_engine():
    engine = Engine(os.environ.get("DOCKER_HOST", "unix:///var/run/docker.sock"))
    if not shutil.which("docker") or not engine.answers():
        pytest.skip("needs a running Docker and the docker command")
    return engine


class PrivateEngine(Engine):
    def __init__(self, program):
        if os.geteuid() != 0 or not shutil.which(program) or not shutil.which("docker"):
            pytest.skip(f"a private engine needs root, {program} and the docker command")
        self.folder = Path(tempfile.mkdtemp(prefix="fw-"))  # A socket's path must be short.
        self.process = None
        super().__init__(f"unix://{self.folder}/api.sock")

    def _launch(self, command, **options):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        wait_until(lambda: self.process.poll() is not None or self.answers(), "the engine answers")
        assert self.process.poll() is None, log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(60)

    def close(self):
        if self.process and self.process.poll() is None:
            for container in self.docker("ps", "-aq").split():
                self.docker("rm", "-f", container)
            self.stop()
        mounts = (line.split()[1] for line in Path("/proc/mounts").read_text().splitlines())
        for mount in sorted(mounts, reverse=True):
            if mount.startswith(f"{self.folder}/"):
                subprocess.run(["umount", mount], check=True)
        shutil.rmtree(self.folder)


def make_certificates(folder):
    """An authority, a certificate for 127.0.0.1, and a client's cert.pem and key.pem."""
    folder.mkdir()

    def issue(certificate, key, name, *extra):
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
        command = [*request.split(), "-subj", f"/CN={name}", "-out", certificate, "-keyout", key]
        subprocess.run([*command, *extra], cwd=folder, check=True, capture_output=True)

    signed = ("-CA", "ca.pem", "-CAkey", "ca-key.pem", "-addext", "basicConstraints=CA:FALSE")
    issue("ca.pem", "ca-key.pem", unique())
    issue("server.pem", "server-key.pem", "s", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
    issue("cert.pem", "key.pem", "c", *signed, "-addext", "extendedKeyUsage=clientAuth")
    return folder


class PrivateDocker(PrivateEngine):
    """Listens on a socket, and with TLS on `tcp_address`. It has no network of its own."""

    def __init__(self):
        super().__init__("dockerd")
        self.certificates = make_certificates(self.folder / "tls")
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.tcp_address = f"tcp://127.0.0.1:{self._listener.getsockname()[1]}"

    def start(self, live_restore=True, cpu=None):
        """With `cpu`, the daemon and its containers have only that one."""
        settings = {
            "hosts": [self.address, "fd://"],
            "data-root": f"{self.folder}/data",
            "exec-root": f"{self.folder}/run",
            "pidfile": f"{self.folder}/pid",
            "containerd-namespace": self.folder.name.strip("_").replace("_", "0"),
            "storage-driver": "vfs",
            "bridge": "none",
            "iptables": False,
            "live-restore": live_restore,
            "log-opts": {"max-size": "1k"},  # Rotating would lose lines, unless overridden.
            "tlsverify": True,
            "tlscacert": f"{self.certificates}/ca.pem",
            "tlscert": f"{self.certificates}/server.pem",
            "tlskey": f"{self.certificates}/server-key.pem",
        }
        confined = []
        if cpu is not None:
            settings.update({"storage-driver": "overlay2", "cgroup-parent": f"/{self.folder.name}"})
            cpuset = next(CGROUPS.glob("cpuset"), CGROUPS) / self.folder.name
            cpuset.mkdir()
            (cpuset / "cpuset.cpus").write_text(str(cpu))
            (cpuset / "cpuset.mems").write_text("0")
            confined = ["taskset", "-c", str(cpu)]
        config = self.folder / "daemon.json"
        config.write_text(json.dumps(settings))
        # With no bridge, dockerd deletes docker0, even another daemon's. So it gets a network
        # namespace of its own, and inherits its TCP socket as from systemd.
        script = 'LISTEN_PID=$$ LISTEN_FDS=1 exec dockerd --config-file "$0" 3<&0 </dev/null'
        self._launch(
            [*confined, "unshare", "--net", "sh", "-c", script, config], stdin=self._listener
        )

    def close(self):
        self._listener.close()
        super().close()
        for own in [*CGROUPS.glob(f"*/{self.folder.name}"), *CGROUPS.glob(self.folder.name)]:
            own.rmdir()


class PrivatePodman(PrivateEngine):
    podman = True

    def __init__(self):
        super().__init__("podman")

    def start(self):
        # Podman's own limits are higher than some machines allow.
        settings = self.folder / "containers.conf"
        settings.write_text(
            '[containers]\ndefault_ulimits=["nofile=1024:1024","nproc=4096:4096"]\n'
        )
        registries = self.folder / "registries.conf"
        registries.write_text('[[registry]]\nlocation="127.0.0.1"\ninsecure=true\n')
        places = [f"--{name}={self.folder}/{name}" for name in ("root", "runroot", "tmpdir")]
        options = ["--storage-driver=vfs", "--cgroup-manager=cgroupfs", "--events-backend=file"]
        self._launch(
            ["podman", *places, *options, "system", "service", "--time=0", self.address],
            env={
                "PATH": os.environ["PATH"],
                "HOME": self.folder,
                "CONTAINERS_CONF": settings,
                "CONTAINERS_REGISTRIES_CONF": registries,
            },
        )
