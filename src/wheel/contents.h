/* One pass over a wheel's zip: each member's hash, the metadata files, and the libraries. */
#pragma once

#include <nettle/sha2.h>

#include "binary.h"
#include "fawheel/base/cancel.h"

/* Far above real use: torch has 12,000 members and unpacks to a few GiB. */
#define FW_WHEEL_MAX_MEMBERS 100000
#define FW_WHEEL_MAX_UNPACKED (INT64_C(32) << 30)

typedef struct {
    char *name;
    int64_t size;
    uint8_t sha256[SHA256_DIGEST_SIZE];
} fw_wheel_file;

/* All zeroes is empty. */
typedef struct {
    FW_ARRAY(fw_wheel_file) files; /* Sorted by name. */
    FW_ARRAY(fw_binary) binaries;
    int64_t unpacked_size;
    fw_strings info_folders; /* Each NAME.dist-info at the top. */
    fw_text metadata;        /* The data of a file that is missing is NULL. */
    fw_text wheel;
    fw_text record;
    bool whole; /* The zip could be read to its end. */
} fw_wheel_contents;

/* What is wrong with the zip or a member goes to `problems`. False only if this machine failed. */
FW_MUST_USE bool fw_wheel_contents_read(const char *path, fw_wheel_contents *contents,
                                        fw_strings *problems, const fw_cancel *cancel,
                                        fw_error *err);
/* NULL if there is no such file. */
const fw_wheel_file *fw_wheel_contents_find(const fw_wheel_contents *contents, const char *name);
void fw_wheel_contents_clear(fw_wheel_contents *contents);
