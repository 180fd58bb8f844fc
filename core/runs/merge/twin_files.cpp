#include "stepwatch/runs/merge/twin_files.h"

#include "stepwatch/runs/merge/agreement.h"

#include <numeric>

namespace stepwatch {
namespace {

/// With more files than this, each is compared only with those of the same name.
constexpr std::size_t mostCompared = 24;

std::string_view withoutLogExtensions(std::string_view name)
{
    while (isOneOf(extensionOf(name), {"gz", "json", "jsonl", "ndjson", "csv", "tsv", "log", "txt", "out", "err"}))
        name = name.substr(0, name.rfind('.'));
    return name;
}

/// Two runs may well have the same numbers, so among files of one kind the name must say that one is a copy.
bool isNamedLikeCopy(std::string_view name)
{
    const std::string stem = lowerCase(withoutLogExtensions(name));
    return containsAny(stem, {"copy", "backup", "latest", " (", "nohup", "slurm-", "stdout"}) ||
           isOneOf(stem, {"scalars", "last", "output"});
}

bool areTwins(const Contribution& a, const Contribution& b)
{
    const std::string_view first = fileNameOf(a.source->path());
    const std::string_view second = fileNameOf(b.source->path());
    const std::vector<MetricPtr>& ours = a.parsedRun->metrics.snapshot();
    const std::vector<MetricPtr>& theirs = b.parsedRun->metrics.snapshot();
    // A console prints running means and percentages, so only tables must agree in all their curves.
    if (a.format->authority != Authority::Console && b.format->authority != Authority::Console &&
        contradict(ours, theirs))
        return false;
    if (withoutLogExtensions(first) == withoutLogExtensions(second))
        return compareResults(ours, theirs) != Agreement::Differ || shareAResult(ours, theirs);
    return (a.format != b.format || isNamedLikeCopy(first) != isNamedLikeCopy(second)) && shareAResult(ours, theirs);
}

} // namespace

std::vector<std::size_t> firstTwins(std::span<const Contribution> files)
{
    std::vector<std::size_t> firsts(files.size());
    std::iota(firsts.begin(), firsts.end(), 0);
    std::unordered_map<std::string_view, std::vector<std::size_t>> trainingsByName;
    for (std::size_t i = 0; i < files.size(); ++i) {
        std::vector<std::size_t>& candidates =
            trainingsByName[files.size() <= mostCompared ? ""
                                                         : withoutLogExtensions(fileNameOf(files[i].source->path()))];
        const auto twin =
            std::ranges::find_if(candidates, [&](std::size_t other) { return areTwins(files[other], files[i]); });
        if (twin == candidates.end())
            candidates.push_back(i);
        else
            firsts[i] = *twin;
    }
    return firsts;
}

} // namespace stepwatch
