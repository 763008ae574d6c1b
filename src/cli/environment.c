#include "environment.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "fawheel/matrix/keys.h"
#include "fawheel/matrix/version.h"
#include "interpreter.h"

const fw_option_group fw_environment_options = {
    "Environment (what is left out comes from the current Python)",
    (const fw_option[]){
        {"python", "VERSION", .help = "3.12, or 3.13t"},
        {"torch", "VERSION", .help = "2.9.1; 2.9.1+cu128 gives the toolkit too"},
        {"cuda", "VERSION", .help = "The CUDA that torch was built for: 12.8"},
        {"rocm", "VERSION", .help = "Or its ROCm: 7.2"},
        {"platform", "NAME", .help = "linux_x86_64, linux_aarch64 or windows_x86_64"},
        FW_INTERPRETER_OPTION,
        {0},
    },
};

void fw_environment_clear(fw_environment *environment)
{
    free(environment->python);
    free(environment->torch);
    free(environment->whole_torch);
    free(environment->toolkit);
    free(environment->platform);
    json_decref(environment->interpreter);
    *environment = (fw_environment){0};
}

const char *fw_environment_torch(const fw_environment *environment)
{
    FW_AUTO_FREE char *whole = fw_label_torch_mark(environment->whole_torch);
    FW_AUTO_FREE char *public = fw_label_torch_mark(environment->torch);
    return fw_equal(whole, public) ? environment->torch : environment->whole_torch;
}

/* Keeps the major and minor version, and a free-threaded Python's "t". NULL gives NULL. */
static char *major_minor(const char *text)
{
    fw_version version = fw_version_parse(text ? text : "");
    return version.count < 2 ? NULL
                             : fw_format("%d.%d%s", version.parts[0], version.parts[1],
                                         fw_equal(version.rest, "t") ? "t" : "");
}

static bool check_versions(const fw_args *args, fw_error *err)
{
    static const char *const examples[][2] = {{"python", "3.12"},
                                              {"torch", "2.9.1"},
                                              {"cuda", "12.8"},
                                              {"rocm", "7.2"},
                                              {"glibc", "2.28"}};
    for (size_t i = 0; i < FW_COUNT(examples); i++) {
        const char *text = fw_args_string(args, examples[i][0]);
        if (text && (fw_version_parse(text).count < 2 ||
                     text[strspn(text, "0123456789abcdefghijklmnopqrstuvwxyz.+")])) {
            fw_fail(err, FW_ERROR_USAGE, "--%s cannot be '%s'", examples[i][0], text);
            return fw_error_hint(err, "give a version such as %s", examples[i][1]);
        }
    }
    const char *torch = fw_args_string(args, "torch");
    if (torch && (strstr(torch, "+cpu") || strstr(torch, "+xpu"))) {
        fw_fail(err, FW_ERROR_USAGE, "torch %s has neither CUDA nor ROCm", torch);
        return fw_error_hint(err, "a GPU extension needs a torch that does, such as 2.9.1+cu128");
    }
    if (!fw_args_flag(args, "cuda") || !fw_args_flag(args, "rocm"))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--cuda and --rocm ask for different wheels");
    return fw_error_hint(err, "keep one of them");
}

/* Takes what is still unknown from a version such as "2.9.1+cu128" or "2.9.1+rocm6.4". */
static void take_torch(fw_environment *environment, const char *torch)
{
    const char *label = strchr(torch, '+');
    if (!environment->torch) {
        environment->torch = fw_copy_n(torch, strcspn(torch, "+"));
        environment->whole_torch = fw_copy(torch);
    }
    if (!label || environment->toolkit)
        return;
    size_t digits = fw_starts_with(label, "+cu") ? strspn(label + 3, "0123456789") : 0;
    environment->rocm = fw_starts_with(label, "+rocm");
    if (environment->rocm)
        environment->toolkit = major_minor(label + strlen("+rocm"));
    else if (digits > 2)
        environment->toolkit = fw_format("%.2s.%.*s", label + 3, (int)digits - 2, label + 5);
}

