#include "paces.h"

#include "fawheel/base/files.h"
#include "fawheel/protocol/record.h"

#define FORMAT 1
#define FOLDER "notes"
#define NAME "paces.json"

json_t *fw_paces_load(void)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *path = fw_cache_path(FOLDER "/" NAME);
    FW_AUTO_JSON json_t *file = path && fw_is_file(path) ? fw_json_read_file(path, &ignored) : NULL;
    json_t *paces = json_object_get(file, "paces");
    return fw_json_integer(file, "format") == FORMAT && json_is_object(paces) ? json_incref(paces)
                                                                              : json_object();
}

bool fw_paces_learn(const fw_outcomes *outcomes)
{
    FW_AUTO_JSON json_t *paces = fw_paces_load();
    bool changed = false;
    FW_EACH (outcome, *outcomes) {
        double pace = fw_record_read_report(outcome->record).pace;
        if (outcome->state == FW_JOB_PRESENT || pace <= 0)
            continue;
        FW_AUTO_FREE char *name = fw_job_pace_name(outcome->job);
        json_object_set_new(paces, name, json_real(pace));
        changed = true;
    }
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *folder = changed ? fw_cache_folder(FOLDER, &ignored) : NULL;
    FW_AUTO_FREE char *path = folder ? fw_format("%s/" NAME, folder) : NULL;
    FW_AUTO_JSON json_t *file = json_pack("{sisO}", "format", FORMAT, "paces", paces);
    FW_AUTO_FREE char *text = fw_json_pretty(file);
    return path && fw_file_refresh(path, text, &changed, &ignored);
}
