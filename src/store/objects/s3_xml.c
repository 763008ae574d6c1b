#include "s3_xml.h"

#include <stdlib.h>
#include <string.h>

#include "request.h"

/* The next element's content as it stands, and moves `xml` past it. */
static char *next_element(const char **xml, const char *name)
{
    FW_AUTO_FREE char *opening = fw_format("<%s>", name);
    FW_AUTO_FREE char *closing = fw_format("</%s>", name);
    const char *start = strstr(*xml, opening);
    const char *end = start ? strstr(start, closing) : NULL;
    if (!end)
        return NULL;
    *xml = end;
    start += strlen(opening);
    return fw_copy_n(start, (size_t)(end - start));
}

char *fw_s3_element(const char *xml, const char *name)
{
    /* Servers differ in how they write each. The ampersand comes last, so that none is read twice.
     */
    static const char *const references[][2] = {{"&quot;", "\""}, {"&#34;", "\""}, {"&apos;", "'"},
                                                {"&#39;", "'"},   {"&lt;", "<"},   {"&gt;", ">"},
                                                {"&#43;", "+"},   {"&amp;", "&"}};
    char *text = next_element(&xml, name);
    for (size_t i = 0; text && strchr(text, '&') && i < FW_COUNT(references); i++) {
        FW_AUTO_FREE char *old = text;
        text = fw_replace(old, references[i][0], references[i][1]);
    }
    return text;
}

bool fw_s3_read_page(const char *xml, const char *prefix, fw_object_visitor *visit, void *context,
                     char **token, fw_error *err)
{
    FW_AUTO_FREE char *truncated = fw_s3_element(xml, "IsTruncated");
    bool goes_on = fw_equal(truncated, "true");
    *token = goes_on ? fw_s3_element(xml, "NextContinuationToken") : NULL;
    if (!strstr(xml, "</ListBucketResult>") || (goes_on && !*token))
        return fw_fail(err, FW_ERROR_UNREACHABLE, "the answer is not a list of S3's");
    for (char *entry; (entry = next_element(&xml, "Contents")); free(entry)) {
        FW_AUTO_FREE char *key = fw_s3_element(entry, "Key");
        FW_AUTO_FREE char *size = fw_s3_element(entry, "Size");
        FW_AUTO_FREE char *etag = fw_s3_element(entry, "ETag");
        if (key && size && fw_starts_with(key, prefix))
            visit(context, key + strlen(prefix),
                  &(fw_object){true, strtoll(size, NULL, 10), fw_version_of_etag(etag)});
    }
    return true;
}
