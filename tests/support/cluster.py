"""A real Kubernetes cluster of one node, with no way out. Its programs come from conda-forge."""

import ctypes
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support import conda
from support.cgroups import Cgroup
from support.engines import busybox_root, make_certificates, wait_until
from support.relay import Relay

ROOT = Path(__file__).resolve().parents[2]
CNI = Path("/usr/lib/cni")
NAMESPACE = "wheels"
CLONE_NEWNET = 0x40000000
PACKAGES = [*(f"kubernetes-{part}=1.34" for part in ("server", "node", "client")), "etcd"]

CONTAINERD = """
version = 2
root = "{folder}/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]
[grpc]
address = "{folder}/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{cni}"
conf_dir = "{folder}/cni"
"""
NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "type": "bridge",
    "bridge": "cni0",
    "ipam": {
        "type": "host-local",
        "ranges": [[{"subnet": "10.88.0.0/24", "rangeStart": "10.88.0.2"}]],
    },
}


def kubelet_settings(folder):
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{folder}/containerd.sock",
        "address": "127.0.0.1",
        "healthzPort": 0,
        "authentication": {
            "x509": {"clientCAFile": f"{folder}/tls/ca.pem"},
            "webhook": {"enabled": False},
        },
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupDriver": "cgroupfs",
        "failSwapOn": False,
        "oomScoreAdj": 0,
        "protectKernelDefaults": True,
        "makeIPTablesUtilChains": False,
        "hairpinMode": "none",
        "resolvConf": "",
        "volumePluginDir": f"{folder}/plugins",
        "evictionHard": {"memory.available": "1Mi"},
        "imageGCHighThresholdPercent": 100,
    }


class Cluster:
    """`env` gives fawheel the shipped service account, and nothing more."""

    def __init__(self, image):
        if os.geteuid() != 0 or not CNI.exists() or not all(map(shutil.which, ("ctr", "busybox"))):
            pytest.skip("needs root, containerd, containernetworking-plugins and busybox-static")
        self.path = f"{conda.install('kubernetes', *PACKAGES)}:{os.environ['PATH']}"
        self.folder = Path(tempfile.mkdtemp(prefix="fw-"))
        self._cgroup = Cgroup()
        self._process = self._relay = None
        try:
            self._start(image)
        except BaseException:
            for log in self.folder.glob("*.log"):
                print(log.name, log.read_text()[-1500:])
            self.close()
            raise

    def _start(self, image):
        listener = socket.create_server(("127.0.0.1", 0))
        self._url = f"https://127.0.0.1:{listener.getsockname()[1]}"
        self._relay = Relay(listener, self._connect)
        pause = f"localhost/{self.folder.name.replace('_', '0')}0:pause"
        self._write_settings(pause)
        docker = ["docker", "import", "--change", 'CMD ["/bin/sleep", "2147483647"]', "-", pause]
        subprocess.run(docker, input=busybox_root(), check=True, stdout=subprocess.DEVNULL)
        spaces = "--net --mount --pid --uts --ipc --cgroup --fork --mount-proc --kill-child"
        script = Path(__file__).with_name("cluster.sh")
        try:
            with subprocess.Popen(
                ["docker", "save", pause, image], stdout=subprocess.PIPE
            ) as images:
                self._process = subprocess.Popen(
                    [*self._cgroup.enter, "unshare", *spaces.split(), script, self.folder],
                    stdin=images.stdout,
                    env={"PATH": self.path, "HOME": self.folder},
                )
                images.stdout.close()
        finally:
            subprocess.run(["docker", "rmi", pause], stdout=subprocess.DEVNULL)
        wait_until(self._is_ready, "the node is ready", seconds=300)

        self.kubectl("create", "namespace", NAMESPACE)
        self.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=baseline")
        self.kubectl("apply", "--filename", ROOT / "docker/kubernetes-role.yaml")
        token = self.kubectl("create", "token", "fawheel", "--duration=6h").strip()
        self.env = {
            "PATH": self.path,
            "KUBECONFIG": self.write_config("user", self._url, {"token": token}),
        }

    def _write_settings(self, pause):
        folder, token = self.folder, secrets.token_hex(16)
        make_certificates(folder / "tls")
        (folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        (folder / "containerd.toml").write_text(
            CONTAINERD.format(folder=folder, pause=pause, cni=CNI)
        )
        (folder / "cni").mkdir()
        (folder / "cni/pods.conf").write_text(json.dumps(NETWORK))
        (folder / "kubelet.json").write_text(json.dumps(kubelet_settings(folder)))
        self.write_config("inner", "https://127.0.0.1:6443", {"token": token})
        self.write_config("admin", self._url, {"token": token})

    def write_config(self, name, server, user):
        cluster = {"server": server, "certificate-authority": f"{self.folder}/tls/ca.pem"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }
        (self.folder / f"{name}.json").write_text(json.dumps(config))
        return self.folder / f"{name}.json"

    def _connect(self):
        """Moves the relay's thread, which serves one connection, into the cluster's network."""
        with open(f"/proc/{self._process.pid}/ns/net") as network:
            assert ctypes.CDLL(None).setns(network.fileno(), CLONE_NEWNET) == 0
        return socket.create_connection(("127.0.0.1", 6443))

    def _is_ready(self):
        assert self._process.poll() is None
        nodes = json.loads(self.kubectl("get", "nodes", "--output=json", check=False) or "{}")
        return any(not node["spec"].get("taints") for node in nodes.get("items", ()))

    def kubectl(self, *arguments, check=True):
        command = [
            "kubectl",
            "--kubeconfig",
            self.folder / "admin.json",
            "-n",
            NAMESPACE,
            *arguments,
        ]
        done = subprocess.run(
            command, env={"PATH": self.path, "HOME": self.folder}, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout if done.returncode == 0 else ""

    def kill_container(self, name):
        """Kills all its processes at once, as cgroup v2 does to one that is out of memory."""
        path = f'{{.items[*].status.containerStatuses[?(@.name=="{name}")].containerID}}'
        (container,) = self.kubectl("get", "pods", f"--output=jsonpath={path}").split()
        ctr = ["ctr", "--address", self.folder / "containerd.sock", "--namespace", "k8s.io"]
        kill = ["tasks", "kill", "--all", "--signal", "KILL", container.rpartition("/")[2]]
        subprocess.run([*ctr, *kill], check=True)

    def names(self, kinds):
        return self.kubectl("get", kinds, "--output=name").split()

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        if self._relay:
            self._relay.close()
        self._cgroup.remove()
        shutil.rmtree(self.folder)
