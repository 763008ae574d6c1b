/* The two files in which a release describes its wheels. docs/records.md gives their formats. */
#ifndef FAWHEEL_STORE_GITHUB_MANIFESTS_H
#define FAWHEEL_STORE_GITHUB_MANIFESTS_H

#include "fawheel/store/github/releases.h"

#define FW_CHECKSUMS_NAME "SHA256SUMS"
#define FW_RECORDS_NAME "fawheel-records.json"

/* The release's records as an object, by the name of each wheel that the release still has with
 * the recorded bytes. Takes one request, or none if it has no such file. */
FW_MUST_USE json_t *fw_manifests_records(fw_github *github, const fw_release *release,
                                         fw_error *err);

#endif
