/* An engine's disk and emulation, as far as they can be seen from here. */

#include <string.h>

#include "engine.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

/* One torch with its toolkit and a build; and a vendor's image with a few torches. */
#define LEAST_DISK (10 * FW_GIB)
#define AMPLE_DISK (40 * FW_GIB)

static void check_disk(const fw_engine_info *engine, fw_findings *findings)
{
    int64_t room = engine->local ? fw_free_space(engine->data_root) : -1;
    if (room < 0) {
        fw_error_hint(fw_findings_add(findings, "disk", FW_HEALTH_NOTE,
                                      "the engine's %s cannot be seen from here",
                                      engine->data_root),
                      "keep %s free there; each job checks before it downloads",
                      fw_size_label(AMPLE_DISK).text);
        return;
    }
    fw_health health = room < AMPLE_DISK ? FW_HEALTH_WARNING : FW_HEALTH_OK;
    fw_error *words =
        fw_findings_add(findings, "disk", room < LEAST_DISK ? FW_HEALTH_FAILED : health,
                        "%s free in %s", fw_size_label(room).text, engine->data_root);
    if (room < AMPLE_DISK)
        fw_error_hint(words,
                      "a job needs %s, and a vendor's image more; see `fawheel cache prune` and "
                      "`docker system df`",
                      fw_size_label(LEAST_DISK).text);
}

static void check_emulation(const fw_engine_info *engine, fw_findings *findings)
{
    const char *other = fw_equal(engine->architecture, "aarch64") ? "x86_64" : "aarch64";
    FW_AUTO_FREE char *path = fw_format("/proc/sys/fs/binfmt_misc/qemu-%s", other);
    FW_AUTO_TEXT fw_text handler = {0};
    FW_AUTO_ERROR fw_error absent = {0};
    /* Without the flag F, the kernel looks for qemu inside the container. */
    const char *flags = engine->local && fw_file_read(path, FW_MIB, &handler, &absent) &&
                                fw_starts_with(handler.data, "enabled")
                            ? strstr(handler.data, "\nflags: ")
                            : NULL;
    if (flags && memchr(flags, 'F', 1 + strcspn(flags + 1, "\n"))) {
        fw_findings_add(findings, "emulation", FW_HEALTH_OK, "--emulate can run %s cells", other);
        return;
    }
    fw_error_hint(
        fw_findings_add(findings, "emulation", FW_HEALTH_NOTE, "none for %s can be seen from here",
                        other),
        "only --emulate needs it: install qemu-user-static and binfmt-support on the engine's "
        "machine");
}

void fw_engine_check(const fw_engine_info *engine, fw_findings *findings)
{
    check_disk(engine, findings);
    if (fw_equal(engine->os, "linux"))
        check_emulation(engine, findings);
}
