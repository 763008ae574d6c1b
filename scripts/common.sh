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
    libgit2-dev) pkg-config --atleast-version 1.1 libgit2 ;;
    lib*-dev | nettle-dev)
        local name=${1%-dev}
        pkg-config --exists "$name" || pkg-config --exists "${name#lib}"
        ;;
    ninja-build) command -v ninja ;;
    python3-dev) test -e "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ;;
    python3-pip) python3 -m pip --version ;;
    python3-venv) python3 -m ensurepip --version ;;
    busybox-static) command -v busybox && ! ldd "$(command -v busybox)" ;;
    debian-archive-keyring) test -e /usr/share/keyrings/debian-archive-keyring.gpg ;;
    dpkg-dev) command -v dpkg-shlibdeps ;;
    groff-base) command -v groff ;;
    ca-certificates) test -e /etc/ssl/certs/ca-certificates.crt -o -d /etc/pki/ca-trust/extracted ;;
    uidmap) command -v newuidmap ;;
    *) command -v "$1" ;;
    esac >/dev/null 2>&1
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# What dnf calls a Debian package. A library is asked for by what it provides, as names differ
# between releases: Red Hat 8 has a libgit2-devel that is too old, and a libgit2_1.7-devel.
rpm_name() {
    case $1 in
    libc6-dev) echo glibc-devel ;;
    libcurl4-openssl-dev) echo 'pkgconfig(libcurl)' ;;
    libgit2-dev) echo 'pkgconfig(libgit2) >= 1.1' ;;
    libarchive-dev | libelf-dev | nettle-dev) echo "pkgconfig(${1%-dev})" ;;
    libjansson-dev) echo 'pkgconfig(jansson)' ;;
    libcmocka-dev) echo 'pkgconfig(cmocka)' ;;
    libclang-rt-dev) echo compiler-rt ;;
    pkg-config) echo pkgconf-pkg-config ;;
    g++) echo gcc-c++ ;;
    clang-format | clang-tidy) echo clang-tools-extra ;;
    shellcheck) echo ShellCheck ;;
    python3-venv) echo python3 ;;
    python3-dev) echo python3-devel ;;
    busybox-static) echo busybox ;;
    debian-archive-keyring) echo debian-keyring ;;
    uidmap) echo shadow-utils ;;
    *) echo "$1" ;;
    esac
}

install_with_apt() {
    local apt=(as_root env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300)
    # One broken third-party source fails the update, and need not stop the install.
    "${apt[@]}" update || true
    "${apt[@]}" install -y --no-install-recommends "$@"
}

# Red Hat's family keeps libgit2 in EPEL, and ninja and some headers in a repository that is off by
# default. That one is enabled for this call alone, under each of the names that it has.
install_with_dnf() {
    local dnf=(as_root dnf install --assumeyes --quiet --setopt=install_weak_deps=False)
    "${dnf[@]}" "$@" 2>/dev/null && return
    say "Trying again with the repositories EPEL and CRB"
    "${dnf[@]}" epel-release || true
    local repository extra=()
    while read -r repository _; do
        [[ ${repository,,} != @(crb|powertools|codeready-builder-*-@(x86_64|aarch64|rhui)-rpms|ol*_codeready_builder) ]] ||
            extra+=("--enablerepo=$repository")
    done < <(as_root dnf repolist --all --quiet)
    "${dnf[@]}" "${extra[@]}" "$@"
}

# Installs those of the packages that are missing. They are named as in Debian.
need_packages() {
    local package missing=() manager=apt by_hand
    # Either family can have the other's package manager, but only one knows its own packages.
    have dnf && ! dpkg --status dpkg &>/dev/null && manager=dnf
    for package; do
        have "$package" && continue
        [[ $manager == apt ]] || package=$(rpm_name "$package")
        missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if [[ $manager == dnf ]]; then
        by_hand="as root, with EPEL and CRB enabled unless this is Fedora, run: dnf install ${missing[*]@Q}"
    else
        have apt-get || fail "missing, by their names in Debian: ${missing[*]}" \
            "install your system's equivalents, then run this again"
        by_hand="as root, run: apt-get update && apt-get install ${missing[*]}"
    fi
    ((EUID == 0)) || have sudo || fail "missing packages: ${missing[*]}" "$by_hand"
    say "Installing ${missing[*]}"
    "install_with_$manager" "${missing[@]}" >/dev/null || fail "cannot install ${missing[*]}" "$by_hand"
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
