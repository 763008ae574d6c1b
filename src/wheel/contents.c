#include "contents.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"

#define LARGEST_METADATA (16 * FW_MIB)
#define BLOCK_SIZE ((size_t)256 << 10)

typedef struct {
    fw_archive *archive;
    fw_wheel_contents *contents;
    fw_strings *problems;
    const fw_cancel *cancel;
    unsigned char *block;
    int spool; /* Libraries pass through this file, as their readers must seek; or -1. */
} walk;

/* The central directory alone tells whether the wheel is past a limit. */
static bool check_limits(const char *path, fw_error *problem)
{
    FW_AUTO(fw_archive_close) fw_archive *archive = fw_archive_open_zip(path, problem);
    fw_member member;
    int64_t room = FW_WHEEL_MAX_UNPACKED;
    int status = -1;
    for (int count = 1; archive && (status = fw_archive_next(archive, &member, problem)) > 0;
         count++) {
        if (count > FW_WHEEL_MAX_MEMBERS)
            return fw_fail(problem, FW_ERROR_FAILED, "it has more than the limit of %d members",
                           FW_WHEEL_MAX_MEMBERS);
        if (member.size < 0 || member.size > room)
            return fw_fail(problem, FW_ERROR_FAILED, "it unpacks to more than the limit of %s",
                           fw_size_label(FW_WHEEL_MAX_UNPACKED).text);
        room -= member.size;
    }
    return status == 0;
}

/* Where to keep the member's text, if it is one of the metadata files. */
static fw_text *metadata_file(fw_wheel_contents *contents, const char *name)
{
    const char *slash = strchr(name, '/');
    FW_AUTO_FREE char *folder = fw_copy_n(name, slash ? (size_t)(slash - name) : 0);
    if (!slash || !fw_ends_with(folder, ".dist-info"))
        return NULL;
    fw_binary_note(&contents->info_folders, folder);
    if (fw_equal(slash, "/METADATA"))
        return &contents->metadata;
    if (fw_equal(slash, "/WHEEL"))
        return &contents->wheel;
    return fw_equal(slash, "/RECORD") ? &contents->record : NULL;
}

static bool is_windows_library(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && (strcasecmp(suffix, ".pyd") == 0 || strcasecmp(suffix, ".dll") == 0);
}

static bool is_linux_library(const char *name)
{
    return fw_ends_with(name, ".so") || strstr(fw_base_name(name), ".so.");
}

static bool empty_spool(walk *self, fw_error *err)
{
    if (self->spool < 0)
        self->spool = fw_scratch_file(err);
    return self->spool >= 0 &&
           ((ftruncate(self->spool, 0) == 0 && lseek(self->spool, 0, SEEK_SET) == 0) ||
            fw_fail_errno(err, "cannot write a temporary file"));
}

static void inspect_library(walk *self, const fw_wheel_file *file)
{
    fw_span span = {self->spool, 0, (uint64_t)file->size};
    char magic[4];
    bool has_magic = fw_span_read(span, 0, magic, sizeof magic);
    bool elf = has_magic && memcmp(magic, "\177ELF", 4) == 0;
    /* Linker scripts and macOS libraries have such names too. */
    if (!elf && !(has_magic && memcmp(magic, "MZ", 2) == 0))
        return;
    fw_binary binary = {.path = fw_copy(file->name)};
    FW_AUTO_ERROR fw_error problem = {0};
    if (elf ? fw_elf_read(span, &binary, &problem) : fw_pe_read(span, &binary, &problem)) {
        *FW_APPEND(self->contents->binaries) = binary;
    } else {
        fw_strings_take(self->problems, fw_format("%s: %s", file->name, problem.message));
        fw_binary_clear(&binary);
    }
}

