/* A project's source distributions on a package index. */
#pragma once

#include "cache.h"

/* Shares the cached sdist of the requested version, downloading it first if it must. */
FW_MUST_USE bool fw_pypi_get(fw_cache_entry *sdist, const fw_source_request *request,
                             fw_error *err);

/* As fw_source_newest_release(). */
FW_MUST_USE char *fw_pypi_newest_release(const fw_source_request *request, fw_error *err);
/* See fw_source_page_links(). */
FW_MUST_USE bool fw_pypi_page_links(const fw_source_request *request, const char *url,
                                    fw_strings *links, fw_error *err);
