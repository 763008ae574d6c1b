#include "common.h"

#include <math.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define LARGEST_TEXT (256 * FW_MIB)

bool fw_is_twin_name(const char *name)
{
    return strstr(name, "-manylinux") != NULL;
}

static bool begins_with_twin(const fw_put *put)
{
    return fw_is_twin_name(fw_base_name(put->files.items->path));
}

bool fw_put_is_foreign(fw_put_state state, const char *name)
{
    if (begins_with_twin(state.put))
        return !fw_is_twin_name(name) && state.any_other;
    return state.first == FW_FOUND_OTHER ||
           (state.put->digests && (state.first == FW_FOUND_NOTHING || state.clobber));
}

bool fw_put_may_displace(fw_put_state state, const char *name, const char *place, fw_error *err)
{
    bool leaves_no_plain = begins_with_twin(state.put) && !fw_is_twin_name(name);
    if (state.clobber && !leaves_no_plain)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%s has %s, of another build of this cell", place, name);
    FW_EACH (file, state.put->files)
        if (fw_equal(fw_base_name(file->path), name))
            fw_fail(err, FW_ERROR_FAILED, "%s has %s with other bytes", place,
                    state.put->files.count > 1 ? name : "an asset of this name");
    if (leaves_no_plain)
        return fw_error_hint(err, "upload the plain wheel along with its twin, with --clobber");
    return fw_error_hint(err, "add --clobber to replace it");
}

const char *fw_sidecar_due(const fw_put_file *file, fw_sidecar sidecar, const bool *has)
{
    bool would_unsign = sidecar == FW_SIDECAR_PROVENANCE && has[FW_SIDECAR_PROVENANCE_SIGNATURE] &&
                        !file->sidecars[FW_SIDECAR_PROVENANCE_SIGNATURE];
    return would_unsign ? NULL : file->sidecars[sidecar];
}

bool fw_put_keeps_provenance(const fw_put_file *file, bool tells, fw_error *err)
{
    const char *statement = file->sidecars[FW_SIDECAR_PROVENANCE];
    if (!tells || !statement || !strstr(statement, FW_BARE_STATEMENT))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "to sign it without its record would drop how it was built");
    return fw_error_hint(
        err, "download its address with .intoto.jsonl added, and put that beside %s", file->path);
}

bool fw_sink_to_text(void *context, int64_t offset, const void *bytes, size_t length, fw_error *err)
{
    fw_text *text = context;
    text->length = (size_t)offset;
    fw_text_add_n(text, bytes, length);
    return text->length <= LARGEST_TEXT ||
           fw_fail(err, FW_ERROR_FAILED, "it is larger than the limit of %s",
                   fw_size_label(LARGEST_TEXT).text);
}

bool fw_read_wait_scale(double *scale, fw_error *err)
{
    const char *text = fw_getenv("FAWHEEL_WAIT_PERCENT");
    int64_t percent = 100;
    if (text && !fw_parse_integer(text, 0, 10000, &percent))
        return fw_fail(err, FW_ERROR_USAGE,
                       "FAWHEEL_WAIT_PERCENT is not a whole number from 0 to 10000");
    *scale = (double)percent / 100;
    return true;
}

double fw_backoff_spread(double seconds)
{
    return seconds * (1 + fmod(fw_now() * 1e4, 1) / 4);
}
