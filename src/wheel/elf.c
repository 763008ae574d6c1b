/* Linux libraries: the only file that knows libelf. */
#include <gelf.h>
#include <pthread.h>
#include <string.h>

#include "binary.h"

#define LARGEST_TABLE (UINT64_C(256) << 20) /* libelf reads a table whole. */

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static void end_elf(Elf **elf)
{
    elf_end(*elf);
}

static const char *cpu_name(unsigned machine)
{
    switch (machine) {
    case EM_X86_64:
        return "x86_64";
    case EM_AARCH64:
        return "aarch64";
    case EM_386:
        return "i686";
    default:
        return "other";
    }
}

static void read_dynamic(Elf *elf, Elf_Data *data, size_t strings, fw_binary *binary)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_NEEDED)
            fw_binary_note(&binary->needed, elf_strptr(elf, strings, entry.d_un.d_val));
        if (entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH)
            continue;
        const char *joined = elf_strptr(elf, strings, entry.d_un.d_val);
        FW_AUTO_STRINGS fw_strings paths = {0};
        fw_strings_split(&paths, joined ? joined : "", ":");
        FW_EACH (path, paths)
            fw_binary_note(&binary->runpaths, *path);
    }
}

/* A renamed copy of libstdc++ in the wheel has the same version names, and asks nothing of the
 * user's system. */
static bool is_system_runtime(const char *library)
{
    return library && (!strchr(library, '-') || fw_starts_with(library, "ld-linux"));
}

static void read_versions(Elf *elf, Elf_Data *data, size_t strings, fw_binary *binary)
{
    GElf_Verneed need;
    GElf_Vernaux version;
    /* Records could overlap, so their number is bounded by the table's size too. */
    size_t steps = data->d_size / sizeof version;
    for (uint64_t at = 0; at < data->d_size && gelf_getverneed(data, (int)at, &need);
         at += need.vn_next) {
        bool counts = is_system_runtime(elf_strptr(elf, strings, need.vn_file));
        for (uint64_t inner = at + need.vn_aux;
             steps && inner < data->d_size && gelf_getvernaux(data, (int)inner, &version);
             inner += version.vna_next) {
            steps--;
            if (counts)
                fw_binary_note(&binary->versions, elf_strptr(elf, strings, version.vna_name));
            if (!version.vna_next)
                break;
        }
        if (!need.vn_next)
            break;
    }
}

static void read_symbols(Elf *elf, Elf_Data *data, size_t strings, fw_binary *binary)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, strings, symbol.st_name);
        if (!name)
            continue;
        if (symbol.st_shndx != SHN_UNDEF) {
            if (fw_starts_with(name, "PyInit_"))
                fw_binary_note(&binary->modules, name + strlen("PyInit_"));
        } else if (strstr(name, "St7__cxx11")) {
            binary->cxx_abi = "cxx11";
        } else if (!binary->cxx_abi &&
                   (fw_starts_with(name, "_ZNSs") || fw_ends_with(name, "RKSs"))) {
            binary->cxx_abi = "pre-cxx11";
        }
    }
}

static bool read_table(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, fw_binary *binary)
{
    GElf_Shdr strings;
    if (!gelf_getshdr(elf_getscn(elf, header->sh_link), &strings) ||
        header->sh_size > LARGEST_TABLE || strings.sh_size > LARGEST_TABLE ||
        (strings.sh_flags & SHF_COMPRESSED))
        return false;
    Elf_Data *data = elf_getdata(section, NULL);
    if (data && header->sh_type == SHT_DYNAMIC)
        read_dynamic(elf, data, header->sh_link, binary);
    else if (data && header->sh_type == SHT_GNU_verneed)
        read_versions(elf, data, header->sh_link, binary);
    else if (data)
        read_symbols(elf, data, header->sh_link, binary);
    return data != NULL;
}

static bool damaged(fw_error *err)
{
    return fw_fail(err, FW_ERROR_FAILED, "it is a damaged ELF file");
}

static bool read_section(Elf *elf, Elf_Scn *section, size_t names, fw_span file, fw_binary *binary,
                         fw_error *err)
{
    GElf_Shdr header;
    fw_span content;
    if (!gelf_getshdr(section, &header))
        return damaged(err);
    if (header.sh_type == SHT_NOBITS)
        return true;
    if (!fw_span_part(file, header.sh_offset, header.sh_size, &content))
        return damaged(err);
    if (header.sh_type == SHT_DYNAMIC || header.sh_type == SHT_GNU_verneed ||
        header.sh_type == SHT_DYNSYM)
        return read_table(elf, section, &header, binary) || damaged(err);
    const char *name = elf_strptr(elf, names, header.sh_name);
    if (fw_equal(name, ".nv_fatbin"))
        return fw_fatbin_read(content, binary, err);
    return !fw_equal(name, ".hip_fatbin") || fw_offload_read(content, binary, err);
}

bool fw_elf_read(fw_span file, fw_binary *binary, fw_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    FW_AUTO(end_elf) Elf *elf = elf_begin(file.fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    GElf_Shdr names_header;
    size_t names;
    /* libelf takes a file whose section table was cut off for one without sections. */
    if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrstrndx(elf, &names) != 0 ||
        (header.e_shoff && (!gelf_getshdr(elf_getscn(elf, names), &names_header) ||
                            (names_header.sh_flags & SHF_COMPRESSED))))
        return damaged(err);
    binary->cpu = cpu_name(header.e_machine);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (!read_section(elf, section, names, file, binary, err))
            return false;
    return true;
}
