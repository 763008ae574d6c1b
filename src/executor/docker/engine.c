#include "engine.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "api.h"
#include "executor/platform.h"
#include "executor/registry/docker_config.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

/* API versions are 1.N; these are values of N. No single one suits every engine in use. */
enum {
    OLDEST_API = 40,
    PREFERRED_API = 44
};
enum {
    PING_SECONDS = 30,
    PATIENCE_SECONDS = 120
};

/* Ties the life of `text` to the engine. */
static const char *keep(fw_engine *engine, char *text)
{
    fw_strings_take(&engine->texts, text);
    return text;
}

static const char *keep_member(fw_engine *engine, const json_t *object, const char *key)
{
    const char *text = fw_json_string(object, key);
    return keep(engine, fw_copy(text ? text : ""));
}

/* The N of "1.N", or 0. */
static int api_number(const char *version)
{
    int64_t number = 0;
    return version && fw_starts_with(version, "1.") &&
                   fw_parse_integer(version + 2, 1, 999, &number)
               ? (int)number
               : 0;
}

/* The newest API version that the engine serves, or 0 with `err` filled. */
static int ping(const fw_engine *engine, const fw_cancel *cancel, fw_error *err)
{
    fw_api_request call = {.path = "/_ping", .idle_seconds = PING_SECONDS, .cancel = cancel};
    FW_AUTO_API_REPLY fw_api_reply reply = {0};
    if (!fw_api_open(engine, &call, &reply, err))
        return 0;
    int newest = api_number(fw_http_header(reply.response, "Api-Version"));
    if (!newest)
        fw_fail(err, FW_ERROR_UNREACHABLE, "the server there does not speak the Docker Engine API");
    return newest;
}

static bool has_component(const json_t *version, const char *name)
{
    FW_EACH_ITEM (component, json_object_get(version, "Components"))
        if (fw_equal(fw_json_string(component, "Name"), name))
            return true;
    return false;
}

static bool read_version(fw_engine *engine, int newest, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_JSON json_t *version = NULL;
    if (!fw_api_call(engine, &(fw_api_request){.path = "/version", .cancel = cancel}, &version,
                     err))
        return false;
    int oldest = api_number(fw_json_string(version, "MinAPIVersion"));
    int wanted = oldest > PREFERRED_API ? oldest : PREFERRED_API;
    engine->info.api_version = keep(engine, fw_format("1.%d", wanted < newest ? wanted : newest));
    engine->info.version = keep_member(engine, version, "Version");
    engine->info.podman = has_component(version, "Podman Engine");
    /* Podman tells only by refusing a container. */
    engine->info.has_init = engine->info.podman || has_component(version, "docker-init");
    return true;
}

/* Whether a string anywhere in these nested arrays is `text`. */
static bool mentions(const json_t *value, const char *text)
{
    FW_EACH_ITEM (item, value)
        if (mentions(item, text))
            return true;
    return fw_equal(json_string_value(value), text);
}

/* A forwarded socket and Docker Desktop's virtual machine have another kernel or other files. */
static bool is_local(const fw_engine *engine, const json_t *system)
{
    struct utsname here;
    return engine->endpoint.socket && uname(&here) == 0 &&
           fw_equal(here.release, fw_json_string(system, "KernelVersion")) &&
           fw_is_folder(engine->info.data_root);
}

static bool read_info(fw_engine *engine, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_JSON json_t *system = NULL;
    if (!fw_api_call(engine, &(fw_api_request){.path = "/info", .cancel = cancel}, &system, err))
        return false;
    fw_engine_info *info = &engine->info;
    info->os = keep_member(engine, system, "OSType");
    info->architecture = fw_platform_machine(keep_member(engine, system, "Architecture"));
    info->platform = keep(engine, fw_platform_for_wheel(info->os, info->architecture));
    info->data_root = keep_member(engine, system, "DockerRootDir");
    info->cpus = (int)fw_json_integer(system, "NCPU");
    info->memory = fw_json_integer(system, "MemTotal");
    info->rootless = mentions(json_object_get(system, "SecurityOptions"), "name=rootless");
    info->local = is_local(engine, system);

    bool windows = fw_equal(info->os, "windows"); /* Limits work there, but not by cgroups. */
    info->limits_memory = windows || fw_json_flag(system, "MemoryLimit");
    info->limits_cpus = windows || fw_json_flag(system, "CpuCfsQuota");
    engine->info.limits_swap = fw_json_flag(system, "SwapLimit");
    engine->info.weighs_cpus = fw_json_flag(system, "CPUShares");
    engine->info.multi_platform_images =
        mentions(json_object_get(system, "DriverStatus"), "io.containerd.snapshotter.v1");
    return (info->cpus > 0 && info->memory > 0) ||
           fw_fail(err, FW_ERROR_UNREACHABLE, "the engine reports no CPUs or no memory");
}

static bool negotiate(fw_engine *engine, const fw_cancel *cancel, fw_error *err)
{
    int newest = ping(engine, cancel, err);
    if (newest && newest < OLDEST_API) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "the engine at %s has API 1.%d, but 1.%d is needed",
                engine->info.address, newest, OLDEST_API);
        return fw_error_hint(err, "upgrade to Docker 19.03 or Podman 3, or newer");
    }
    if (newest && read_version(engine, newest, cancel, err) && read_info(engine, cancel, err))
        return true;
    return err->kind != FW_ERROR_CANCELLED && fw_endpoint_explain(&engine->endpoint, err);
}

fw_engine *fw_engine_connect(const char *name, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_engine_free) fw_engine *engine = fw_alloc(sizeof *engine);
    FW_AUTO_FREE char *folder = fw_docker_config_folder();
    engine->patience_seconds = PATIENCE_SECONDS;
    engine->config = fw_docker_config_load(folder, err);
    if (!engine->config ||
        !fw_endpoint_resolve(name, folder, engine->config, &engine->endpoint, err))
        return NULL;
    engine->info.address = engine->endpoint.address;
    return negotiate(engine, cancel, err) ? FW_STEAL(engine) : NULL;
}

void fw_engine_free(fw_engine **engine)
{
    if (!*engine)
        return;
    fw_endpoint_clear(&(*engine)->endpoint);
    json_decref((*engine)->config);
    fw_strings_clear(&(*engine)->texts);
    free(FW_STEAL(*engine));
}

bool fw_engine_answers(const fw_engine *engine, const fw_cancel *cancel)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    return ping(engine, cancel, &ignored) != 0;
}