static bool take_description(fw_environment *environment, const json_t *description, fw_error *err)
{
    const json_t *torch = json_object_get(description, "torch");
    const char *version = fw_json_string(torch, "__version__");
    if (!environment->python)
        environment->python = fw_copy(fw_json_string(description, "version"));
    if (!environment->torch && json_is_boolean(json_object_get(torch, "cxx11_abi")))
        environment->abi = fw_json_flag(torch, "cxx11_abi") ? FW_ABI_CXX11 : FW_ABI_OLD;
    /* With a toolkit of the user's choice, only the release's number counts. */
    FW_AUTO_FREE char *release = version ? fw_copy_n(version, strcspn(version, "+")) : NULL;
    if (version)
        take_torch(environment,
                   environment->toolkit && strstr(version, "+cpu") ? release : version);
    if (!environment->toolkit) {
        const char *rocm = fw_json_string(torch, fw_json_string(torch, "rocm") ? "rocm" : "hip");
        environment->rocm = rocm != NULL;
        environment->toolkit = major_minor(rocm ? rocm : fw_json_string(torch, "cuda"));
    }
    if (environment->python && environment->torch && environment->toolkit)
        return true;
    return version ? fw_fail(err, FW_ERROR_USAGE, "its torch %s has neither CUDA nor ROCm", version)
                   : fw_fail(err, FW_ERROR_USAGE, "it has no torch");
}

static bool ask_python(const fw_call *call, fw_environment *environment, fw_error *err)
{
    environment->interpreter =
        fw_interpreter_find(fw_args_string(call->args, "interpreter"), call->cancel, err);
    if (environment->interpreter && take_description(environment, environment->interpreter, err))
        return true;
    if (err->kind != FW_ERROR_CANCELLED)
        err->kind = FW_ERROR_USAGE;
    fw_error_hint(
        err,
        "activate an environment whose torch is for a GPU, or name its Python with --interpreter%s",
        fw_command_option(call->args->command, "torch")
            ? "; or give the versions, as in --python 3.12 --torch 2.9.1 --cuda 12.8"
            : "");
    return environment->interpreter &&
           fw_error_wrap(err, "%s", fw_json_string(environment->interpreter, "executable"));
}

/* What a matrix does not know may still be a wheel's tag. */
static char *plain_platform(const char *given)
{
    char *plain = given ? fw_key_plain_word(FW_KEY_PLATFORM, given) : NULL;
    return plain ? plain : fw_copy(given);
}

static void take_machine(fw_environment *environment)
{
    struct utsname machine;
    char libc[64] = "";
    environment->platform = fw_format("linux_%s", uname(&machine) == 0 ? machine.machine : "");
    if (!environment->glibc && confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc))
        environment->glibc = fw_version_parse(libc + strcspn(libc, "0123456789")).parts[1];
}

/* It may stand in for another minor version, which the torch's own name gives. */
static bool take_toolkit(const fw_args *args, fw_environment *environment, fw_error *err)
{
    bool rocm = fw_args_flag(args, "rocm");
    const char *option = rocm ? "rocm" : "cuda";
    const char *given = fw_args_string(args, option);
    if (!given)
        return true;
    if (environment->toolkit &&
        (rocm != environment->rocm ||
         fw_version_compare(fw_version_parse(given), fw_version_parse(environment->toolkit), 1)))
        return fw_fail(err, FW_ERROR_USAGE, "torch %s is not built for --%s %s",
                       environment->whole_torch, option, given) ||
               fw_error_hint(err, "leave out one of the two toolkits");
    free(environment->toolkit);
    environment->toolkit = major_minor(given);
    environment->rocm = rocm;
    return true;
}

bool fw_environment_read(const fw_call *call, fw_environment *environment, fw_error *err)
{
    const fw_args *args = call->args;
    if (!check_versions(args, err))
        return false;
    const char *glibc = fw_args_string(args, "glibc");
    *environment = (fw_environment){
        .python = major_minor(fw_args_string(args, "python")),
        .platform = plain_platform(fw_args_string(args, "platform")),
        .glibc = glibc ? fw_version_parse(glibc).parts[1] : 0,
    };
    if (fw_args_flag(args, "torch"))
        take_torch(environment, fw_args_string(args, "torch"));
    bool describes_any = fw_command_option(args->command, "torch");
    if (describes_any && !take_toolkit(args, environment, err))
        return false;
    if (!environment->platform)
        take_machine(environment);
    return (environment->python && environment->torch && environment->toolkit) ||
           ask_python(call, environment, err);
}
