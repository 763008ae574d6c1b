#include "fawheel/source/survey.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/files.h"
#include "fawheel/base/json.h"

#define LARGEST_TEXT 262144
#define KEPT \
    "@(setup.py|pyproject.toml|setup.cfg|PKG-INFO|.gitmodules|__init__.py|?(_)version.@(py|txt))"
#define CODE "*.@(py|cu|cuh|h|hpp|cpp|hip)"
#define IN_EVERY_JOB "@(torch|setuptools|wheel|ninja|packaging|psutil|pip|cmake)?([^a-zA-Z_-]*)"
#define QUOTED "[ \t]*[=:][ \t]*[\"']([^\"'\n]+)[\"']"

typedef struct {
    json_t *texts; /* By path, those that are KEPT. */
    bool has_gpu_code;
    bool has_extension; /* Some Python file speaks of torch's CUDAExtension. */
    bool has_cmake;
} findings;

static bool is_like(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Appends the last group of each match that the list lacks. `text` may be NULL. */
static void find_all(const char *pattern, const char *text, fw_strings *list)
{
    regex_t compiled;
    regmatch_t spans[4];
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE) != 0)
        abort();
    for (int flags = 0; text && regexec(&compiled, text, FW_COUNT(spans), spans, flags) == 0;
         flags = REG_NOTBOL) {
        regmatch_t last = spans[compiled.re_nsub];
        FW_AUTO_FREE char *word = fw_copy_n(text + last.rm_so, (size_t)(last.rm_eo - last.rm_so));
        if (!fw_strings_contain(list, word))
            fw_strings_take(list, FW_STEAL(word));
        text += spans[0].rm_eo;
    }
    regfree(&compiled);
}

static void find_first(const char *pattern, const char *text, char **found)
{
    FW_AUTO_STRINGS fw_strings all = {0};
    find_all(pattern, *found ? NULL : text, &all);
    *found = all.count ? FW_STEAL(all.items[0]) : *found;
}

static bool read_member(fw_archive *tar, const char *name, findings *found, fw_survey *survey,
                        fw_error *err)
{
    static const char *const libraries[] = {"curand", "cufft", "nvrtc"};
    FW_AUTO_TEXT fw_text content = {0};
    char block[65536];
    ssize_t length = 0;
    while (content.length < LARGEST_TEXT &&
           (length = fw_archive_read(tar, block, sizeof block, err)) > 0)
        fw_text_add_n(&content, block, (size_t)length);
    const char *text = fw_text_string(&content);
    found->has_extension |= fw_ends_with(name, ".py") && strstr(text, "CUDAExtension");
    for (size_t i = 0; i < FW_COUNT(libraries); i++) {
        FW_AUTO_FREE char *include = fw_format("include <%s", libraries[i]);
        if (strstr(text, include) && !fw_strings_contain(&survey->toolkit_libraries, libraries[i]))
            fw_strings_add(&survey->toolkit_libraries, libraries[i]);
    }
    if (is_like(KEPT, fw_base_name(name)))
        json_object_set_new_nocheck(found->texts, name, fw_json_text(text));
    return length >= 0;
}

static bool read_tar(const char *path, findings *found, fw_survey *survey, fw_error *err)
{
    FW_AUTO(fw_archive_close) fw_archive *tar = fw_archive_open(path, err);
    fw_member member;
    int status = -1;
    while (tar && (status = fw_archive_next(tar, &member, err)) > 0) {
        const char *file = fw_base_name(member.name);
        found->has_gpu_code |= is_like("*.@(cu|hip)", file);
        found->has_cmake |= fw_equal(file, "CMakeLists.txt");
        if (member.kind == FW_MEMBER_FILE && (is_like(KEPT, file) || is_like(CODE, file)) &&
            !read_member(tar, member.name, found, survey, err))
            return false;
    }
    return status == 0;
}

static const char *text_in(const findings *found, const char *directory, const char *file)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", directory, file);
    return fw_json_string(found->texts, fw_starts_with(path, "./") ? path + 2 : path);
}

/* The folder nearest the top whose setup.py makes an extension; NULL if there is none. */
static char *find_directory(const findings *found)
{
    const char *best = NULL;
    FW_EACH_MEMBER (path, text, found->texts)
        if (is_like("*/setup.py", path) && strstr(json_string_value(text), "CUDAExtension") &&
            (!best || strlen(path) < strlen(best)))
            best = path;
    return best ? fw_copy_n(best, strlen(best) - strlen("/setup.py")) : NULL;
}

