#include "fawheel/base/signing.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/encoding.h"
#include "fawheel/base/files.h"
#include "fawheel/base/process.h"
#include "fawheel/base/units.h"

#define NAMESPACE "fawheel"
#define SECONDS 600 /* For a passphrase, or a pack of gigabytes. */
#define KEY_LINE "?(sk-)@(ssh|ecdsa)-+([! \t])+([ \t])AAAA*"

/* What it printed. If it fails, its last line is the error. */
static char *keygen(const fw_signing *signing, const char *const *words, const char *input_path,
                    fw_error *err)
{
    const fw_question question = {.words = words,
                                  .seconds = SECONDS,
                                  .cancel = signing->cancel,
                                  .input_path = input_path,
                                  .keeps_errors = true};
    FW_AUTO_TEXT fw_text output = {0};
    bool succeeded = false;
    if (!fw_process_ask(&question, &output, &succeeded, err)) {
        fw_error_hint(err, "signatures need ssh-keygen from OpenSSH 8.2 or later (openssh-client)");
        fw_error_wrap(err, "ssh-keygen");
        return NULL;
    }
    if (succeeded)
        return fw_text_take(&output);
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, fw_text_string(&output), "\r\n");
    fw_fail(err, FW_ERROR_FAILED, "ssh-keygen: %s",
            lines.count ? lines.items[lines.count - 1] : "it failed");
    return NULL;
}

char *fw_sign(const fw_signing *signing, const char *path, fw_error *err)
{
    const char *words[] = {"ssh-keygen", "-Y", "sign", "-n", NAMESPACE, "-f", signing->key, NULL};
    FW_AUTO_FREE char *output = keygen(signing, words, path, err);
    const char *signature = output ? strstr(output, "-----BEGIN SSH SIGNATURE") : NULL;
    if (output && !signature)
        fw_fail(err, FW_ERROR_FAILED, "ssh-keygen gave no signature");
    if (!signature)
        fw_error_wrap(err, "signing with %s", signing->key);
    return fw_copy(signature);
}

/* A line that names the key, if the signature is of this file. */
static char *key_of(const fw_signing *signing, const char *path, const char *signature_path,
                    fw_error *err)
{
    const char *words[] = {"ssh-keygen", "-Y", "check-novalidate", "-n",
                           NAMESPACE,    "-s", signature_path,     NULL};
    return keygen(signing, words, path, err);
}

static char *find_allowed(const fw_signing *signing, const char *path, const char *signature_path,
                          fw_error *err)
{
    FW_AUTO_MEMORY_FILE fw_memory_file signers = fw_memory_file_of(signing->signers);
    const char *find[] = {"ssh-keygen", "-Y", "find-principals", "-f",
                          signers.path, "-s", signature_path,    NULL};
    FW_AUTO_FREE char *found = keygen(signing, find, NULL, err);
    FW_AUTO_STRINGS fw_strings principals = {0};
    fw_strings_split(&principals, found ? found : "", ",\r\n");
    FW_EACH (principal, principals) {
        const char *verify[] = {"ssh-keygen", "-Y", "verify",   "-n", NAMESPACE,      "-f",
                                signers.path, "-I", *principal, "-s", signature_path, NULL};
        FW_AUTO_FREE char *verdict = keygen(signing, verify, path, err);
        if (verdict)
            return fw_copy(*principal);
    }
    return NULL;
}

char *fw_signer(const fw_signing *signing, const char *path, const char *signature, fw_error *err)
{
    if (!signature) {
        fw_fail(err, FW_ERROR_FAILED, "it is not signed");
        return NULL;
    }
    FW_AUTO_ERROR fw_error cause = {0};
    FW_AUTO_MEMORY_FILE fw_memory_file file = fw_memory_file_of(signature);
    char *signer = signing->signers ? find_allowed(signing, path, file.path, &cause) : NULL;
    if (signer)
        return signer;
    FW_AUTO_FREE char *key = key_of(signing, path, file.path, &cause);
    if (key && !signing->signers && fw_equal(key, signing->own_key))
        return fw_copy(signing->key);
    if (!fw_cancel_check(signing->cancel, err))
        return NULL;
    if (key)
        fw_fail(err, FW_ERROR_FAILED, "it is signed by %.50s, which %s %s", strrchr(key, ' ') + 1,
                signing->signers ? "is not allowed by" : "is not the key",
                signing->signers ? signing->signers_path : signing->key);
    else
        fw_fail(err, FW_ERROR_FAILED, "its signature is not of these bytes");
    return NULL;
}

