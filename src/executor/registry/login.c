#include "login.h"

#include <string.h>

#include "fawheel/base/base64.h"
#include "fawheel/base/process.h"
#include "reference.h"

#define TIME_LIMIT_SECONDS 120 /* Someone may be typing a passphrase. */

/* Asks docker-credential-NAME for the login to `server`: an object with Username and Secret, or an
 * empty one if it has none. No error quotes what the program printed. */
static json_t *ask_helper(const char *name, const char *server, const fw_cancel *cancel,
                          fw_error *err)
{
    FW_AUTO_FREE char *program = fw_format("docker-credential-%s", name);
    FW_AUTO_TEXT fw_text output = {0};
    const char *const words[] = {program, "get", NULL};
    bool succeeded = false;
    if (fw_process_ask(&(fw_question){words, server, TIME_LIMIT_SECONDS, .cancel = cancel}, &output,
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

/* Keys are written as a bare host or as a URL. The first kind wins. */
static const json_t *entry_for(json_t *by_server, const char *registry)
{
    const json_t *entry = json_object_get(by_server, registry);
    if (entry)
        return entry;
    const char *server;
    json_object_foreach (by_server, server, entry) {
        FW_AUTO_FREE char *name = fw_registry_name(server);
        if (fw_equal(name, registry))
            return entry;
    }
    return NULL;
}

static void set_if_given(json_t *login, const char *key, const char *value)
{
    if (value && *value)
        json_object_set_new(login, key, fw_json_text(value));
}

static void add_helper_answer(json_t *login, const json_t *answer)
{
    const char *user = fw_json_string(answer, "Username");
    bool token = fw_equal(user, "<token>");
    set_if_given(login, "username", token ? NULL : user);
    set_if_given(login, token ? "identitytoken" : "password", fw_json_string(answer, "Secret"));
}

static bool add_stored_entry(json_t *login, const json_t *entry, fw_error *err)
{
    static const char *const keys[] = {"username", "password", "identitytoken", "registrytoken"};
    for (size_t i = 0; i < FW_COUNT(keys); i++)
        set_if_given(login, keys[i], fw_json_string(entry, keys[i]));

    const char *encoded = fw_json_string(entry, "auth");
    if (!encoded || !*encoded)
        return true;
    FW_AUTO_FREE char *pair = fw_base64_decode(encoded);
    char *colon = pair ? strchr(pair, ':') : NULL;
    if (!colon)
        return fw_fail(err, FW_ERROR_FAILED, "its \"auth\" in config.json is malformed");
    *colon = '\0';
    set_if_given(login, "username", pair);
    set_if_given(login, "password", colon + 1);
    return true;
}

json_t *fw_login_find(const json_t *config, const char *registry, const fw_cancel *cancel,
                      fw_error *err)
{
    const char *server =
        fw_equal(registry, FW_DOCKER_HUB) ? "https://index.docker.io/v1/" : registry;
    const char *helper =
        json_string_value(entry_for(json_object_get(config, "credHelpers"), registry));
    if (!helper)
        helper = fw_json_string(config, "credsStore");

    FW_AUTO_JSON json_t *login = json_object();
    if (helper && *helper) {
        FW_AUTO_JSON json_t *answer = ask_helper(helper, server, cancel, err);
        if (!answer)
            return NULL;
        add_helper_answer(login, answer);
    }
    if (json_object_size(login) == 0 &&
        !add_stored_entry(login, entry_for(json_object_get(config, "auths"), registry), err))
        return NULL;
    if (json_object_size(login))
        set_if_given(login, "serveraddress", server);
    return FW_STEAL(login);
}

bool fw_login_header(const json_t *config, const char *registry, char **header,
                     const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_JSON json_t *login = fw_login_find(config, registry, cancel, err);
    if (json_object_size(login) == 0)
        return login != NULL;
    FW_AUTO_FREE char *text = fw_json_pretty(login);
    /* Docker ignores a login in any other form, and says nothing. */
    FW_AUTO_FREE char *encoded = fw_base64url_encode(text, strlen(text));
    *header = fw_format("X-Registry-Auth: %s", encoded);
    return true;
}
