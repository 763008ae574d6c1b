#include "credential_helper.h"

#include "fawheel/base/process.h"

#define TIME_LIMIT_SECONDS 120 /* Someone may be typing a passphrase. */

json_t *fw_credential_helper_get(const char *name, const char *server, const fw_cancel *cancel,
                                 fw_error *err)
{
    FW_AUTO_FREE char *program = fw_format("docker-credential-%s", name);
    FW_AUTO_TEXT fw_text output = {0};
    const char *const words[] = {program, "get", NULL};
    bool succeeded = false;
    if (fw_process_ask(&(fw_question){words, server, TIME_LIMIT_SECONDS, cancel, NULL}, &output,
                       &succeeded, err)) {
        FW_AUTO_JSON json_t *answer = json_loads(fw_text_string(&output), 0, NULL);
        if (succeeded && json_is_object(answer))
            return FW_STEAL(answer);
        if (fw_starts_with(fw_text_string(&output), "credentials not found"))
            return json_object();
        fw_fail(err, FW_ERROR_FAILED, succeeded ? "its answer is not JSON" : "it failed");
    }
    fw_error_wrap(err, "%s", program);
    return NULL;
}
