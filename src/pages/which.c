#include "fawheel/pages/which.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/matrix/targets.h"
#include "fawheel/matrix/version.h"
#include "wheel_needs.h"

/* What a difference costs: another version is easier to change to than another machine. */
enum {
    COST_OF_A_DETAIL =
        3000, /* It comes first, since it explains why the right versions do not fit. */
    COST_OF_A_VERSION = 10000,
    COST_OF_A_MACHINE = 1000000,
};

typedef struct {
    fw_match match;
    int cost;
    bool other_torch;
    bool other_twin; /* Not the kind of twin that is preferred. */
} candidate;

void fw_needs_clear(fw_needs *needs)
{
    char *texts[] = {needs->project, needs->version,     needs->commit,  needs->python,
                     needs->torch,   needs->plain_torch, needs->toolkit, needs->platform,
                     needs->backend, needs->label};
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        free(texts[i]);
    fw_strings_clear(&needs->gpus);
    *needs = (fw_needs){0};
}

static void match_clear(fw_match *match)
{
    FW_EACH (difference, match->differences) {
        free(difference->wanted);
        free(difference->found);
    }
    free(match->differences.items);
}

void fw_matches_clear(fw_matches *matches)
{
    FW_EACH (match, *matches)
        match_clear(match);
    free(matches->items);
    *matches = (fw_matches){0};
}

static int as_number(const char *text)
{
    fw_version version = fw_version_parse(text + strcspn(text, "0123456789"));
    return 100 * (version.parts[0] % 100) + version.parts[1] % 100;
}

static void differ(candidate *self, int cost, const char *axis, const char *wanted,
                   const char *found)
{
    *FW_APPEND(self->match.differences) =
        (fw_difference){axis, fw_copy(wanted), fw_copy(*found ? found : "unknown")};
    bool is_version = cost != COST_OF_A_DETAIL;
    self->cost += cost + (is_version ? abs(as_number(wanted) - as_number(found)) : 0);
}

static bool serves_toolkit(const char *toolkit, const char *wanted)
{
    size_t length = strlen(toolkit);
    return length && fw_starts_with(wanted, toolkit) && (!wanted[length] || wanted[length] == '.');
}

static void compare_machine(candidate *self, const fw_needs *needs)
{
    const fw_traits *traits = &self->match.entry->traits;
    bool anywhere = fw_equal(traits->platform, "Any") && fw_starts_with(needs->platform, "Linux");
    if (!anywhere && !fw_equal(traits->platform, needs->platform))
        differ(self, COST_OF_A_MACHINE, "platform", needs->platform, traits->platform);
    if (!serves_toolkit(traits->toolkit, needs->toolkit))
        differ(self, *traits->toolkit == *needs->toolkit ? COST_OF_A_VERSION : COST_OF_A_MACHINE,
               "toolkit", needs->toolkit, traits->toolkit);
    if (needs->glibc && self->match.glibc > needs->glibc) {
        FW_AUTO_FREE char *wanted = fw_format("2.%d", needs->glibc);
        FW_AUTO_FREE char *found = fw_format("2.%d", self->match.glibc);
        differ(self, COST_OF_A_DETAIL, "glibc", wanted, found);
    }
}

fw_cxx_abi fw_needs_abi(const fw_facts *facts, const fw_needs *needs, fw_cxx_abi *of_release)
{
    bool has_abis = fw_starts_with(needs->platform, "Linux");
    *of_release =
        has_abis ? fw_release_abi(facts, needs->plain_torch, needs->toolkit) : FW_ABI_UNKNOWN;
    return needs->abi && has_abis ? needs->abi : *of_release;
}