static bool try_key(fw_signing *signing, fw_error *err)
{
    FW_AUTO_FREE char *signature = fw_sign(signing, "/dev/null", err);
    if (!signature)
        return !err->hint && fw_error_hint(err, "give a private key that only you can read, or the "
                                                "public one of a key in ssh-agent");
    FW_AUTO_MEMORY_FILE fw_memory_file file = fw_memory_file_of(signature);
    signing->own_key = key_of(signing, "/dev/null", file.path, err);
    return signing->own_key;
}

/* ssh-keygen passes over a line that it cannot read, and would then only say that nothing fits. */
static bool read_signers(fw_signing *signing, fw_error *err)
{
    const char *path = signing->signers_path;
    FW_AUTO_TEXT fw_text bytes = {0};
    if (!fw_file_read(path, FW_MIB, &bytes, err))
        return false;
    FW_AUTO_FREE char *text = fw_decode_text(bytes.data, bytes.length);
    signing->signers = fw_replace(text ? text : "", "\r", "");
    FW_AUTO_FREE char *lines = fw_copy(signing->signers);
    int keys = 0;
    char *rest = lines;
    for (int number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        line += strspn(line, " \t");
        if (!*line || *line == '#')
            continue;
        if (fnmatch("*[ \t]" KEY_LINE, line, FNM_EXTMATCH) != 0)
            return fw_fail(err, FW_ERROR_USAGE, "%s:%d: this is not a name and a public key", path,
                           number);
        keys++;
    }
    FW_AUTO_TEXT fw_text ignored = {0};
    bool succeeded = false;
    const fw_question is_there = {(const char *[]){"ssh-keygen", "-?", NULL}, .seconds = SECONDS};
    return (keys || fw_fail(err, FW_ERROR_USAGE, "%s names no key", path)) &&
           (fw_process_ask(&is_there, &ignored, &succeeded, err) ||
            fw_error_hint(err, "install OpenSSH's client") || fw_error_wrap(err, "ssh-keygen"));
}

bool fw_signing_open(fw_signing *signing, fw_error *err)
{
    if ((!signing->key || try_key(signing, err)) &&
        (!signing->signers_path || read_signers(signing, err)))
        return true;
    if (err->kind != FW_ERROR_CANCELLED)
        err->kind = FW_ERROR_USAGE;
    return !err->hint && fw_error_hint(err, "give a file with lines such as "
                                            "`builds@example.org ssh-ed25519 AAAA...`");
}

void fw_signing_clear(fw_signing *signing)
{
    free(signing->signers);
    free(signing->own_key);
}

bool fw_signing_signs(const fw_signing *signing)
{
    return signing && signing->key;
}

bool fw_signing_checks(const fw_signing *signing)
{
    return signing && (signing->key || signing->signers_path);
}

bool fw_sign_beside(const fw_signing *signing, const char *path, fw_error *err)
{
    FW_AUTO_FREE char *signature = fw_sign(signing, path, err);
    FW_AUTO_FREE char *beside = fw_format("%s" FW_SIGNATURE_SUFFIX, path);
    return signature && fw_file_write(beside, signature, strlen(signature), err);
}

bool fw_is_signed_beside(const fw_signing *signing, const char *path, fw_error *err)
{
    FW_AUTO_FREE char *signature = fw_read_beside(path, FW_SIGNATURE_SUFFIX);
    FW_AUTO_FREE char *signer = fw_signer(signing, path, signature, err);
    return signer;
}
