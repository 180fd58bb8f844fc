#include "stepwatch/formats/format.h"
#include "stepwatch/formats/tables/csv_parser.h"

namespace stepwatch {
namespace {

/// `loss=3.5`, `loss: 3.5` and `step 1 loss 3.5` are parts of a log's line, whatever commas or bars stand between them.
bool holdsValue(std::string_view cell)
{
    const auto startsWithDecimal = [](std::string_view text) {
        return !text.empty() && isDigit(text.front()) && contains(text, ".");
    };
    const std::size_t mark = cell.find_last_of(":=");
    const std::vector<std::string_view> words = split(cell, ' ');
    return (mark != std::string_view::npos && startsWithDecimal(trimmed(cell.substr(mark + 1)))) ||
           (words.size() >= 4 && std::ranges::any_of(words, startsWithDecimal));
}

/// Whether a file's name is enough to take its bare numbers for a training's curves.
bool namesCurves(std::string_view stem)
{
    using enum MetricRole;
    const MetricRole role = roleByName(stem);
    return (role == Loss || role == Error || role == Score || role == Reward || role == GradientNorm ||
            hasWord(stem, {"log", "history", "progress", "metrics", "learning", "accs"})) &&
           !hasWord(stem, {"pred", "preds", "predictions", "predicted", "labels", "class", "classes", "sample",
                           "samples", "confusion", "matrix", "probs", "roc", "landscape", "surface"});
}

/// Whether a table with no header line, whose columns `trial` has named, is a training's.
bool isBareLog(Candidate& file, const CsvParser& trial, std::string_view stem)
{
    constexpr std::size_t widestWithoutNames = 16;
    const std::vector<std::string>& header = trial.header();
    const bool isNumeric = holdsOnlyNumbers(file.text().substr(0, 4 * limits::kibibyte));
    if (trial.hasMadeUpHeader())
        return isNumeric && (file.chosen() || (namesCurves(stem) && header.size() <= widestWithoutNames));
    return (isNumeric || isOneOf(extensionOf(file.name()), {"csv", "tsv"})) &&
           (file.chosen() || namesCurves(stem) || std::ranges::any_of(header, isAxisColumn) ||
            std::ranges::any_of(header, soundsLikeMetric));
}

std::unique_ptr<Source> openCsv(Candidate& file)
{
    if (file.isNested() || file.text().empty() || file.text().starts_with('{'))
        return nullptr;
    const bool namedSo = isOneOf(extensionOf(file.name()), {"csv", "tsv"});
    // Stable-Baselines3 prints a box of names and values for each step.
    if (!namedSo && containsAny(file.text(), {"--------\n| ", "--------\r\n| "}))
        return nullptr;
    const CsvHabits habits{.stem = file.name().substr(0, file.name().rfind('.'))};
    const auto follow = [&](bool timeIsElapsed) {
        const RowCollector::Options options{.timeIsElapsed = timeIsElapsed, .choice = file.choice()};
        return followStream(file.path(), [options, habits] {
            return std::make_unique<CsvParser>(options, DecimalMark::Unknown, habits);
        });
    };
    CsvParser trial({}, DecimalMark::Unknown, habits);
    // With thousands of metrics, the header alone fills the first read.
    for (std::size_t depth = 4 * limits::kibibyte, used = 0;
         trial.header().empty() && depth <= (namedSo ? 16 * limits::mebibyte : 64 * limits::kibibyte); depth *= 4) {
        const std::string_view bytes = file.bytes(depth);
        used += trial.consume(bytes.substr(used));
        if (trial.isTooWide())
            return follow(false);
        if (trial.header().empty() && bytes.size() < depth)
            trial.consumeTail(bytes.substr(used), {.isSettled = true});
        if (bytes.size() < depth || trial.preambleLength() > 64)
            break;
    }
    if (trial.hasImpliedHeader())
        return isBareLog(file, trial, habits.stem) ? follow(false) : nullptr;
    const std::vector<std::string>& header = trial.header();
    const bool hasAxis = std::ranges::any_of(header, isAxisColumn);
    const bool isMonitors = file.text().starts_with("#{") && contains(file.text().substr(0, 256), "\"t_start\"");
    const bool hasMetric = isMonitors || std::ranges::any_of(header, soundsLikeMetric) || countsResults(header);
    // If the header gives no evidence, a name such as `curve` or `history` proves little, and a log has few text cells.
    const bool isLogByName =
        isNamedLikeLog(file.name()) &&
        (std::ranges::any_of(header, soundsMeasured) ||
         (!trial.startsWithSeveralWords() && !containsAny(lowerCase(file.name()), {"curve", "history"})));
    const bool plausible = namedSo ? hasMetric || file.chosen() || isLogByName
                                   : (hasMetric || file.chosen()) && trial.preambleLength() == 1;
    if (header.empty() || !(hasAxis || plausible) || (!namedSo && std::ranges::any_of(header, holdsValue)))
        return nullptr;
    if (trial.startsWithWords() && !file.chosen() && !(hasAxis && (hasMetric || isNamedLikeLog(file.name()))))
        return nullptr;
    const bool isUltralytics =
        std::ranges::any_of(header, [](const std::string& name) { return lowerCase(name) == "lr/pg0"; });
    return follow(isUltralytics);
}

} // namespace

Format csvFormat()
{
    return {.name = "csv", .authority = Authority::Table, .open = openCsv};
}

} // namespace stepwatch
