/* The seam to where commands run: a Docker engine, a Kubernetes namespace or this machine.
 * An executor knows no job and no pack. Callers ask for its traits, never for its kind.
 *
 * Calls block, return soon after their token fires, and only borrow their arguments. An open
 * executor may be used from many threads. tests/contract/test_executor.py holds each back end to
 * this. */
#pragma once

#include "fawheel/base/findings.h"
#include "fawheel/executor/image.h"
#include "fawheel/host/budget.h"
#include "fawheel/term/progress.h"

#define FW_MOST_EXECUTORS 64
#define FW_LOCAL_ADDRESS "local://"

/* Folders as a command sees them. */
typedef struct {
    const char *work; /* Its tar is unpacked here. */
    const char *cache;
    const char *out;   /* What it leaves here comes back. */
    const char *build; /* Where it should compile, if not in `work`. It has that to itself. */
} fw_paths;

typedef struct fw_executor_ops fw_executor_ops;

/* Its description, for callers to read. */
typedef struct {
    const fw_executor_ops *ops;
    char *cache;      /* Its name; NULL for the default one. */
    fw_resources cap; /* What the user allows; 0 where there is no cap. */
    int machines;     /* Each has the whole budget, and a cache to itself. */

    bool keeps_cache;      /* What one command leaves in its cache, the next finds. */
    bool holds_images;     /* It pulls and builds them ahead, and can tell which it has. */
    bool emulates;         /* It can run commands for another CPU. */
    bool preempts;         /* It may end a command without anyone meaning to. */
    bool sized_by_address; /* Its address sets its size and platform; no machine does. */
    bool is_this_machine;  /* It uses no image, and has one `build` folder for all commands. */

    /* These are set once it is open. */
    char *name;        /* For people; holds no password. An address gives it sooner. */
    char *description; /* A phrase for `doctor`. */
    char *notice;      /* What its user should be told; may be NULL. */
    char *platform;    /* As in a wheel's name. */
    fw_resources size; /* Of one machine. */
    const fw_paths *paths;
    fw_strings proxies; /* "NAME=value" for its commands. They may hold passwords. */
    bool keeps_failed;  /* It can keep a failed command's files for a shell. */
} fw_executor;

/* What holds where an address does not say otherwise. */
typedef struct {
    const char *cache;
    const char *network;
    fw_resources cap;
} fw_executor_defaults;

/* `address` is "ADDRESS[?NAME=VALUE&...]" (docs/machines.md), or NULL for the default engine. Sends
 * nothing; errors are FW_ERROR_USAGE. */
FW_MUST_USE fw_executor *fw_executor_new(const char *address, fw_executor_defaults defaults,
                                         fw_error *err);
/* One that is missing or denies access is an FW_ERROR_UNREACHABLE. */
FW_MUST_USE bool fw_executor_open(fw_executor *executor, const fw_cancel *cancel, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_executor_close(fw_executor **executor);

/* All zeroes is empty. */
typedef FW_ARRAY(fw_executor *) fw_executors;
void fw_executors_close(fw_executors *executors);

/* What the commands on one machine may use together. */
fw_resources fw_executor_budget(const fw_executor *executor);
/* Makes it wait less for an absent engine, as others can take the work. Call it before any run. */
void fw_executor_hurry(fw_executor *executor);
/* Appends what could stop a build on it. Changes nothing. */
void fw_executor_check(const fw_executor *executor, fw_findings *findings);
/* Removes what processes left that are provably dead, and notes that in `progress`. */
FW_MUST_USE bool fw_executor_sweep(const fw_executor *executor, fw_progress *progress,
                                   const fw_cancel *cancel, fw_error *err);

/* Fills the zeroed `image`, and makes it and the cache ready for commands. An image for another
 * platform is an error. */
FW_MUST_USE bool fw_executor_prepare(const fw_executor *executor, fw_image_request request,
                                     fw_image *image, fw_progress *progress,
                                     const fw_cancel *cancel, fw_error *err);
/* With `holds_images`: fills the zeroed `image` if it has one of this name. */
FW_MUST_USE bool fw_executor_find_image(const fw_executor *executor, const char *name,
                                        fw_image *image, const fw_cancel *cancel, fw_error *err);
/* With `keeps_cache`: sets `image` (for the caller to free) to the name of the first one that was
 * prepared for the cache, or NULL. */
FW_MUST_USE bool fw_executor_find_cache(const fw_executor *executor, bool *exists, char **image,
                                        const fw_cancel *cancel, fw_error *err);

/* The values are those of Docker's log frames. */
typedef enum {
    FW_STREAM_OUT = 1, /* An executor may send all output here. */
    FW_STREAM_ERR = 2,
} fw_stream;

/* Receives output on the calling thread. `line` ends in NUL, without its line ending, and is valid
 * during the call. A line of over 4 MiB arrives in pieces. */
typedef void fw_line_function(void *context, fw_stream stream, const char *line, size_t length);

typedef enum {
    FW_GPU_NONE,
    FW_GPU_NVIDIA,
    FW_GPU_AMD,
} fw_gpu;

/* What a command runs on, and with. A zeroed member asks for nothing. */
typedef struct {
    const char *name;     /* For people; any text will do. */
    const char *image;    /* The id of a prepared one. */
    const char *platform; /* Another than the executor's needs `emulates`. */
    bool offline;
    bool budgeted; /* It is held to the budget, and yields the CPU to the machine's other work. */
    int64_t stack_size; /* Bytes. */
    fw_gpu gpu;
} fw_runtime;

typedef struct {
    fw_runtime runtime;
    int tar_fd; /* Seekable. */
    fw_strings command;
    const char *out; /* An existing folder here, which receives the content of `paths->out`. */

    void *context;
    fw_line_function *on_line;
    void (*on_stage)(void *context, const char *stage, const char *detail);
    /* With `keeps_failed`: is asked after a failure, and gives NULL, or a command that opens a
     * shell once `command` has been started again. May be NULL. */
    const char *(*shell_command)(void *context);

    /* Without `keeps_cache`, these two save what would be lost. */
    fw_strings rescue; /* Runs on the same files, with little memory, if `command` was killed. */
    /* Once the call's token fires, the command is asked to stop, and `out` still comes back unless
     * this fires too. May be NULL. */
    const fw_cancel *salvage;
} fw_execution;

typedef struct {
    int code;
    /* Some process was killed for memory, whatever `code` is. Podman may not notice. */
    bool oom_killed;
} fw_exit;

typedef enum {
    FW_FAILURE_OWN,         /* If it failed, it would anywhere. */
    FW_FAILURE_INTERRUPTED, /* Something outside ended it, so another try may do. */
    FW_FAILURE_MEMORY,      /* All its processes were killed at the limit of their own machine. */
    FW_FAILURE_LOST,        /* The engine is gone, or no node takes the pod. */
} fw_failure_kind;

/* All zeroes is empty. Each text may be NULL. */
typedef struct {
    fw_exit exit;
    fw_failure_kind failure;
    char *image_id; /* What really ran, where that may be another than was prepared. */
    char *shell;    /* The user's command that enters what was kept. */
    char *leftover; /* Why its container could not be removed. */
} fw_execution_result;

void fw_execution_result_clear(fw_execution_result *result);

/* True if the command ran to its end, well or not. `out` is filled if it exited with 0; without
 * `keeps_cache`, however it exited. Nothing stays behind but what `result` names. */
FW_MUST_USE bool fw_executor_run(const fw_executor *executor, const fw_execution *execution,
                                 fw_execution_result *result, const fw_cancel *cancel,
                                 fw_error *err);
