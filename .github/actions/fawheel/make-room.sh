#!/usr/bin/env bash
# Makes room for a vendor's image and torch. Only for a hosted runner, which is thrown away.
set -euo pipefail

sudo rm -rf /usr/local/lib/android /usr/share/dotnet /usr/share/swift /usr/local/.ghcup /opt/ghc \
    /opt/hostedtoolcache/CodeQL /usr/local/julia* /usr/lib/jvm /usr/lib/google-cloud-sdk \
    /usr/share/az_* /opt/microsoft /opt/google /usr/local/share/{chromium,powershell}
docker image prune --all --force

# Some runners have a second disk. It gets torch and the kernels, and the first one the image.
read -r mount free_gib < <(df --output=target,avail --block-size=1G /mnt | tail -n 1)
if [[ $mount == /mnt ]] && ((free_gib >= 40)); then
    sudo mkdir -p /mnt/fawheel-cache
    docker volume create --opt type=none --opt o=bind --opt device=/mnt/fawheel-cache fawheel-cache
fi

# One backward kernel takes nearly all of 8 GB, so the runner's own processes must give way.
if [[ -z $(sudo swapon --show --noheadings) ]]; then
    sudo fallocate --length 3G /mnt/fawheel-swap
    sudo chmod 600 /mnt/fawheel-swap
    sudo mkswap /mnt/fawheel-swap
    sudo swapon /mnt/fawheel-swap
fi
df -h / /mnt
