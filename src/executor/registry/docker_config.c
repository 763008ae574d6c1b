#include "docker_config.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/base/encoding.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"

char *fw_docker_config_folder(void)
{
    if (fw_getenv("DOCKER_CONFIG"))
        return fw_copy(fw_getenv("DOCKER_CONFIG"));
    const char *home = fw_getenv("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    if (user)
        home = user->pw_dir;
    return fw_format("%s/.docker", home ? home : "");
}

static json_t *read_config(const char *path, fw_error *err)
{
    FW_AUTO_TEXT fw_text content = {0};
    if (fw_is_file(path) && !fw_file_read(path, 16 * FW_MIB, &content, err))
        return NULL;
    const char *text = fw_text_string(&content);
    if (fw_starts_with(text, FW_BYTE_ORDER_MARK))
        text += strlen(FW_BYTE_ORDER_MARK);
    if (!text[strspn(text, " \t\r\n")])
        return json_object();

    /* jansson's own message quotes the text nearby, which may be a password. */
    json_error_t problem;
    json_t *config = json_loads(text, 0, &problem);
    if (!config)
        fw_fail(err, FW_ERROR_USAGE, "%s:%d:%d: invalid JSON", path, problem.line, problem.column);
    return config;
}

char *fw_docker_context_file(const char *folder, const char *name)
{
    return fw_format("%s/contexts/meta/%s/meta.json", folder, fw_sha256(name, strlen(name)).hex);
}

json_t *fw_docker_config_load(const char *folder, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("%s/config.json", folder);
    json_t *config = read_config(path, err);
    if (!config) {
        err->kind = FW_ERROR_USAGE;
        fw_error_hint(err, "mend the file, or point DOCKER_CONFIG at another folder");
    }
    return config;
}

void fw_docker_config_proxies(const json_t *config, const char *address, fw_strings *variables)
{
    static const struct {
        const char *key, *upper, *lower;
    } names[] = {
        {"httpProxy", "HTTP_PROXY", "http_proxy"}, {"httpsProxy", "HTTPS_PROXY", "https_proxy"},
        {"ftpProxy", "FTP_PROXY", "ftp_proxy"},    {"allProxy", "ALL_PROXY", "all_proxy"},
        {"noProxy", "NO_PROXY", "no_proxy"},
    };
    const json_t *proxies = json_object_get(config, "proxies");
    const json_t *settings = json_object_get(proxies, address);
    if (!settings)
        settings = json_object_get(proxies, "default");
    for (size_t i = 0; i < FW_COUNT(names); i++) {
        const char *value = fw_json_string(settings, names[i].key);
        if (value && *value) {
            fw_strings_take(variables, fw_format("%s=%s", names[i].upper, value));
            fw_strings_take(variables, fw_format("%s=%s", names[i].lower, value));
        }
    }
}