static void compare_gpus(candidate *self, const fw_facts *facts, const fw_needs *needs)
{
    FW_AUTO(fw_wheel_gpus_clear)
    fw_wheel_gpus has = fw_wheel_gpus_of(facts, &self->match.entry->traits);
    FW_AUTO_FREE char *list = fw_strings_join(&has.targets, ", ");
    FW_EACH (gpu, needs->gpus) {
        self->match.may_lack_gpu |= fw_targets_run_on(&has.unsure, *gpu);
        if (has.targets.count && !fw_targets_run_on(&has.targets, *gpu)) {
            differ(self, COST_OF_A_DETAIL, "gpu", *gpu, list);
            return;
        }
    }
}

/* Whether a wheel that is limited to `held` has all of `wanted`. Empty is all, on either side. */
static bool covers(const fw_strings *held, const json_t *wanted)
{
    bool has_all = json_array_size(wanted) > 0;
    FW_EACH_ITEM (word, wanted)
        has_all &= fw_strings_contain(held, json_string_value(word));
    return has_all || !held->count;
}

static void compare_kernels(candidate *self, const json_t *choices, bool knows_gpus)
{
    const fw_traits *traits = &self->match.entry->traits;
    FW_AUTO(fw_label_limits_clear) fw_label_limits limits = fw_label_read_limits(traits->variant);
    FW_AUTO_STRINGS fw_strings unused = {0};
    FW_EACH_ITEM (feature, json_object_get(choices, fw_keys[FW_KEY_DISABLE].name))
        fw_strings_take(&unused, fw_replace(json_string_value(feature), "_", ""));
    /* Which kernel serves a head differs between versions. */
    bool is_comparable = fw_list_has(json_object_get(choices, FW_PROJECT_VERSION), traits->version);
    bool fits =
        !limits.others.count && (knows_gpus || !limits.archs.count) &&
        (is_comparable || !limits.head_dims.count) &&
        covers(&limits.head_dims, json_object_get(choices, fw_keys[FW_KEY_HEAD_DIMS].name)) &&
        covers(&limits.dtypes, json_object_get(choices, fw_keys[FW_KEY_DTYPES].name));
    FW_EACH (feature, limits.without)
        fits &= fw_strings_contain(&unused, *feature);
    if (!fits)
        differ(self, COST_OF_A_DETAIL, "kernels", "all that are needed", traits->variant);
}

static void compare_contents(candidate *self, const fw_facts *facts, const fw_needs *needs)
{
    static const char *const numbers[] = {[FW_ABI_OLD] = "0", [FW_ABI_CXX11] = "1"};
    const fw_traits *traits = &self->match.entry->traits;
    fw_cxx_abi of_release;
    fw_cxx_abi wanted = fw_needs_abi(facts, needs, &of_release);
    fw_cxx_abi has = fw_wheel_abi(facts, traits);
    /* Unless one of the two states it, the ABI goes with the torch, which is compared anyway. */
    if (wanted && has && wanted != has && (traits->abi || wanted != of_release))
        differ(self, COST_OF_A_DETAIL, "cxx11-abi", numbers[wanted], numbers[has]);
    if (needs->gpus.count && *traits->toolkit == *needs->toolkit)
        compare_gpus(self, facts, needs);
    if (needs->choices)
        compare_kernels(self, needs->choices, needs->gpus.count > 0);
}

static bool is_of_commit(const fw_traits *traits, const char *commit)
{
    const char *start = strchr(traits->with_commit, '(');
    return start && strncmp(start + 1, commit, strcspn(start + 1, ")")) == 0;
}

static bool matches_label(const char *label, const char *glob)
{
    FW_AUTO_FREE char *in_full = fw_label_expand(label);
    return fnmatch(glob, label, 0) == 0 || fnmatch(glob, in_full, 0) == 0;
}

