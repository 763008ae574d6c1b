/* AWS Signature Version 4. libcurl has its own, but with faults that differ by version. */
#pragma once

#include <time.h>

#include "fawheel/base/text.h"

/* All of it is borrowed. */
typedef struct {
    const char *key_id;
    const char *secret;
    const char *token; /* May be NULL. */
    const char *region;
} fw_s3_login;

/* Appends to `headers`, which are "name: value" with names in lower case, those that sign a
 * request. `url` must have its path and query in their canonical form. */
void fw_s3_sign(const fw_s3_login *login, const char *method, const char *url,
                const char *body_sha256, time_t now, fw_strings *headers);
