#!/usr/bin/env bash
# Usage: cluster.sh FOLDER
#
# Process 1 of a one-node Kubernetes cluster, in namespaces of its own; cluster.py starts it.
# FOLDER has the certificates and settings. Killing this process ends everything.
set -euo pipefail
cd "$1"

# kubelet must see only its own cgroups, and must not change the host's kernel settings.
if [[ $(stat -fc %T /sys/fs/cgroup) == cgroup2fs ]]; then
    umount -l /sys/fs/cgroup
    mount -t cgroup2 none /sys/fs/cgroup
    mkdir /sys/fs/cgroup/init
    echo 1 >/sys/fs/cgroup/init/cgroup.procs
else
    mount -t tmpfs none /sys/fs/cgroup
    while IFS=: read -r _ controllers _; do
        [[ -n $controllers ]] || continue
        mkdir "/sys/fs/cgroup/${controllers#name=}"
        options=${controllers/#name=/none,name=}
        mount -t cgroup -o "$options" none "/sys/fs/cgroup/${controllers#name=}"
    done </proc/self/cgroup
fi
for folder in /proc/sys/vm /proc/sys/kernel; do
    mount --bind -o ro $folder $folder
done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1; do
    echo "${setting#*=}" >"${setting//\//.}"
    mount --bind "${setting//\//.}" "/proc/sys/${setting%=*}"
done
for folder in /run /var/lib /var/log; do
    mount -t tmpfs none $folder
done
mount --make-rshared /
busybox ip link set lo up
busybox ip link add cni0 type bridge
busybox ip address add 10.88.0.1/24 dev cni0
busybox ip link set cni0 up

trap 'exit 1' USR1
start() {
    { "$@" >"$1.log" 2>&1 || kill -USR1 1; } &
}

openssl genrsa -out accounts.pem 2048

start containerd --config containerd.toml
start etcd --data-dir /var/lib/etcd
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=10.88.0.1 \
    --endpoint-reconciler-type=none --tls-cert-file=tls/server.pem \
    --tls-private-key-file=tls/server-key.pem --token-auth-file=tokens.csv \
    --authorization-mode=RBAC --service-account-issuer=https://127.0.0.1 \
    --service-account-key-file=accounts.pem --service-account-signing-key-file=accounts.pem \
    --service-cluster-ip-range=10.96.0.0/24 --kubelet-preferred-address-types=Hostname \
    --kubelet-client-certificate=tls/cert.pem --kubelet-client-key=tls/key.pem
ctr --address containerd.sock --namespace k8s.io images import - <&0
until kubectl --kubeconfig inner.json get --raw /readyz &>/dev/null; do sleep 0.5; done
common=(--kubeconfig=inner.json --secure-port=0 --leader-elect=false)
start kube-scheduler "${common[@]}"
start kube-controller-manager "${common[@]}" --root-ca-file=tls/ca.pem \
    --service-account-private-key-file=accounts.pem --flex-volume-plugin-dir=plugins
start kubelet --config=kubelet.json --kubeconfig=inner.json --root-dir="$PWD/kubelet" \
    --cert-dir=kubelet-tls --hostname-override=localhost --node-ip=10.88.0.1
wait
