#include "disk.h"

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

/* One torch with its toolkit and a build; and a vendor's image with a few torches. */
#define LEAST_DISK (10 * FW_GIB)
#define AMPLE_DISK (40 * FW_GIB)

void fw_check_disk(const char *folder, const char *mending, fw_findings *findings)
{
    int64_t room = folder ? fw_free_space(folder) : -1;
    if (room < 0) {
        fw_error_hint(fw_findings_add(findings, "disk", FW_HEALTH_NOTE,
                                      "the engine's disk cannot be seen from here"),
                      "keep %s free there; each job checks before it downloads",
                      fw_size_label(AMPLE_DISK).text);
        return;
    }
    fw_health health = room < AMPLE_DISK ? FW_HEALTH_WARNING : FW_HEALTH_OK;
    fw_error *words =
        fw_findings_add(findings, "disk", room < LEAST_DISK ? FW_HEALTH_FAILED : health,
                        "%s free in %s", fw_size_label(room).text, folder);
    if (room < AMPLE_DISK)
        fw_error_hint(words, "a job needs %s; run `fawheel cache prune`, or %s",
                      fw_size_label(LEAST_DISK).text, mending);
}
