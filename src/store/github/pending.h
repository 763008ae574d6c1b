/* Runs that end together take turns at the release's checksums, records and notes.
 *
 * Each uploads what it has to add as a pending file. The run with the oldest one writes for all,
 * and deletes their files; the others wait for that. This only saves requests: if the writer stalls
 * or was killed, the next takes over, and shared_file.h keeps two writers from losing anything. */
#ifndef FAWHEEL_STORE_GITHUB_PENDING_H
#define FAWHEEL_STORE_GITHUB_PENDING_H

#include "target.h"

/* The shared file whose copies are the pending files. The caller frees it. */
FW_MUST_USE char *fw_pending_name(const fw_target *target);

/* All zeroes is a run without a pending file. */
typedef struct {
    int64_t id; /* Of its file. */
    bool waited;
    bool writes; /* Its turn has come. */
} fw_turn;

/* How many whole pending files the picture has that are older than `id`. */
size_t fw_pending_count(const fw_target *target, int64_t id);

/* On a fresh picture: uploads `text` unless that is done, and waits. Then either `turn->writes` is
 * set and the picture is fresh, or another run has written the text's content. A rerun with the
 * same text takes the place of the run that it repeats. */
FW_MUST_USE bool fw_pending_await(fw_target *target, const char *text, fw_turn *turn,
                                  fw_error *err);

#endif
