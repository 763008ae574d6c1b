#include "fawheel/base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/text.h"

bool fw_fail(fw_error *err, fw_error_kind kind, const char *format, ...)
{
    char *message;
    FW_FORMAT_ARGUMENTS(message, format);
    fw_error_clear(err);
    *err = (fw_error){.kind = kind, .message = message};
    return false;
}

bool fw_fail_errno(fw_error *err, const char *format, ...)
{
    const char *cause = strerror(errno);
    FW_AUTO_FREE char *context = NULL;
    FW_FORMAT_ARGUMENTS(context, format);
    return fw_fail(err, FW_ERROR_FAILED, "%s: %s", context, cause);
}

bool fw_error_wrap(fw_error *err, const char *format, ...)
{
    FW_AUTO_FREE char *context = NULL;
    FW_FORMAT_ARGUMENTS(context, format);
    FW_AUTO_FREE char *cause = err->message;
    err->message = fw_format("%s: %s", context, cause ? cause : "unknown cause");
    return false;
}

bool fw_error_hint(fw_error *err, const char *format, ...)
{
    char *hint;
    FW_FORMAT_ARGUMENTS(hint, format);
    free(err->hint);
    err->hint = hint;
    return false;
}

bool fw_error_copy(fw_error *to, const fw_error *from)
{
    fw_error copy = {from->kind, fw_copy(from->message), fw_copy(from->hint)};
    fw_error_clear(to);
    *to = copy;
    return false;
}

void fw_error_clear(fw_error *err)
{
    free(err->message);
    free(err->hint);
    *err = (fw_error){0};
}
