#include "targets.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "executor/docker/frames.h"
#include "executor/registry/challenge.h"
#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "fawheel/base/redact.h"
#include "fawheel/base/sha256.h"
#include "fawheel/matrix/model.h"
#include "fawheel/matrix/version.h"
#include "fawheel/pages/own_files.h"
#include "fawheel/pages/wheel_traits.h"
#include "fawheel/plan/plan.h"
#include "fawheel/project/known_versions.h"
#include "fawheel/source/survey.h"
#include "fawheel/wheel/label.h"
#include "publish/checksums.h"
#include "source/listing.h"
#include "store/objects/listing.h"
#include "store/objects/s3_xml.h"
#include "wheel/checks.h"

#define FEW_CELLS 16

static void fuzz_matrix(const char *bytes, size_t size)
{
    static fw_facts *facts;
    FW_AUTO_ERROR fw_error err = {0};
    facts = facts ? facts : fw_facts_load(NULL, NULL, &err);
    FW_AUTO_MATRIX fw_matrix *matrix =
        fw_matrix_parse(bytes, size, "matrix.json", (fw_key_flags){0}, NULL, &err);
    if (!matrix && err.kind != FW_ERROR_USAGE)
        abort();
    bool plannable = matrix && matrix->cells.count <= FEW_CELLS;
    for (size_t i = 0; plannable && i < matrix->cells.count; i++) /* No input may open a file. */
        plannable = fw_facts_project(facts, &matrix->cells.items[i]);
    if (plannable)
        fw_plan_free(fw_plan_make(matrix, facts, &(fw_plan_options){0}, &err));
}

/* The input is a file name, METADATA, WHEEL and RECORD, with a form feed after each. */
static void fuzz_metadata(const char *bytes, size_t size)
{
    FW_AUTO(fw_wheel_contents_clear) fw_wheel_contents contents = {0};
    FW_AUTO_TEXT fw_text file_name = {0};
    fw_text *parts[] = {&file_name, &contents.metadata, &contents.wheel, &contents.record};
    for (size_t i = 0, at = 0; i < FW_COUNT(parts) && at < size; i++) {
        const char *end = memchr(bytes + at, '\f', size - at);
        size_t length = end ? (size_t)(end - bytes) - at : size - at;
        fw_text_add_n(parts[i], bytes + at, length);
        at += length + 1;
    }
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_WHEEL_NAME fw_wheel_name name = {0};
    if (!fw_wheel_name_parse(fw_text_string(&file_name), &name, &err))
        return;
    FW_AUTO(fw_traits_clear) fw_traits traits = {0};
    if (!fw_traits_parse(fw_text_string(&file_name), &traits))
        abort();
    free(fw_label_torch_mark(name.version));
    FW_AUTO(fw_label_limits_clear) fw_label_limits limits = fw_label_read_limits(traits.variant);
    fw_strings_add(&contents.info_folders, "a-1.dist-info");
    FW_APPEND(contents.files)->name = fw_copy("a-1.dist-info/RECORD");
    FW_APPEND(contents.files)->name = fw_copy("a.py");
    FW_AUTO_VERDICT fw_verdict verdict = {0};
    const fw_examination exam = {.name = &name, .contents = &contents, .verdict = &verdict};
    fw_check_metadata(&exam);
    fw_check_record(&exam);
    fw_check_kernels(&exam);
}

static void read_binary(bool (*read)(fw_span, fw_binary *, fw_error *), const char *bytes,
                        size_t size)
{
    FW_AUTO(fw_close_fd) int fd = memfd_create("input", MFD_CLOEXEC);
    FW_AUTO(fw_binary_clear) fw_binary binary = {0};
    FW_AUTO_ERROR fw_error err = {0};
    if (!fw_write_all(fd, bytes, size) ||
        (!read((fw_span){fd, 0, size}, &binary, &err) && !err.kind))
        abort();
}

static void fuzz_fatbin(const char *bytes, size_t size)
{
    read_binary(fw_fatbin_read, bytes, size);
    read_binary(fw_offload_read, bytes, size);
}

static void fuzz_pe(const char *bytes, size_t size)
{
    read_binary(fw_pe_read, bytes, size);
}

