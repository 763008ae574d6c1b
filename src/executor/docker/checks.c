/* An engine's disk and emulation, as far as they can be seen from here. */

#include <string.h>

#include "engine.h"
#include "executor/disk.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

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
    fw_check_disk(engine->local ? engine->data_root : NULL, "see what `docker system df` shows",
                  findings);
    if (fw_equal(engine->os, "linux"))
        check_emulation(engine, findings);
}
