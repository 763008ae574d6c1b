#include "fawheel/archive/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>

#include "fawheel/base/files.h"

#define BLOCK_SIZE (256 * 1024)
#define TAR_RECORD_SIZE 512

struct fw_archive {
    struct archive *handle;
    locale_t utf8;
    int fd;
    fw_read_function *read;
    void *context;
    fw_error read_error;
    char block[BLOCK_SIZE];
};

static fw_archive *archive_new(void)
{
    fw_archive *archive = fw_alloc(sizeof *archive);
    archive->fd = -1;
    archive->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    archive->handle = archive_read_new();
    if (!archive->handle)
        abort();
    return archive;
}

static bool fail(const fw_archive *archive, fw_error *err)
{
    if (archive->read_error.kind != FW_ERROR_NONE)
        return fw_error_copy(err, &archive->read_error);
    const char *cause = archive_error_string(archive->handle);
    return fw_fail(err, FW_ERROR_FAILED, "not a whole, readable archive (%s)",
                   cause ? cause : "it ends too early");
}

/* Takes over `archive`, whose formats are chosen. */
static fw_archive *open_path(fw_archive *archive, const char *path, fw_error *err)
{
    archive->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (archive->fd < 0)
        fw_fail_errno(err, "cannot open it");
    else if (archive_read_open_fd(archive->handle, archive->fd, BLOCK_SIZE) != ARCHIVE_OK)
        fail(archive, err);
    else
        return archive;
    fw_archive_close(&archive);
    return NULL;
}

static fw_archive *zip_new(void)
{
    fw_archive *archive = archive_new();
    /* The streaming zip reader would accept a file whose end is cut off. */
    archive_read_support_format_zip_seekable(archive->handle);
    return archive;
}

fw_archive *fw_archive_open_zip(const char *path, fw_error *err)
{
    return open_path(zip_new(), path, err);
}

fw_archive *fw_archive_open(const char *path, fw_error *err)
{
    fw_archive *archive = zip_new();
    archive_read_support_format_tar(archive->handle);
    archive_read_support_filter_gzip(archive->handle);
    archive_read_support_filter_bzip2(archive->handle);
    archive_read_support_filter_xz(archive->handle);
    archive_read_support_filter_zstd(archive->handle);
    return open_path(archive, path, err);
}

static la_ssize_t read_block(struct archive *handle, void *context, const void **block)
{
    fw_archive *archive = context;
    *block = archive->block;
    ssize_t length = archive->read(archive->context, archive->block, sizeof archive->block,
                                   &archive->read_error);
    if (length < 0)
        archive_set_error(handle, EIO, "the stream failed");
    return length;
}

fw_archive *fw_archive_open_stream(fw_read_function *read, void *context, fw_error *err)
{
    fw_archive *archive = archive_new();
    archive->read = read;
    archive->context = context;
    archive_read_support_format_tar(archive->handle);
    if (archive_read_open(archive->handle, archive, NULL, read_block, NULL) == ARCHIVE_OK)
        return archive;
    fail(archive, err);
    fw_archive_close(&archive);
    return NULL;
}

static fw_member_kind kind_of(struct archive_entry *entry)
{
    if (archive_entry_hardlink(entry))
        return FW_MEMBER_HARDLINK;
    switch (archive_entry_filetype(entry)) {
    case AE_IFREG:
        return FW_MEMBER_FILE;
    case AE_IFDIR:
        return FW_MEMBER_FOLDER;
    case AE_IFLNK:
        return FW_MEMBER_SYMLINK;
    default:
        return FW_MEMBER_SPECIAL;
    }
}

/* libarchive takes a tar that stops between two members for a whole one. */
static bool lacks_end_mark(struct archive *handle)
{
    return (archive_format(handle) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
           archive_filter_bytes(handle, 0) - archive_read_header_position(handle) < TAR_RECORD_SIZE;
}

static int next_member(fw_archive *archive, fw_member *member, fw_error *err)
{
    struct archive_entry *entry;
    int status = archive_read_next_header(archive->handle, &entry);
    if (status == ARCHIVE_EOF && !lacks_end_mark(archive->handle))
        return 0;
    if (status != ARCHIVE_OK) {
        fail(archive, err);
        return -1;
    }
    *member = (fw_member){.name = archive_entry_pathname(entry),
                          .kind = kind_of(entry),
                          .mode = archive_entry_perm(entry),
                          .size = archive_entry_size(entry)};
    if (member->kind == FW_MEMBER_SYMLINK)
        member->target = archive_entry_symlink(entry);
    else if (member->kind == FW_MEMBER_HARDLINK)
        member->target = archive_entry_hardlink(entry);
    if (member->name && (member->target || member->kind != FW_MEMBER_SYMLINK))
        return 1;
    fw_fail(err, FW_ERROR_FAILED, "a member has no readable name");
    return -1;
}

int fw_archive_next(fw_archive *archive, fw_member *member, fw_error *err)
{
    /* libarchive converts names to the thread's locale, and drops those that do not fit. */
    locale_t previous = uselocale(archive->utf8);
    int result = next_member(archive, member, err);
    uselocale(previous);
    return result;
}

ssize_t fw_archive_read(void *archive, void *buffer, size_t size, fw_error *err)
{
    la_ssize_t length = archive_read_data(((fw_archive *)archive)->handle, buffer, size);
    if (length >= 0)
        return length;
    fail(archive, err);
    return -1;
}

void fw_archive_close(fw_archive **archive)
{
    if (!*archive)
        return;
    archive_read_free((*archive)->handle);
    if ((*archive)->utf8)
        freelocale((*archive)->utf8);
    fw_close_fd(&(*archive)->fd);
    fw_error_clear(&(*archive)->read_error);
    free(FW_STEAL(*archive));
}

char *fw_archive_safe_name(const char *name, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings parts = {0};
    fw_strings_split(&parts, name, "/");
    if (name[0] == '/' || fw_strings_contain(&parts, "..")) {
        fw_fail(err, FW_ERROR_FAILED, "the name '%s' leads out of the archive", name);
        return NULL;
    }
    fw_text safe = {0};
    FW_EACH (part, parts)
        if (!fw_equal(*part, "."))
            fw_text_printf(&safe, "%s%s", safe.length ? "/" : "", *part);
    return fw_text_take(&safe);
}

size_t fw_zstd_start(const void *packed, size_t packed_size, void *out, size_t capacity)
{
    struct archive *handle = archive_read_new();
    if (!handle)
        abort();
    archive_read_support_filter_zstd(handle);
    archive_read_support_format_raw(handle);
    struct archive_entry *entry;
    la_ssize_t length = 0;
    if (archive_read_open_memory(handle, packed, packed_size) == ARCHIVE_OK &&
        archive_filter_code(handle, 0) == ARCHIVE_FILTER_ZSTD &&
        archive_read_next_header(handle, &entry) == ARCHIVE_OK)
        length = archive_read_data(handle, out, capacity);
    archive_read_free(handle);
    return length > 0 ? (size_t)length : 0;
}
