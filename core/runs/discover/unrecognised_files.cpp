#include "stepwatch/runs/discover/unrecognised_files.h"

#include "stepwatch/formats/console/console_parser.h"
#include "stepwatch/formats/console/passed_over.h"
#include "stepwatch/formats/console/rank_logs.h"
#include "stepwatch/formats/follow/joined_file.h"

namespace stepwatch {
namespace {

std::optional<SideLog> endOfSideLog(const Candidate& file, const FileInfo& info, std::size_t length)
{
    std::string tail(std::min<std::uint64_t>(info.size, length), '\0');
    const Result<BytesRead> read = file.storage().read(file.path(), info.size - tail.size(), tail);
    if (!read)
        return std::nullopt;
    tail.resize(read->count);
    ConsoleParser::Options options;
    options.plan.readings = StepPlan::mostReadings;
    ConsoleParser parser(std::move(options));
    parser.consume(tail + "\n");
    const RunDetails& details = parser.contents.parsedRuns.back().details();
    return SideLog{file.path(), read->info.modified, details.lastWords, details.rankReports};
}

} // namespace

bool mayHoldMetrics(std::string_view name)
{
    return isNamedLikeLog(name) || isOneOf(extensionOf(name), {"json", "jsonl", "csv", "tsv", "out", "db"});
}

std::optional<Problem> problemOfUnrecognisedFile(Candidate& file, const FileInfo& info)
{
    const auto problem = [&](std::string message, Problem::Kind kind = Problem::Kind::Unloaded) {
        return Problem{file.path(), std::move(message), kind};
    };
    if (file.error())
        return file.chosen() || mayHoldMetrics(file.name()) || file.error()->code == Error::Code::RefusedLink
                   ? std::optional(problem(file.error()->message))
                   : std::nullopt;
    if (!file.refusal().empty())
        return problem(file.refusal());
    const std::string extension = extensionOf(withoutGz(file.name()));
    const bool isLog =
        isOneOf(extension, {"log", "out"}) || (isOneOf(extension, {"txt", ""}) && isNamedLikeLog(file.name()) &&
                                               !contains(lowerCase(file.name()), "history"));
    const bool isTable = isOneOf(extension, {"csv", "tsv"});
    if (isLog && !file.chosen() && liesBesideLogOfRank(file, 0)) {
        // With a gap in the ranks, the number may be a setting.
        if (liesBesideLogOfRank(file, 1))
            return std::nullopt;
        return problem("left out as another rank's copy of rank 0's log; open it by itself if it is a run of its own",
                       Problem::Kind::Partial);
    }
    if (!file.isNested() && (isLog || (file.chosen() && !isTable))) {
        if (const std::string text = startOfLog(file.storage(), file.path(), 256 * limits::kibibyte).value_or("");
            !recurringLineWithNumbers(text).empty())
            return problem("no metrics found, though lines such as " + quotedLine(recurringLineWithNumbers(text)) +
                               " recur; a pattern (--pattern) can read them",
                           Problem::Kind::UnreadLines);
    }
    if (!file.chosen())
        return std::nullopt;
    if (info.size == 0)
        return problem("the file is empty");
    return isTable ? problem("no metrics found: a table needs a header, and a row with a number under it")
                   : problem("no metrics found: it is in none of the formats that Stepwatch reads",
                             file.text().empty() ? Problem::Kind::Unloaded : Problem::Kind::UnreadLines);
}

std::optional<SideLog> sideLogIn(Candidate& file, const FileInfo& info)
{
    const bool isOutput = isOneOf(extensionOf(file.name()), {"log", "out", "err"}) || file.name() == "stderr";
    if (!isOutput || file.isNested() || file.error() || info.size == 0)
        return std::nullopt;
    // A traceback that is further from the end was one that the program survived.
    std::optional<SideLog> log = endOfSideLog(file, info, 32 * limits::kibibyte);
    // The first rank to fail is followed by the tracebacks of all the others.
    if (log && info.size > 32 * limits::kibibyte && std::ranges::any_of(log->rankReports, &RankReport::isOfJob))
        log->rankReports = endOfSideLog(file, info, 4 * limits::mebibyte).value_or(*log).rankReports;
    return log;
}

} // namespace stepwatch
