#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/csv_parser.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

/// Every set has the same metrics, so those of `test`, `test1` and so on get `val/`, `val1/`.
std::string prefixOfSet(std::string_view set)
{
    return skipPrefix(set, "test") ? "val" + std::string(set) + "/" : "";
}

void addSet(ParsedRun& parsedRun, std::optional<Step> step, const Json& metrics, const std::string& prefix,
            const Json& values)
{
    for (std::size_t i = 0; values.is_array() && i < values.size(); ++i) {
        const auto value = numberEvenIfQuoted(values[i]);
        if (value && step && metrics.is_array() && i < metrics.size())
            parsedRun.metrics.add(prefix + textMember(metrics[i], "name"), {*step, *value});
        else if (value)
            parsedRun.tally.leaveOut("the file gives them no name or no iteration", shortNumber(*value));
    }
}

Result<void> parseCatBoostTraining(const std::string& text, Contents& contents)
{
    const auto training = parseJson(text);
    if (!training)
        return failure(training.error());
    const Json& meta = member(*training, "meta");
    ParsedRun& parsedRun = contents.parsedRun();
    std::optional<Step> step;
    for (const Json& iteration : member(*training, "iterations")) {
        step = integerMember(iteration, "iteration");
        addSet(parsedRun, step, member(meta, "learn_metrics"), {}, member(iteration, "learn"));
        for (const Json& set : member(meta, "test_sets")) {
            if (const std::string name = set.is_string() ? set.get<std::string>() : ""; name.starts_with("test"))
                addSet(parsedRun, step, member(meta, "test_metrics"), prefixOfSet(name), member(iteration, name));
        }
    }
    if (const auto count = integerMember(meta, "iteration_count"); count > 0) {
        parsedRun.editDetails().totalSteps = *count - 1;
        parsedRun.editDetails().outcome = step == *count - 1 ? Outcome::Finished : std::optional<Outcome>();
    }
    return {};
}

std::unique_ptr<Source> openCatBoostFile(Candidate& file)
{
    const std::string& name = file.name();
    if (name == "catboost_training.json")
        return followDocument(file.path(), limits::documentBytes, parseCatBoostTraining);
    const bool isErrors = name == "learn_error.tsv" || (name.starts_with("test") && name.ends_with("_error.tsv"));
    if (file.isNested() || !(isErrors || name == "time_left.tsv") || !file.text().starts_with("iter\t"))
        return nullptr;
    const auto adjust = [prefix = prefixOfSet(name.substr(0, name.find('_')))](std::string_view,
                                                                               ColumnMeaning& meaning) {
        if (meaning.role == ColumnMeaning::Role::Metric)
            meaning.name.insert(0, prefix);
    };
    return followStream(file.path(), [adjust] {
        return std::make_unique<CsvParser>(RowCollector::Options{.adjust = adjust}, DecimalMark::Point);
    });
}

/// `learn` and `test` hold the same numbers again, as events.
std::vector<std::string> catBoostHelperFolders(const Storage&, const std::string&, std::span<const FolderEntry> listing)
{
    std::vector<std::string> helpers;
    if (std::ranges::find(listing, "learn_error.tsv", &FolderEntry::name) == listing.end())
        return helpers;
    for (const FolderEntry& entry : listing) {
        if (entry.kind == FileKind::Folder && (isOneOf(entry.name, {"learn", "tmp"}) || entry.name.starts_with("test")))
            helpers.push_back(entry.name);
    }
    return helpers;
}

} // namespace

Format catBoostFormat()
{
    return {.name = "catboost",
            .role = FormatRole::Anchor,
            .authority = Authority::Tracker,
            .open = openCatBoostFile,
            .step = "the boosting iteration, from 0",
            .helperFolders = catBoostHelperFolders};
}

} // namespace stepwatch
