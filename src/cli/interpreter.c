#include "interpreter.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/embedded.h"
#include "fawheel/base/files.h"

#define PATIENCE_SECONDS 60
/* The current folder may be a checkout of torch, or of the project. */
#define LAUNCHER "import sys; sys.path[:] = filter(None, sys.path); exec(sys.argv.pop(1))"

json_t *fw_interpreter_run(const char *script, fw_question how, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("docker/driver/%s", script);
    const char *const words[] = {how.words[0], "-c", LAUNCHER, fw_embedded_find(path)->data,
                                 how.words[1], NULL};
    FW_AUTO_TEXT fw_text output = {0};
    bool succeeded = false;
    how.words = words;
    bool ran = fw_process_ask(&how, &output, &succeeded, err);
    const char *line = NULL;
    for (const char *at = fw_text_string(&output); (at = strstr(at, "\n{\"")); at++)
        line = at;
    json_t *answer =
        ran && succeeded && line ? json_loads(line, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (ran && !answer)
        fw_fail(err, FW_ERROR_FAILED, "it cannot run fawheel's %s", fw_base_name(script));
    if (!answer)
        fw_error_wrap(err, "%s", words[0]);
    return answer;
}

static void add_if_runnable(fw_strings *pythons, const char *folder)
{
    FW_AUTO_FREE char *python = fw_format("%s/python3", folder);
    if (access(python, X_OK) == 0)
        fw_strings_add(pythons, python);
}

static fw_strings candidates(void)
{
    fw_strings pythons = {0};
    const char *active = fw_getenv("VIRTUAL_ENV");
    if (!active && !fw_equal(fw_getenv("CONDA_DEFAULT_ENV"), "base"))
        active = fw_getenv("CONDA_PREFIX");
    if (active) {
        fw_strings_take(&pythons, fw_format("%s/bin/python", active));
        return pythons;
    }
    FW_AUTO_FREE char *own = realpath("/proc/self/exe", NULL);
    if (own)
        *strrchr(own, '/') = '\0';
    FW_AUTO_STRINGS fw_strings folders = {0};
    fw_strings_split(&folders, fw_getenv("PATH") ? fw_getenv("PATH") : "", ":");
    FW_EACH (folder, folders) {
        size_t before = pythons.count;
        FW_AUTO_FREE char *real = realpath(*folder, NULL);
        add_if_runnable(&pythons, *folder);
        /* uvx puts fawheel's own environment before the user's. */
        if (pythons.count > before && !fw_equal(real, own))
            break;
    }
    struct stat status;
    if (lstat(".venv", &status) == 0 && status.st_uid == geteuid()) /* The folder may be shared. */
        add_if_runnable(&pythons, ".venv/bin");
    if (own)
        add_if_runnable(&pythons, own);
    if (!pythons.count)
        fw_strings_add(&pythons, "python3");
    return pythons;
}

json_t *fw_interpreter_find(const char *path, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings pythons = path ? (fw_strings){0} : candidates();
    if (path)
        fw_strings_take(&pythons, fw_format("%s%s", path, fw_is_folder(path) ? "/bin/python" : ""));
    FW_AUTO_JSON json_t *usual = NULL;
    FW_EACH (python, pythons) {
        const char *const words[] = {*python, "--tools"};
        FW_AUTO_JSON json_t *described = fw_interpreter_run(
            "environment/inspect_python.py",
            (fw_question){.words = words, .seconds = PATIENCE_SECONDS, .cancel = cancel}, err);
        if (json_is_object(json_object_get(described, "torch"))) {
            fw_error_clear(err);
            return FW_STEAL(described);
        }
        /* The one to complain of is the user's, and not that of uvx. */
        if (described && (!usual || (python == pythons.items + 1 && fw_getenv("UV")))) {
            json_decref(usual);
            usual = FW_STEAL(described);
        }
    }
    return FW_STEAL(usual);
}
