#include "pinning.h"

#include <string.h>

#include "cli.h"
#include "fawheel/executor/image.h"
#include "fawheel/plan/pins.h"

static bool is_used(const fw_plan *plan, const char *name)
{
    FW_EACH (job, plan->jobs)
        if (fw_equal(fw_pins_name(job), name))
            return true;
    return false;
}

static bool add_pin(const fw_call *call, const fw_plan *plan, const char *word, json_t *pins,
                    fw_error *err)
{
    const char *at = strchr(word, '@');
    if (!at || !fw_is_image_digest(at + 1)) {
        fw_fail(err, FW_ERROR_USAGE, "--pin takes an image's name, @sha256: and 64 hex digits");
        return fw_error_hint(err, "`fawheel plan --pin-images` shows them");
    }
    FW_AUTO_FREE char *name = fw_copy_n(word, (size_t)(at - word));
    const char *earlier = fw_json_string(pins, name);
    if (earlier && !fw_equal(earlier, at + 1)) {
        fw_fail(err, FW_ERROR_USAGE, "--pin gives two digests for %s", name);
        return fw_error_hint(err, "keep one of them");
    }
    if (!earlier && !is_used(plan, name))
        fw_cli_warn(call, "--pin has no effect on %s, which no job names", name);
    json_object_set_new(pins, name, json_string(at + 1));
    return true;
}

json_t *fw_pinning_read(const fw_call *call, const fw_plan *plan, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings words = {0};
    FW_EACH (value, *fw_args_list(call->args, "pin"))
        fw_strings_split(&words, *value, ", \t\r\n");
    FW_AUTO_JSON json_t *pins = json_object();
    FW_EACH (word, words)
        if (!add_pin(call, plan, *word, pins, err))
            return NULL;
    return FW_STEAL(pins);
}

bool fw_pinning_resolve(const fw_call *call, const fw_plan *plan, json_t *pins, fw_error *err)
{
    FW_EACH (job, plan->jobs) {
        const char *name = fw_pins_name(job);
        if (!name || json_object_get(pins, name))
            continue;
        FW_AUTO_ERROR fw_error problem = {0};
        FW_AUTO_FREE char *digest = fw_registry_digest(name, call->cancel, &problem);
        if (!fw_cancel_check(call->cancel, err))
            return false;
        if (!digest)
            fw_cli_warn(call, FW_NOT_PINNED, name, problem.message);
        json_object_set_new(pins, name, fw_json_text(digest));
    }
    return true;
}