static void fuzz_elf(const char *bytes, size_t size)
{
    read_binary(fw_elf_read, bytes, size);
}

static void keep_line(void *text, fw_stream stream, const char *line, size_t length)
{
    fw_text_printf(text, "%d %zu %s\n", (int)stream, length, line);
}

/* Reads the log after a first reading that broke off at `cut`. */
static bool read_log(const char *bytes, size_t size, size_t cut, fw_text *lines)
{
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO(fw_frames_clear) fw_frames frames = fw_frames_make(keep_line, lines);
    if (!fw_frames_feed(&frames, bytes, cut, &err))
        return false;
    fw_frames_rewind(&frames);
    bool sound = fw_frames_feed(&frames, bytes, size, &err);
    fw_frames_finish(&frames);
    return sound;
}

static void fuzz_frames(const char *bytes, size_t size)
{
    FW_AUTO_TEXT fw_text whole = {0};
    FW_AUTO_TEXT fw_text resumed = {0};
    if (read_log(bytes, size, 0, &whole) &&
        (!read_log(bytes, size, size / 2, &resumed) ||
         !fw_equal(fw_text_string(&whole), fw_text_string(&resumed))))
        abort();
}

static bool is_stale(void *context, const char *name)
{
    (void)context;
    return fw_ends_with(name, ".whl");
}

/* The input is the copies, with a form feed after each. A writer must come to an end. */
static void fuzz_checksums(const char *bytes, size_t size)
{
    FW_AUTO_FREE char *text = fw_copy_n(bytes, size);
    FW_AUTO_JSON json_t *wheels = json_pack("{sssn}", "b.whl", fw_sha256("", 0).hex, "c.whl");
    FW_AUTO_STRINGS fw_strings copies = {0}, merged = {0};
    fw_strings_split(&copies, text, "\f");
    fw_strings_take(&merged, fw_checksums_merge(&copies, wheels, is_stale, NULL));
    FW_AUTO_FREE char *again = fw_checksums_merge(&merged, wheels, is_stale, NULL);
    if (!fw_equal(again, merged.items[0]) || !strstr(again, fw_json_string(wheels, "b.whl")))
        abort();
}

static void fuzz_redact(const char *bytes, size_t size)
{
    FW_AUTO_FREE char *text = fw_format("%.*s https://me:hush@a.test", (int)size, bytes);
    FW_AUTO_FREE char *shown = fw_redact(text);
    if (fw_ends_with(shown, "hush@a.test"))
        abort();
}

static char *read_page(const void *manifest, const char *path)
{
    return fw_copy(fw_equal(path, FW_PAGES_MANIFEST) ? manifest : "");
}

static void fuzz_manifest(const char *bytes, size_t size)
{
    FW_AUTO_FREE char *manifest = fw_copy_n(bytes, size);
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_JSON json_t *pages = json_object();
    FW_AUTO_JSON json_t *removals = fw_pages_changes(pages, read_page, manifest, &err);
    for (void *at = json_object_iter(removals); at; at = json_object_iter_next(removals, at))
        if (json_object_iter_key(at)[0] == '/' || strstr(json_object_iter_key(at), "/../"))
            abort();
}

static void fuzz_model(const char *bytes, size_t size)
{
    FW_AUTO(fw_close_fd) int fd = memfd_create("config.json", MFD_CLOEXEC);
    FW_AUTO_STRINGS fw_strings paths = {0};
    FW_AUTO(fw_model_needs_clear) fw_model_needs needs = {0};
    FW_AUTO_ERROR fw_error err = {0};
    fw_strings_take(&paths, fw_format("/proc/self/fd/%d", fd));
    if (!fw_write_all(fd, bytes, size))
        abort();
    bool read = fw_model_needs_read(&paths, false, &needs, &err);
    if (read ? !needs.head_dims.count && !needs.doubts.count : err.kind != FW_ERROR_USAGE)
        abort();
}

