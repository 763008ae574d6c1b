# fawheel itself. It needs an engine's socket, and a folder for the matrix and the wheels:
#   docker build --tag fawheel .
#   docker run --rm -it --user "$(id -u):$(stat -c %g /var/run/docker.sock)" \
#       --volume /var/run/docker.sock:/var/run/docker.sock --volume "$PWD:/work" fawheel doctor
ARG BASE=debian:12-slim

FROM ${BASE} AS build
COPY . /fawheel
RUN /fawheel/scripts/install --packages

FROM ${BASE}
COPY --from=build /fawheel/build/packages/*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/fawheel_*.deb openssh-client \
    && rm -rf /tmp/fawheel_*.deb /var/lib/apt/lists/*
ENV XDG_CACHE_HOME=/work/.cache
WORKDIR /work
ENTRYPOINT ["fawheel"]