/* A fault of the wheel goes to `problem`, and one of this machine to `err`. */
static bool read_file(walk *self, const fw_member *member, fw_error *problem, fw_error *err)
{
    fw_wheel_file *file = FW_APPEND(self->contents->files);
    file->name = fw_copy(member->name);
    fw_text *text = metadata_file(self->contents, file->name);
    bool library = is_linux_library(file->name) || is_windows_library(file->name);
    if (text && member->size > LARGEST_METADATA)
        return fw_fail(problem, FW_ERROR_FAILED, "it is larger than the limit of %s",
                       fw_size_label(LARGEST_METADATA).text);
    if (text) {
        fw_text_clear(text);
        fw_text_add(text, "");
    }
    if (library && !empty_spool(self, err))
        return false;

    struct sha256_ctx hash;
    sha256_init(&hash);
    for (ssize_t got; (got = fw_archive_read(self->archive, self->block, BLOCK_SIZE, problem));) {
        if (got < 0 || !fw_cancel_check(self->cancel, err))
            return false;
        file->size += got;
        if (file->size > member->size)
            return fw_fail(problem, FW_ERROR_FAILED, "it is longer than the zip says");
        sha256_update(&hash, (size_t)got, self->block);
        if (text)
            fw_text_add_n(text, self->block, (size_t)got);
        if (library && !fw_write_all(self->spool, self->block, (size_t)got))
            return fw_fail_errno(err, "cannot write a temporary file");
    }
    FW_NETTLE_DIGEST(sha256_digest, &hash, file->sha256);
    self->contents->unpacked_size += file->size;
    if (library)
        inspect_library(self, file);
    return true;
}

/* Installers disagree on what such a name means, so none of them is safe. */
static bool has_plain_name(const fw_member *member)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *safe = fw_archive_safe_name(member->name, &ignored);
    return safe && !strchr(safe, '\\') &&
           (member->kind == FW_MEMBER_FOLDER || fw_equal(safe, member->name));
}

static bool read_members(walk *self, fw_error *problem, fw_error *err)
{
    fw_member member;
    int status;
    while ((status = fw_archive_next(self->archive, &member, problem)) > 0) {
        if (!has_plain_name(&member))
            return fw_fail(problem, FW_ERROR_FAILED, "the member '%s' has an unsafe name",
                           member.name);
        if (member.kind == FW_MEMBER_FOLDER)
            continue;
        if (member.kind != FW_MEMBER_FILE)
            return fw_fail(problem, FW_ERROR_FAILED, "%s is not a regular file", member.name);
        if (!read_file(self, &member, problem, err))
            return problem->kind && fw_error_wrap(problem, "%s", member.name);
    }
    return status == 0;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const fw_wheel_file *)a)->name, ((const fw_wheel_file *)b)->name);
}

bool fw_wheel_contents_read(const char *path, fw_wheel_contents *contents, fw_strings *problems,
                            const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO(fw_archive_close)
    fw_archive *archive = check_limits(path, &problem) ? fw_archive_open_zip(path, &problem) : NULL;
    FW_AUTO_FREE unsigned char *block = fw_alloc(BLOCK_SIZE);
    walk self = {archive, contents, problems, cancel, block, -1};
    contents->whole = archive && read_members(&self, &problem, err);
    fw_close_fd(&self.spool);
    if (problem.kind)
        fw_strings_add(problems, problem.message);
    if (!contents->whole || !contents->files.count)
        return contents->whole || problem.kind;

    fw_wheel_file *files = contents->files.items;
    qsort(files, contents->files.count, sizeof *files, compare_files);
    for (size_t i = 1; i < contents->files.count; i++)
        if (fw_equal(files[i].name, files[i - 1].name))
            fw_strings_take(problems, fw_format("the member %s is repeated", files[i].name));
    return true;
}

static int compare_name(const void *name, const void *file)
{
    return strcmp(name, ((const fw_wheel_file *)file)->name);
}

const fw_wheel_file *fw_wheel_contents_find(const fw_wheel_contents *contents, const char *name)
{
    const fw_wheel_file *files = contents->files.items;
    return files ? bsearch(name, files, contents->files.count, sizeof *files, compare_name) : NULL;
}

void fw_wheel_contents_clear(fw_wheel_contents *contents)
{
    FW_EACH (file, contents->files)
        free(file->name);
    FW_EACH (binary, contents->binaries)
        fw_binary_clear(binary);
    free(contents->files.items);
    free(contents->binaries.items);
    fw_strings_clear(&contents->info_folders);
    fw_text_clear(&contents->metadata);
    fw_text_clear(&contents->wheel);
    fw_text_clear(&contents->record);
    *contents = (fw_wheel_contents){0};
}
