#include "fawheel/matrix/targets.h"

#include <stdlib.h>
#include <string.h>

static size_t length_without_suffix(const char *target)
{
    return strspn(target, "0123456789") ? strspn(target, "0123456789") : strcspn(target, ":");
}

char *fw_target_without_suffix(const char *target)
{
    return fw_copy_n(target, length_without_suffix(target));
}

const char *fw_target_suffix_meaning(const char *target)
{
    switch (target[length_without_suffix(target)]) {
    case '+':
        return "+PTX asks for code that later GPUs can compile, and the wheel gets none for it";
    case 'f':
        return "f asks for the features of its whole family, and the project's own flags decide "
               "those";
    case ':':
        return "its suffix limits code to one setting of the GPU, and this code runs with either";
    default:
        return NULL;
    }
}

bool fw_target_is_jetson(const char *target)
{
    long number = strtol(target, NULL, 10);
    return number == 72 || number == 87 || number == 101 || number == 110;
}

/* NVIDIA's code also runs on the later GPUs of its generation: 80 on 86, but not on 90. */
bool fw_target_runs_on(const char *target, const char *gpu)
{
    char *suffix;
    char *gpu_suffix;
    long own = strtol(target, &suffix, 10);
    long wanted = strtol(gpu, &gpu_suffix, 10);
    if (!own || *gpu_suffix)
        return fw_equal(target, gpu);
    return own == wanted || (own / 10 == wanted / 10 && own < wanted && *suffix != 'a' &&
                             !fw_target_is_jetson(target) && !fw_target_is_jetson(gpu));
}

bool fw_targets_run_on(const fw_strings *targets, const char *gpu)
{
    FW_EACH (target, *targets)
        if (fw_target_runs_on(*target, gpu))
            return true;
    return false;
}