/* The input is setup.py, pyproject.toml, PKG-INFO and .gitmodules at once. */
static void fuzz_survey(const char *bytes, size_t size)
{
    static const char *const names[] = {"setup.py", "pyproject.toml", "PKG-INFO", ".gitmodules",
                                        "a.cu"};
    FW_AUTO(fw_close_fd) int fd = memfd_create("source.tar", MFD_CLOEXEC);
    FW_AUTO_FREE char *path = fw_format("/proc/self/fd/%d", fd);
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO(fw_tar_writer_free) fw_tar_writer *tar = fw_tar_writer_new(fd, &err);
    for (size_t i = 0; i < FW_COUNT(names); i++)
        if (!fw_tar_add_bytes(tar, names[i], 0644, bytes, size, &err))
            abort();
    FW_AUTO_SURVEY fw_survey survey = {0};
    if (!fw_tar_finish(tar, &err) ||
        !(fw_source_survey(&(fw_source){.tar_path = path}, NULL, &survey, &err) || err.hint))
        abort();
}

static void fuzz_challenge(const char *bytes, size_t size)
{
    FW_AUTO_FREE char *header = fw_copy_n(bytes, size);
    FW_AUTO_FREE char *realm = fw_challenge_value(header, "realm");
    if (realm && !strstr(header, realm))
        abort();
}

/* What is read as a store's listing is written and read again as the same. */
static void fuzz_listing(const char *bytes, size_t size)
{
    FW_AUTO_FREE char *text = fw_copy_n(bytes, size);
    FW_AUTO_ERROR fw_error err = {0};
    FW_AUTO_LISTING fw_listing first = {0}, second = {0};
    if (!fw_listing_parse(text, &first, &err))
        return;
    FW_AUTO_FREE char *written = fw_listing_text(&first);
    FW_AUTO_FREE char *again =
        fw_listing_parse(written, &second, &err) ? fw_listing_text(&second) : NULL;
    FW_EACH (asset, first.assets)
        if (strstr(asset->path, "/."))
            abort();
    if (!fw_equal(written, again))
        abort();
}

static void check_key(void *xml, const char *key, const fw_object *object)
{
    if (strlen(key) > strlen(xml) || strpbrk(object->version.text, "\"\r\n"))
        abort();
}

static void fuzz_s3(const char *bytes, size_t size)
{
    FW_AUTO_FREE char *xml = fw_copy_n(bytes, size);
    FW_AUTO_FREE char *token = NULL;
    FW_AUTO_ERROR fw_error err = {0};
    if (!fw_s3_read_page(xml, "a/", check_key, xml, &token, &err) && !err.kind)
        abort();
}

/* Whatever an index's page holds, the facts get only versions from it. */
static void fuzz_index(const char *bytes, size_t size)
{
    static fw_facts *facts;
    FW_AUTO_ERROR fw_error err = {0};
    facts = facts ? facts : fw_facts_load(NULL, NULL, &err);
    FW_AUTO_FREE char *page = fw_copy_n(bytes, size);
    FW_AUTO_STRINGS fw_strings links = {0}, yanked = {0};
    fw_listing_links(page, &links, &yanked);
    FW_AUTO_JSON json_t *table = fw_torch_table_of(facts, &links);
    FW_EACH_MEMBER (version, entry, table)
        FW_EACH_MEMBER (name, list, entry)
            FW_EACH_ITEM (word, list) {
                fw_version parsed = fw_version_parse(json_string_value(word));
                if (parsed.count < 2 || (*parsed.rest && !fw_equal(parsed.rest, "t")))
                    abort();
            }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct {
        const char *name;
        void (*run)(const char *bytes, size_t size);
    } targets[] = {
        {"matrix", fuzz_matrix},
        {"metadata", fuzz_metadata},
        {"fatbin", fuzz_fatbin},
        {"pe", fuzz_pe},
        {"elf", fuzz_elf},
        {"frames", fuzz_frames},
        {"checksums", fuzz_checksums},
        {"redact", fuzz_redact},
        {"manifest", fuzz_manifest},
        {"challenge", fuzz_challenge},
        {"model", fuzz_model},
        {"survey", fuzz_survey},
        {"listing", fuzz_listing},
        {"s3", fuzz_s3},
        {"index", fuzz_index},
    };
    for (size_t i = 0; i < FW_COUNT(targets); i++) {
        if (fw_equal(targets[i].name, fw_getenv("FUZZ_TARGET"))) {
            targets[i].run((const char *)data, size);
            return 0;
        }
    }
    abort();
}
