// Each Python rank keeps one file, `.stepwatch/stacks/launch-<L>-rank-<R>-<letters and digits>.txt`, which
// `stepwatch/_rank_monitor.py` writes. Its first line is a JSON header. Stacks follow, each under a heading and with
// its most recent call first:
//
//     Stalled (…            where the rank stood at the header's `stalled_at_step`
//     Exception (…          the traceback of an uncaught exception, whose text is the line after it
//
// The rest are as faulthandler appends them:
//
//     no heading            all threads, while the GIL is held; the header's `thread` is the one that trains
//     Fatal Python error:   all threads, at a fatal signal
//     Stack (…              the main thread, at SIGTERM

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/formats/console/rank_failures.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/format.h"

#include <nlohmann/json.hpp>

namespace stepwatch {
namespace {

constexpr std::string_view rankFilesFolder = ".stepwatch/stacks";
constexpr std::int64_t rankFileVersion = 1;

void readRankStacks(std::string_view text, const std::string& thread, RankReport& report)
{
    using enum RankReport::Ending;
    std::vector<std::string>* dump = &report.stalledFrames; // Where the training thread's frames go.
    std::vector<std::string>* frames = nullptr;
    bool awaitsError = false;
    for (std::string_view line : split(text, '\n')) {
        // What follows a failure is its aftermath.
        const bool mayEnd = report.ending != Failed;
        if (std::optional<std::string> frame = frameIn(line)) {
            if (frames != nullptr && frames->size() < mostFrames)
                frames->insert(frames->begin(), std::move(*frame));
            continue;
        }
        frames = nullptr;
        if (awaitsError) {
            report.error = errorLine(line);
            awaitsError = false;
        } else if (line.starts_with("Stalled (")) {
            frames = &report.stalledFrames;
        } else if (line.starts_with("Exception (") || (line.starts_with("Stack (") && mayEnd)) {
            awaitsError = line.starts_with('E');
            report.ending = awaitsError ? Failed : Terminated;
            frames = &report.lastFrames;
        } else if (const std::string error = fatalErrorIn(line); !error.empty()) {
            dump = mayEnd ? &report.lastFrames : nullptr;
            report.error = mayEnd ? error : report.error;
            report.ending = Failed;
        } else if (!thread.empty() && contains(line, thread)) {
            frames = dump;
            report.holdsGil = report.holdsGil || dump == &report.stalledFrames;
        }
        if (frames != nullptr)
            frames->clear();
    }
}

Result<RankReport> parseRankFile(std::string_view text, double modified)
{
    const std::string_view firstLine = text.substr(0, text.find('\n'));
    const Result<Json> header = parseJson(firstLine);
    if (!header)
        return failure(header.error());
    if (const Result<void> version = checkFormatVersion(*header, rankFileVersion); !version)
        return failure(version.error());
    const std::int64_t rank = integerMember(*header, "rank").value_or(-1);
    const std::int64_t size = integerMember(*header, "world_size").value_or(1);
    if (rank < 0 || rank > mostRanks || size < 1 || size > mostRanks)
        return failure("line 1: its rank or its world_size is missing or out of range");
    const std::string state = textMember(*header, "state");
    RankReport report;
    report.rank = static_cast<int>(rank);
    report.worldSize = static_cast<int>(size);
    report.launch = integerMember(*header, "launch").value_or(0);
    report.restart = integerMember(*header, "restart").value_or(0);
    report.certainty = integerMember(*header, "certainty").value_or(0);
    report.started = numberMember(*header, "started").value_or(0);
    report.stalledAtStep = integerMember(*header, "stalled_at_step");
    report.endedAt = numberMember(*header, "failed").value_or(modified);
    report.ending = state == "exited"     ? RankReport::Ending::Exited
                    : state == "outlived" ? RankReport::Ending::Outlived
                                          : RankReport::Ending::Unknown;
    readRankStacks(text.substr(firstLine.size()), textMember(*header, "thread"), report);
    return report;
}

std::unique_ptr<Source> openRankFile(Candidate& file)
{
    if (folderOf(file.name()) != rankFilesFolder)
        return nullptr;
    // faulthandler writes no time, so the file's own says when a signal came.
    const auto source = std::make_shared<const Source*>();
    std::unique_ptr<Source> followed =
        followDocument(file.path(), 16 * limits::mebibyte, [source](const std::string& text, Contents& contents) {
            return parseRankFile(text, (*source)->info().modified).map([&](RankReport report) {
                contents.parsedRun().editDetails().rankReports = {
                    std::make_shared<const RankReport>(std::move(report))};
            });
        });
    *source = followed.get();
    return followed;
}

} // namespace

Format rankFilesFormat()
{
    return {.name = "stacks",
            .role = FormatRole::Companion,
            .open = openRankFile,
            .ownsSubfolder = [](const Storage&, const std::string&, std::string_view subfolder) {
                return subfolder == rankFilesFolder;
            }};
}

} // namespace stepwatch