static void compare_versions(candidate *self, const fw_needs *needs)
{
    const fw_traits *traits = &self->match.entry->traits;
    const char *backend = traits->triton ? "triton" : "ck";
    if (!fw_traits_serves_python(traits->python, needs->python))
        differ(self, COST_OF_A_VERSION, "python", needs->python, traits->python);
    self->other_torch = !fw_equal(traits->torch, needs->torch);
    if (self->other_torch && !fw_equal(traits->torch, needs->plain_torch))
        differ(self, COST_OF_A_VERSION, "torch", needs->torch, traits->torch);
    if (!fw_equal(traits->project, needs->project))
        differ(self, 2 * COST_OF_A_VERSION, "project", needs->project, traits->project);
    else if (needs->version && !fw_equal(traits->version, needs->version))
        differ(self, COST_OF_A_VERSION, "version", needs->version, traits->version);
    else if (needs->commit && !is_of_commit(traits, needs->commit))
        differ(self, COST_OF_A_VERSION, "commit", needs->commit, traits->with_commit);
    if (needs->backend && !fw_equal(backend, needs->backend))
        differ(self, COST_OF_A_VERSION, "backend", needs->backend, backend);
    if (needs->label && !matches_label(traits->label, needs->label))
        differ(self, COST_OF_A_VERSION, "label", needs->label, traits->label);
}

/* A plain wheel is the same binary as its twin, which lies next to it. */
static int glibc_of(const fw_entries *wheels, size_t index)
{
    const fw_entry *entry = &wheels->items[index];
    const fw_entry *next = index + 1 < wheels->count ? entry + 1 : entry;
    bool is_twin = next->age == entry->age && fw_traits_order(&entry->traits, &next->traits) == 0;
    return !entry->traits.glibc && is_twin ? next->traits.glibc : entry->traits.glibc;
}

static int best_first(const void *a, const void *b)
{
    const candidate *first = a;
    const candidate *second = b;
    const fw_entry *x = first->match.entry;
    const fw_entry *y = second->match.entry;
    const int orders[] = {
        first->cost - second->cost,
        first->match.may_lack_gpu - second->match.may_lack_gpu,
        first->other_torch - second->other_torch,
        !*y->traits.variant - !*x->traits.variant,
        x->traits.triton - y->traits.triton,
        fw_natural_order(y->traits.version, x->traits.version),
        fw_entry_age_order(x, y),
        first->other_twin - second->other_twin,
    };
    for (size_t i = 0; i < FW_COUNT(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(x->name, y->name);
}

static bool differ_alike(const fw_match *a, const fw_match *b)
{
    bool alike = a->differences.count == b->differences.count;
    for (size_t i = 0; alike && i < a->differences.count; i++)
        alike = fw_equal(a->differences.items[i].found, b->differences.items[i].found);
    return alike;
}

/* A wheel earns a place only by being as near as the best, in a way that is not listed yet. */
static bool adds_news(const fw_matches *matches, const fw_match *match)
{
    if (!matches->count)
        return true;
    size_t fewest = matches->items[0].differences.count;
    bool news = fewest && matches->count < FW_MOST_NEAREST && match->differences.count <= fewest;
    FW_EACH (listed, *matches)
        news = news && !differ_alike(listed, match);
    return news;
}

fw_matches fw_which(const fw_catalog *catalog, const fw_facts *facts, const fw_needs *needs)
{
    const fw_entries *wheels = &catalog->wheels;
    FW_AUTO_FREE candidate *candidates = fw_alloc(wheels->count * sizeof *candidates);
    size_t count = 0;
    for (size_t i = 0; i < wheels->count; i++) {
        const fw_entry *entry = &wheels->items[i];
        if (entry->discarded || entry->shadowed)
            continue;
        candidate *self = &candidates[count++];
        self->match = (fw_match){.entry = entry, .glibc = glibc_of(wheels, i)};
        self->other_twin = !entry->traits.glibc != !needs->glibc;
        compare_versions(self, needs);
        compare_machine(self, needs);
        compare_contents(self, facts, needs);
    }
    qsort(candidates, count, sizeof *candidates, best_first);
    fw_matches matches = {0};
    for (size_t i = 0; i < count; i++) {
        if (adds_news(&matches, &candidates[i].match))
            *FW_APPEND(matches) = candidates[i].match;
        else
            match_clear(&candidates[i].match);
    }
    return matches;
}
