/* What a container is to be, and the body of a request to create it. */
#pragma once

#include "api.h"

typedef struct {
    const char *volume; /* NULL: an anonymous volume, which goes with the container. */
    const char *target;
} fw_mount;

/* A zeroed member keeps the default of the image or the engine. A limit that the engine cannot
 * enforce is left out. Nothing here can grant privileges or mount a folder of the host. */
typedef struct {
    const char *image;
    const char *platform; /* "linux_aarch64" */
    const char *name;     /* For people: made valid and unique, so a job id will do. */
    fw_strings command;   /* The program and its arguments; replaces the image's entrypoint. */
    const char *user;
    const fw_mount *mounts;
    size_t mount_count;
    int64_t memory; /* Bytes, with no swap on top. */
    double cpus;
    bool low_priority;  /* Gets a small share of a CPU that others want too. */
    int64_t stack_size; /* Bytes. */
    const char *network;
    bool init; /* Process 1 forwards signals and reaps orphans, if the engine has such a program. */
    fw_gpu gpu;
} fw_container_spec;

/* Holds only what `engine` can do. Makes no call. */
FW_MUST_USE json_t *fw_container_spec_to_json(const fw_engine *engine,
                                              const fw_container_spec *spec);
