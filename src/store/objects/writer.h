/* Writing to a store of objects. The caller of these holds the writer's lock. */
#pragma once

#include <pthread.h>

#include "listing.h"

typedef struct {
    fw_writer writer;
    fw_objects *objects;
    bool clobber;
    bool dry_run;
    pthread_mutex_t lock;
    fw_listing listing; /* As last read or written. */
} fw_object_writer;

/* Each does what its namesake in store.h says. */
FW_MUST_USE bool fw_object_writer_put(fw_object_writer *self, fw_put *put, fw_error *err);
FW_MUST_USE bool fw_object_writer_show(fw_object_writer *self, const fw_site *site, size_t *changed,
                                       fw_error *err);
