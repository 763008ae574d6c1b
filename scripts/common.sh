# Sourced by the scripts beside it. Moves to the root of the repository.
# shellcheck shell=bash

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." || exit
PATH=$PATH:$PWD/build/tools

BUILD_PACKAGES=(ca-certificates gcc libc6-dev cmake ninja-build pkg-config libcurl4-openssl-dev libjansson-dev
    libgit2-dev libarchive-dev nettle-dev libelf-dev)
IMAGE_PACKAGES=(mmdebstrap debian-archive-keyring)
((EUID == 0)) || IMAGE_PACKAGES+=(uidmap fakechroot fakeroot)

say() {
    printf '==> %s\n' "$*" >&2
}

# fail MESSAGE [HINT...]
fail() {
    printf 'error: %s\n' "$1" >&2
    shift
    (($# == 0)) || printf ' hint: %s\n' "$@" >&2
    exit 1
}

# Prints the comment at the top of a script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$1"
}

# Looks for what a Debian package provides, so that it counts however it was installed.
have() {
    case $1 in
    libc6-dev) gcc -E -include stdio.h -xc /dev/null ;;
    libcurl4-openssl-dev) pkg-config --exists libcurl ;;
    libclang-rt-dev) test -d "$(clang -print-runtime-dir)" ;;
    lib*-dev | nettle-dev)
        local name=${1%-dev}
        pkg-config --exists "$name" || pkg-config --exists "${name#lib}"
        ;;
    ninja-build) command -v ninja ;;
    python3-pip) python3 -m pip --version ;;
    python3-venv) python3 -m ensurepip --version ;;
    busybox-static) command -v busybox && ! ldd "$(command -v busybox)" ;;
    debian-archive-keyring) test -e /usr/share/keyrings/debian-archive-keyring.gpg ;;
    dpkg-dev) command -v dpkg-shlibdeps ;;
    groff-base) command -v groff ;;
    ca-certificates) test -e /etc/ssl/certs/ca-certificates.crt ;;
    uidmap) command -v newuidmap ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

# Only for apt.
as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the Debian packages that are missing.
need_packages() {
    local package missing=()
    for package; do
        have "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    have apt-get || fail "missing, by their names in Debian: ${missing[*]}" \
        "install your system's equivalents, then run this again"
    local by_hand="as root, run: apt-get update && apt-get install ${missing[*]}"
    ((EUID == 0)) || have sudo || fail "missing packages: ${missing[*]}" "$by_hand"
    say "Installing ${missing[*]}"
    local apt=(as_root env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300)
    # One broken third-party source fails the update, and need not stop the install.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        fail "cannot install ${missing[*]}" "$by_hand"
}

# Leaves build/release/fawheel.
build_release() {
    need_packages "${BUILD_PACKAGES[@]}"
    say "Compiling fawheel"
    cmake -S . -B build/release -G Ninja -DCMAKE_BUILD_TYPE=Release >/dev/null
    local output
    output=$(cmake --build build/release 2>&1) || {
        printf '%s\n' "$output" >&2
        fail "fawheel does not compile"
    }
}

# Leaves the tests' Python tools in build/venv.
need_venv() {
    cmp -s tests/requirements.txt build/venv/requirements.txt && return
    need_packages python3-venv
    python3 -m venv --clear build/venv &&
        build/venv/bin/pip install --quiet --disable-pip-version-check -r tests/requirements.txt &&
        cp tests/requirements.txt build/venv/
}

# Unpacks only the command, since installing Debian's package would start a second engine.
unpack_docker_command() {
    local package=docker.io
    apt-cache show $package &>/dev/null || as_root apt-get -qq update || true
    ! apt-cache show docker-cli &>/dev/null || package="docker-cli"
    say "Unpacking the docker command into build/tools"
    mkdir -p build/tools
    (cd build/tools && apt-get -qq -o APT::Sandbox::User="$(id -un)" download $package &&
        dpkg-deb --fsys-tarfile ./*.deb | tar -x --strip-components=3 ./usr/bin/docker &&
        rm ./*.deb)
}

need_docker() {
    if ! have docker && have apt-get && [[ -S /var/run/docker.sock || -n ${DOCKER_HOST-} ]]; then
        unpack_docker_command || true
    fi
    have docker || fail "Docker is not installed" \
        "on Debian or Ubuntu: sudo apt-get install docker.io" \
        "elsewhere: https://docs.docker.com/engine/install/"
    local answer
    answer=$(docker version 2>&1 >/dev/null) && return
    case ${answer,,} in
    *"permission denied"*)
        fail "$(id -un) may not use Docker" \
            "run 'sudo usermod -aG docker $(id -un)', then log in again; or set up rootless Docker"
        ;;
    *)
        fail "Docker does not answer: $answer" \
            "start it with 'sudo systemctl start docker', or point DOCKER_HOST at a running engine"
        ;;
    esac
}
