#include "stepwatch/formats/console/console_parser.h"
#include "stepwatch/formats/console/rank_logs.h"
#include "stepwatch/formats/format.h"

namespace stepwatch {
namespace {

bool mayBeLog(Candidate& file)
{
    const std::string name = lowerCase(file.name());
    const bool isWritten = name.starts_with("readme") || name.starts_with("change") || name.starts_with("license");
    return !file.isNested() && !file.text().empty() &&
           (file.chosen() || !(isWritten || liesBesideLogOfRank(file, 0) || file.text().starts_with("#!")));
}

bool isLikelyLog(const Candidate& file)
{
    return file.chosen() || isNamedLikeLog(file.name()) || isOneOf(extensionOf(file.name()), {"out", "err"});
}

bool isPlainText(const Candidate& file)
{
    const std::string extension = extensionOf(file.name());
    // Grid Engine ends its logs in `.o1234`.
    return extension == "txt" || extension.find_first_not_of("0123456789", 1) == std::string::npos;
}

/// Parses more and more of the file until `isEnough`. A log may open with pages of settings or of the script's own
/// source, so its start proves nothing.
bool trialShows(Candidate& file, ConsoleParser::Options options,
                const std::function<bool(const ConsoleParser&)>& isEnough)
{
    const std::size_t deepest = isLikelyLog(file)   ? 16 * limits::mebibyte
                                : isPlainText(file) ? limits::mebibyte
                                                    : 64 * limits::kibibyte;
    // Allow no further passes: one gathers the evidence, even if it misplaces the points.
    options.plan.readings = StepPlan::mostReadings;
    ConsoleParser trial(std::move(options));
    for (std::size_t depth = 16 * limits::kibibyte, used = 0; depth <= deepest; depth *= 4) {
        const std::string_view bytes = file.bytes(depth);
        used += trial.consume(bytes.substr(used));
        if (bytes.size() < depth)
            trial.consumeTail(bytes.substr(used), {.isSettled = true, .isLong = true});
        if (isEnough(trial) || bytes.size() < depth)
            break;
    }
    return isEnough(trial);
}

bool readsAsTrainersLog(Candidate& file)
{
    const bool likely = isLikelyLog(file);
    const std::size_t needed = likely ? 2 : isPlainText(file) ? 4 : 8;
    return trialShows(file, {}, [&](const ConsoleParser& trial) {
        const LogEvidence& seen = trial.evidence();
        return seen.stepsWithMetrics + seen.unclearMetrics > 0 || (file.chosen() && seen.rows > 0) ||
               (likely && seen.punctuatedSteps + seen.countedResults > 0) || seen.countedRows >= (likely ? 2 : 7) ||
               seen.changingResults >= needed;
    });
}

std::unique_ptr<Source> followLog(const Candidate& file, ConsoleParser::Options options)
{
    options.choice = file.choice();
    return followStream(file.path(),
                        [options = std::move(options)] { return std::make_unique<ConsoleParser>(options); });
}

std::unique_ptr<Source> openConsoleLog(Candidate& file)
{
    return mayBeLog(file) && readsAsTrainersLog(file) ? followLog(file, {file.patterns()}) : nullptr;
}

std::unique_ptr<Source> openTaughtLog(Candidate& file)
{
    const bool isTable = isOneOf(extensionOf(file.name()), {"csv", "tsv", "json", "jsonl", "yaml", "yml"});
    if (!file.patterns() || isTable || !mayBeLog(file) ||
        !trialShows(file, {file.patterns(), true},
                    [](const ConsoleParser& trial) { return trial.evidence().taughtRows > 0; }))
        return nullptr;
    // For a log that needed a user's pattern, the generic reader is trusted only if it found steps and results.
    const bool isKnown = trialShows(file, {}, [](const ConsoleParser& trial) {
        return trial.evidence().stepsWithMetrics > 0 ||
               (trial.evidence().changingResults > 1 && trial.evidence().countedRows > 1);
    });
    return followLog(file, {file.patterns(), !isKnown});
}

} // namespace

Format consoleFormat()
{
    return {.name = "console", .authority = Authority::Console, .open = openConsoleLog, .chained = true};
}

Format taughtLogFormat()
{
    return {.name = "pattern", .authority = Authority::Console, .open = openTaughtLog, .chained = true};
}

} // namespace stepwatch
