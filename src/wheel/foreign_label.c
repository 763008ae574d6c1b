/* The labels of other publishers: upstream's, Astral's, and those with a date and a commit. */
#include <pthread.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/wheel/label.h"

enum {
    DATE = 1,
    VENDOR,
    TOOLKIT,
    TORCH,
    ABI,
    NEW_OR_OLD,
    REST,
    GROUPS
};

static regex_t pattern;

static void compile_pattern(void)
{
    if (regcomp(&pattern,
                "^([0-9]{8}\\.)?(cu|rocm)([0-9.]+)torch(\\.?[0-9]\\.[0-9]+\\.[0-9]{1,2}|\\.?[0-9]"
                "\\.[0-9]+|[0-9]{2,4})"
                "(\\.?cxx11abi\\.?(true|false))?(\\..*|triton.*|git.*)?$",
                REG_EXTENDED) != 0)
        abort();
}

/* Digits alone end in the patch version: "2100" is 2.10.0, and "291" is 2.9.1. "210" is 2.1.0 only
 * with a CUDA of its time. */
static char *torch_minor(const char *text, const char *toolkit)
{
    text += *text == '.';
    if (text[1] == '.')
        return fw_copy_n(text, 2 + strcspn(text + 2, "."));
    bool is_late = text[1] == '1' && strtol(toolkit, NULL, 10) > 121;
    int digits = strlen(text) == 4 || is_late ? 2 : 1;
    return fw_format("%c.%.*s", text[0], digits, text + 1);
}

char *fw_label_usual_form(const char *label, fw_cxx_abi *abi)
{
    static pthread_once_t compiled = PTHREAD_ONCE_INIT;
    pthread_once(&compiled, compile_pattern);
    regmatch_t spans[GROUPS];
    *abi = strstr(label, "cxx11abitrue")    ? FW_ABI_CXX11
           : strstr(label, "cxx11abifalse") ? FW_ABI_OLD
                                            : FW_ABI_UNKNOWN;
    /* Most labels are as fawheel writes them, and a page reads thousands. */
    const char *torch_part = strstr(label, "torch");
    bool is_plain = !*abi && torch_part && strchr(label, '.') == torch_part + strlen("torch2") &&
                    strchr(label, '.') == strrchr(label, '.');
    if (is_plain || regexec(&pattern, label, GROUPS, spans, 0) != 0)
        return fw_copy(label);
    FW_AUTO_STRINGS fw_strings found = {0};
    for (size_t i = 0; i < GROUPS; i++) {
        size_t length = (size_t)(spans[i].rm_eo - spans[i].rm_so);
        fw_strings_take(&found, fw_copy_n(length ? label + spans[i].rm_so : "", length));
    }
    char **part = found.items;
    if (*part[ABI])
        *abi = fw_equal(part[NEW_OR_OLD], "true") ? FW_ABI_CXX11 : FW_ABI_OLD;
    FW_AUTO_FREE char *toolkit = fw_replace(part[TOOLKIT], ".", "");
    FW_AUTO_FREE char *torch = torch_minor(part[TORCH], toolkit);
    bool is_commit =
        *part[DATE] && *part[REST] && !part[REST][1 + strspn(part[REST] + 1, "0123456789abcdef")];
    return fw_format("%s%storch%s%s", part[VENDOR], toolkit, torch, is_commit ? "" : part[REST]);
}
