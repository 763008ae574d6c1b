#include <ctype.h>
#include <string.h>

#include "checks.h"
#include "fawheel/base/files.h"

/* NULL for a platform whose CPU the readers cannot tell. */
static const char *cpu_of(const char *platform)
{
    static const char *const endings[][2] = {
        {"x86_64", "x86_64"},     {"amd64", "x86_64"}, {"aarch64", "aarch64"},
        {"win_arm64", "aarch64"}, {"i686", "i686"},    {"win32", "i686"},
    };
    for (size_t i = 0; i < FW_COUNT(endings); i++)
        if (fw_ends_with(platform, endings[i][0]))
            return endings[i][1];
    return NULL;
}

/* Python finds an extension by its file's name, and calls the function named after that. */
static bool is_extension(const fw_binary *binary)
{
    const char *file = fw_base_name(binary->path);
    FW_AUTO_FREE char *stem = fw_copy_n(file, strcspn(file, "."));
    return fw_strings_contain(&binary->modules, stem);
}

/* The "312" or "313t" after `marker` in `text`, for the caller to free; or NULL. */
static char *version_after(const char *text, const char *marker)
{
    const char *start = strcasestr(text, marker);
    if (!start || !isdigit((unsigned char)*(start += strlen(marker))))
        return NULL;
    size_t digits = strspn(start, "0123456789");
    return fw_copy_n(start, digits + strspn(start + digits, "dmt"));
}

static void check_python(const fw_examination *exam, const fw_binary *binary)
{
    FW_AUTO_FREE char *built_for =
        version_after(fw_base_name(binary->path), binary->windows ? ".cp" : ".cpython-");
    FW_EACH (library, binary->needed) {
        FW_AUTO_FREE char *linked = binary->windows ? version_after(*library, "python") : NULL;
        /* python3.dll serves every version. */
        if (linked && isdigit((unsigned char)linked[1]) && !built_for)
            built_for = FW_STEAL(linked);
    }
    if (!built_for)
        return;
    FW_AUTO_FREE char *tag = fw_format("cp%s", built_for);
    /* Windows has no "m" in its file names. */
    FW_AUTO_FREE char *abi = fw_replace(exam->name->abi, binary->windows ? "m" : "", "");
    /* A wheel that claims no ABI may carry an extension for each Python. */
    if (!fw_equal(abi, tag) && !fw_equal(abi, "none"))
        fw_add_problem(exam, "%s is for Python %s, and the name says %s", binary->path, tag,
                       exam->name->abi);
}

static void check_extension(const fw_examination *exam, const fw_binary *binary)
{
    const char *platform = exam->name->platform;
    const char *cpu = cpu_of(platform);
    fw_verdict *verdict = exam->verdict;
    fw_strings_add(&verdict->extensions, binary->path);
    if (!verdict->cpu)
        verdict->cpu = fw_copy(binary->cpu);
    if (!verdict->cxx_abi)
        verdict->cxx_abi = binary->cxx_abi;
    if (fw_equal(platform, "any"))
        return;
    if (binary->windows != fw_starts_with(platform, "win") || (cpu && !fw_equal(cpu, binary->cpu)))
        fw_add_problem(exam, "%s is for %s on %s, and the name says %s", binary->path,
                       binary->windows ? "Windows" : "Linux", binary->cpu, platform);
    else
        check_python(exam, binary);
}

static bool is_in_wheel(const fw_wheel_contents *contents, const char *library)
{
    FW_EACH (binary, contents->binaries)
        if (strcasecmp(fw_base_name(binary->path), library) == 0)
            return true;
    return false;
}

void fw_check_libraries(const fw_examination *exam)
{
    fw_verdict *verdict = exam->verdict;
    FW_EACH (binary, exam->contents->binaries) {
        if (is_extension(binary))
            check_extension(exam, binary);
        else
            fw_strings_add(&verdict->bundled, binary->path);
        FW_EACH (library, binary->needed)
            if (!fw_strings_contain(&verdict->needed, *library) &&
                !is_in_wheel(exam->contents, *library))
                fw_binary_note(&verdict->needed, *library);
        FW_EACH (path, binary->runpaths)
            fw_binary_note(&verdict->runpaths, *path);
    }
    FW_EACH (path, verdict->runpaths)
        if (!fw_starts_with(*path, "$ORIGIN") && !fw_starts_with(*path, "${ORIGIN}"))
            fw_strings_take(&verdict->warnings,
                            fw_format("RUNPATH has %s, a folder of the builder that would be "
                                      "searched on the user's machine",
                                      *path));
}