static bool check_buildable(const findings *found, const char *directory, fw_error *err)
{
    const char *setup = text_in(found, directory, "setup.py");
    FW_AUTO_FREE char *backend = NULL;
    FW_AUTO_FREE char *other = find_directory(found);
    find_first("^build-backend" QUOTED, text_in(found, directory, "pyproject.toml"), &backend);
    bool calls_cmake = setup ? (strcasestr(setup, "cmake") || strstr(setup, "skbuild")) &&
                                   !strstr(setup, "CUDAExtension")
                             : !other;
    if (found->has_cmake && calls_cmake)
        fw_fail(err, FW_ERROR_FAILED, "it builds with CMake");
    else if (!found->has_gpu_code && !found->has_extension)
        fw_fail(err, FW_ERROR_FAILED, "it has no GPU code to compile");
    else if (!setup)
        fw_fail(err, FW_ERROR_FAILED, "it has no %s/setup.py%s%s", directory,
                backend ? ", and builds with " : "", backend ? backend : "");
    else if (!found->has_extension)
        fw_fail(
            err, FW_ERROR_FAILED,
            "its setup.py makes no CUDAExtension, so it compiles at run time or by other means");
    else
        return true;
    if (!setup && other)
        return fw_error_hint(err, "add \"directory\": \"%s\" to its project file", other);
    return fw_error_hint(
        err,
        "fawheel drives only a setup.py that uses torch's CUDAExtension; build this one with pip");
}

static void read_identity(const findings *found, fw_survey *survey)
{
    const char *setup = text_in(found, survey->directory, "setup.py");
    const char *toml = text_in(found, survey->directory, "pyproject.toml");
    const char *info = text_in(found, survey->directory, "PKG-INFO");
    const char *project = toml ? strstr(toml, "[project]") : NULL;
    const char *call = NULL;
    for (const char *at = setup; (at = strstr(at, "setup(")); at++)
        call = at;
    find_first("^Name: *([^ \r]+)", info, &survey->name);
    find_first("^name" QUOTED, project, &survey->name);
    find_first("setup\\([ \t\r\n]*name" QUOTED, call, &survey->name);
    find_first("^(PACKAGE|package|library|LIBRARY)_(NAME|name)" QUOTED, setup, &survey->name);
    find_first("^ {1,4}name" QUOTED, call, &survey->name);
    find_first("^name *= *([^ \r]+)", text_in(found, survey->directory, "setup.cfg"),
               &survey->name);

    find_first("^Version: *([^ +\r]+)", info, &survey->version);
    find_first("^version" QUOTED, project, &survey->version);
    find_first("[ \t(,]version" QUOTED, call, &survey->version);
    find_first("^(__version__|VERSION|version)" QUOTED, setup, &survey->version);
    find_first("^([0-9][^ \r]*)", text_in(found, survey->directory, "version.txt"),
               &survey->version);
    FW_EACH_MEMBER (path, text, found->texts)
        if (is_like("?(src/)+([!/])/+([!/]).py", path))
            find_first("^__version__" QUOTED, json_string_value(text), &survey->version);
}

static void read_requirements(const char *toml, fw_strings *requirements)
{
    const char *table = toml ? strstr(toml, "[build-system]") : NULL;
    const char *start = table ? strstr(table, "\nrequires") : NULL;
    const char *end = start ? strstr(start, "]\n") : NULL;
    FW_AUTO_FREE char *list = end ? fw_copy_n(start, (size_t)(end - start)) : NULL;
    FW_AUTO_STRINGS fw_strings all = {0};
    find_all(strchr(list ? list : "", '"') ? "\"([^\"]+)\"" : "'([^']+)'", list, &all);
    FW_EACH (requirement, all)
        if (!is_like(IN_EVERY_JOB, *requirement))
            fw_strings_add(requirements, *requirement);
}

static bool survey_files(const findings *found, const char *directory, fw_survey *survey,
                         fw_error *err)
{
    survey->directory =
        directory || text_in(found, ".", "setup.py") ? fw_copy(directory) : find_directory(found);
    survey->directory = survey->directory ? survey->directory : fw_copy(".");
    if (!check_buildable(found, survey->directory, err))
        return false;
    const char *setup = text_in(found, survey->directory, "setup.py");
    read_identity(found, survey);
    read_requirements(text_in(found, survey->directory, "pyproject.toml"), &survey->build_requires);
    if (!survey->build_requires.count)
        find_all("^(import|from) (numpy|Cython|pybind11)\\b", setup, &survey->build_requires);
    find_all("[\"']([A-Z0-9_]*FORCE_BUILD)[\"']", setup, &survey->force_variables);
    find_all("^[ \t]*path *= *([^\r]+)", text_in(found, ".", ".gitmodules"), &survey->submodules);
    survey->knows_rocm = strstr(setup, "version.hip") || strstr(setup, "ROCM_HOME");
    return true;
}

bool fw_source_survey(const fw_source *source, const char *directory, fw_survey *survey,
                      fw_error *err)
{
    FW_AUTO_JSON json_t *texts = json_object();
    findings found = {.texts = texts};
    return read_tar(source->tar_path, &found, survey, err) &&
           survey_files(&found, directory, survey, err);
}

void fw_survey_clear(fw_survey *survey)
{
    free(survey->name);
    free(survey->version);
    free(survey->directory);
    fw_strings *lists[] = {&survey->submodules, &survey->force_variables, &survey->build_requires,
                           &survey->toolkit_libraries};
    for (size_t i = 0; i < FW_COUNT(lists); i++)
        fw_strings_clear(lists[i]);
}
