#include "reference.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/text.h"
#include "fawheel/http/url.h"

/* The grammar of the OCI distribution specification. */
#define HOST "([a-zA-Z0-9][a-zA-Z0-9.-]*|\\[[0-9a-fA-F:]+\\])(:[0-9]+)?"
#define COMPONENT "[a-z0-9]+((\\.|__?|-+)[a-z0-9]+)*"
#define TAG "[a-zA-Z0-9_][a-zA-Z0-9_.-]*"
#define DIGEST "[a-z0-9]+:[0-9a-f]+"
#define REFERENCE "^(" HOST "/)?" COMPONENT "(/" COMPONENT ")*(:" TAG ")?(@" DIGEST ")?$"

enum {
    LONGEST_REFERENCE = 600
};

static bool is_valid(const char *text)
{
    regex_t grammar;
    if (regcomp(&grammar, REFERENCE, REG_EXTENDED | REG_NOSUB) != 0)
        abort();
    bool valid = strlen(text) <= LONGEST_REFERENCE && regexec(&grammar, text, 0, NULL, 0) == 0;
    regfree(&grammar);
    return valid;
}

char *fw_registry_name(const char *server)
{
    const char *separator = strstr(server, "://");
    const char *start = separator ? separator + strlen("://") : server;
    FW_AUTO_FREE char *host = fw_copy_n(start, strcspn(start, "/"));
    bool hub = fw_equal(host, "index.docker.io") || fw_equal(host, "registry-1.docker.io");
    return fw_copy(hub ? FW_DOCKER_HUB : host);
}

static bool names_registry(const char *repository)
{
    return strchr(repository, '/') && (strcspn(repository, ".:") < strcspn(repository, "/") ||
                                       fw_starts_with(repository, "localhost/"));
}

const char *fw_reference_path(const fw_reference *reference)
{
    const char *repository = reference->repository;
    return names_registry(repository) ? strchr(repository, '/') + 1 : repository;
}

bool fw_reference_parse(const char *text, fw_reference *reference, fw_error *err)
{
    if (!is_valid(text)) {
        FW_AUTO_FREE char *shown = fw_url_without_credentials(text);
        fw_fail(err, FW_ERROR_FAILED, "'%.200s' is not the name of an image", shown);
        return fw_error_hint(err, "write [REGISTRY/]NAME[:TAG], with NAME in lower case");
    }
    char *repository = reference->repository = fw_copy_n(text, strcspn(text, "@"));
    char *slash = strrchr(repository, '/');
    char *tag = strchr(slash ? slash : repository, ':');
    if (tag)
        *tag++ = '\0';
    const char *at = strchr(text, '@');
    reference->version = fw_copy(at ? at + 1 : tag ? tag : "latest");
    reference->registry = fw_registry_name(names_registry(repository) ? repository : FW_DOCKER_HUB);
    return true;
}

void fw_reference_clear(fw_reference *reference)
{
    free(reference->registry);
    free(reference->repository);
    free(reference->version);
    *reference = (fw_reference){0};
}
