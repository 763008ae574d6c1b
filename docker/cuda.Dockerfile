# A builder for toolkits that PyTorch has no image for: NVIDIA's devel image, plus the Python
# that runs the driver and a gcc that suits both torch and that nvcc.
#   docker build --build-arg BASE=nvidia/cuda:12.8.1-devel-rockylinux8 - <docker/cuda.Dockerfile
# BASE may be a rockylinux8 or an ubuntu22.04 image. Only the classic builder's syntax is used.
ARG BASE
FROM ${BASE}

# nvcc's own header states the newest gcc that it accepts.
RUN set -eu; \
    limit=$(sed -n 's/^#if __GNUC__ > \([0-9][0-9]*\).*/\1/p' \
        /usr/local/cuda/include/crt/host_config.h | sort -n | tail -n 1); \
    if [ "${limit:-0}" -lt 9 ]; then \
        echo "BASE needs a CUDA devel image whose nvcc accepts gcc 9, as torch does" >&2; \
        exit 1; \
    fi; \
    if command -v dnf >/dev/null; then \
        gcc=$((limit < 13 ? limit : 13)); \
        dnf install -y --setopt=install_weak_deps=False \
            "gcc-toolset-$gcc-gcc-c++" python3.11-devel python3.11-pip; \
        dnf clean all; \
        ln -s "/opt/rh/gcc-toolset-$gcc/root/usr" /opt/gcc; \
        ln -s /usr/bin/python3.11 /usr/local/bin/python3; \
    else \
        gcc=$((limit < 12 ? limit : 12)); \
        apt-get update; \
        DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            "g++-$gcc" ca-certificates python3-dev python3-pip python3-venv; \
        rm -rf /var/lib/apt/lists/*; \
        mkdir -p /opt/gcc/bin; \
        for name in cc gcc; do ln -s "/usr/bin/gcc-$gcc" "/opt/gcc/bin/$name"; done; \
        for name in c++ g++; do ln -s "/usr/bin/g++-$gcc" "/opt/gcc/bin/$name"; done; \
    fi

ENV PATH=/opt/gcc/bin:${PATH}
# NVIDIA's entry point prints a banner into every log.
ENTRYPOINT []

RUN g++ --version && python3 -c 'import pip, sys, venv; assert sys.version_info >= (3, 9)'
