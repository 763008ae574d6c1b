/* Signatures by SSH keys, made and checked by `ssh-keygen -Y` in the namespace "fawheel". For any
 * thread. */
#pragma once

#include "fawheel/base/cancel.h"

#define FW_SIGNATURE_SUFFIX ".sig"

/* All zeroes neither signs nor checks. */
typedef struct {
    const char *key; /* Borrowed. The path of a private key, or of an agent's public one. */
    const char *signers_path; /* Borrowed. */
    const fw_cancel *cancel;

    /* Private. */
    char *signers;
    char *own_key;
} fw_signing;

/* Once the first three members are set: tries the key, and reads the allowed signers. Errors are
 * FW_ERROR_USAGE. */
FW_MUST_USE bool fw_signing_open(fw_signing *signing, fw_error *err);
#define FW_AUTO_SIGNING FW_AUTO(fw_signing_clear)
void fw_signing_clear(fw_signing *signing);

/* Both accept NULL. Whoever signs also checks what goes into that work. */
bool fw_signing_signs(const fw_signing *signing);
bool fw_signing_checks(const fw_signing *signing);

/* The signature of the file, for the caller to free. */
FW_MUST_USE char *fw_sign(const fw_signing *signing, const char *path, fw_error *err);
/* The allowed signer who made `signature` of the file, for the caller to free. Without a list of
 * them, only the own key is allowed. `signature` may be NULL. */
FW_MUST_USE char *fw_signer(const fw_signing *signing, const char *path, const char *signature,
                            fw_error *err);

/* The same two, for a signature that lies beside the file. */
FW_MUST_USE bool fw_sign_beside(const fw_signing *signing, const char *path, fw_error *err);
FW_MUST_USE bool fw_is_signed_beside(const fw_signing *signing, const char *path, fw_error *err);
