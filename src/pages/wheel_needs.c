#include "wheel_needs.h"

#include <string.h>

#include "fawheel/matrix/version.h"

static const char *version_of(const char *toolkit)
{
    return toolkit + strcspn(toolkit, "0123456789");
}

fw_cxx_abi fw_release_abi(const fw_facts *facts, const char *torch, const char *toolkit)
{
    const char *rest = fw_version_parse(torch).rest;
    if (!*torch || (*rest && !fw_starts_with(rest, ".dev")))
        return FW_ABI_UNKNOWN;
    return fw_facts_published_abi(facts, torch, *toolkit == 'C' ? version_of(toolkit) : NULL);
}

fw_cxx_abi fw_wheel_abi(const fw_facts *facts, const fw_traits *traits)
{
    if (!fw_starts_with(traits->platform, "Linux"))
        return FW_ABI_UNKNOWN;
    return traits->abi ? traits->abi : fw_release_abi(facts, traits->torch, traits->toolkit);
}

fw_wheel_gpus fw_wheel_gpus_of(const fw_facts *facts, const fw_traits *traits)
{
    FW_AUTO(fw_label_limits_clear) fw_label_limits limits = fw_label_read_limits(traits->variant);
    fw_wheel_gpus gpus = {.targets = limits.archs};
    limits.archs = (fw_strings){0};
    if (gpus.targets.count || traits->triton || !*traits->toolkit)
        return gpus;
    const json_t *rules = fw_facts_wheel_rules(facts, traits->project, traits->version);
    const char *lowest = version_of(traits->toolkit);
    FW_AUTO_FREE char *highest = fw_format("%s%s", lowest, strchr(lowest, '.') ? "" : ".99");
    const json_t *backend = json_object_get(rules, *traits->toolkit == 'C' ? "cuda" : "ck");
    FW_EACH_ITEM (item, json_object_get(backend, "archs")) {
        const char *target = json_string_value(item);
        const char *range = fw_json_string(fw_facts_table(facts, "targets"), target);
        if (range && !fw_range_holds(range, highest))
            continue;
        fw_strings_add(&gpus.targets, target);
        if (range && !fw_range_holds(range, lowest))
            fw_strings_add(&gpus.unsure, target);
    }
    return gpus;
}

void fw_wheel_gpus_clear(fw_wheel_gpus *gpus)
{
    fw_strings_clear(&gpus->targets);
    fw_strings_clear(&gpus->unsure);
}
