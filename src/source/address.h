/* The address of a repository or an index, with its credentials kept apart. */
#pragma once

#include "fawheel/base/error.h"
#include "fawheel/base/text.h"

typedef struct {
    char *url;   /* A URL, scp-like "host:path" or local path; it has no login. */
    char *login; /* "user" or "user:password", still percent-encoded; or NULL. */
} fw_address;

#define FW_AUTO_ADDRESS FW_AUTO(fw_address_clear)

FW_MUST_USE fw_address fw_address_parse(const char *text);
void fw_address_clear(fw_address *address);

/* The path on this machine, for the caller to free; NULL if the address is remote. */
FW_MUST_USE char *fw_address_path(const fw_address *address);

/* `url` as an address. If it has no login, it gets that of `from` when their origins agree. */
FW_MUST_USE fw_address fw_address_follow(const fw_address *from, const char *url);
/* Where a submodule's `url` leads, by git's rules: "../x" is a sibling of `parent`. */
FW_MUST_USE fw_address fw_address_of_submodule(const fw_address *parent, const char *url);

/* Takes a URL's query, which may hold a token, out of the error's message. Returns false. */
bool fw_address_redact_error(fw_error *err);

/* The decoded parts of the login, for the caller to free; "" where there is none. */
FW_MUST_USE char *fw_address_user(const fw_address *address);
FW_MUST_USE char *fw_address_password(const fw_address *address);
