#include "stepwatch/model/rank_report.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/secrets.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/base/text/unicode.h"

#include <fmt/format.h>

#include <map>

namespace stepwatch {
namespace {

/// A library's file from its package on, and the user's own by its name alone. Both are the same on every node.
std::string_view shortSourcePath(std::string_view path)
{
    for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
        if (const std::size_t at = path.rfind(folder); at != std::string_view::npos) {
            const std::string_view inside = path.substr(at + folder.size());
            return contains(inside, "/") ? inside : path.substr(at + 1);
        }
    }
    for (const std::string_view start : {"/torch/distributed/", "/torch/utils/", "/torch/nn/", "/torch/autograd/",
                                         "/torch/optim/", "/torch/cuda/", "/torch/_", "/stepwatch/_", "/python3."}) {
        if (const std::size_t at = path.rfind(start); at != std::string_view::npos)
            return path.substr(at + 1);
    }
    return fileNameOf(path);
}

/// Of two processes that are equally sure, a launcher starts before its rank, and a trainer before one that joins it.
auto standingOfReport(const RankReport& report)
{
    return std::pair(report.certainty, report.certainty == 0 ? report.started : -report.started);
}

} // namespace

std::optional<std::string> frameIn(std::string_view line)
{
    line = trimmed(line);
    constexpr std::string_view afterPath = "\", line ";
    const std::size_t pathEnd = skipPrefix(line, "File \"") ? line.find(afterPath) : std::string_view::npos;
    const std::size_t in = pathEnd == std::string_view::npos ? pathEnd : line.find(" in ", pathEnd);
    if (in == std::string_view::npos)
        return std::nullopt;
    const std::string_view number = line.substr(pathEnd + afterPath.size());
    const auto safe = [](std::string_view text) {
        return printable(asUtf8(redactedText(text.substr(0, 1000)).substr(0, 150)));
    };
    return fmt::format("{}:{} in {}", safe(shortSourcePath(line.substr(0, pathEnd))),
                       parseInteger(number.substr(0, number.find_first_of(", "))).value_or(0),
                       safe(line.substr(in + 4)));
}

std::string errorLine(std::string_view text)
{
    std::string line = redactedText(trimmed(text).substr(0, 2000));
    // Gloo begins its messages with the path of its own source file on the machine that built it.
    if (const std::size_t at = line.find("/gloo/"); at != std::string::npos) {
        const std::size_t open = line.rfind('[', at);
        const std::size_t close = line.find(']', at);
        if (open != std::string::npos && close != std::string::npos)
            line.replace(open, close - open, "[gloo");
    }
    return printable(asUtf8(line.substr(0, 300)));
}

std::vector<RankReportPtr> reportsOfLaunch(std::span<const RankReportPtr> reports, std::optional<std::int64_t> launch)
{
    const auto isOwn = [&](const RankReportPtr& report) { return report->launch && report->launch == launch; };
    std::int64_t restart = 0;
    bool anyIsCertain = false;
    for (const RankReportPtr& report : reports) {
        restart = isOwn(report) ? std::max(restart, report->restart) : restart;
        anyIsCertain = anyIsCertain || (isOwn(report) && report->certainty > 0);
    }
    std::map<int, RankReportPtr> byRank;
    for (const RankReportPtr& report : reports) {
        if (!isOwn(report) || report->restart < restart || (anyIsCertain && report->certainty == 0))
            continue;
        RankReportPtr& known = byRank[report->rank];
        if (!known || standingOfReport(*report) > standingOfReport(*known))
            known = report;
    }
    const bool hasOwnReports = !byRank.empty();
    for (const RankReportPtr& logged : reports) {
        // A traceback that names no rank could be any rank's.
        if (logged->launch || (!logged->isOfJob() && hasOwnReports && byRank.begin()->second->isOfJob()))
            continue;
        RankReportPtr& known = byRank[logged->rank];
        if (known && known->ending == RankReport::Ending::Failed)
            continue;
        RankReport both = known ? *known : *logged;
        both.ending = logged->ending;
        both.endedAt = logged->endedAt;
        both.error = logged->error;
        if (!logged->lastFrames.empty())
            both.lastFrames = logged->lastFrames;
        known = std::make_shared<const RankReport>(std::move(both));
    }
    std::vector<RankReportPtr> chosen;
    chosen.reserve(byRank.size());
    for (auto& [rank, report] : byRank)
        chosen.push_back(std::move(report));
    return chosen;
}

std::string rankList(std::span<const int> ranks)
{
    constexpr std::size_t mostParts = 8;
    std::vector<std::string> parts;
    for (std::size_t first = 0; first < ranks.size();) {
        if (parts.size() == mostParts) {
            parts.push_back(fmt::format("{} more", ranks.size() - first));
            break;
        }
        std::size_t last = first;
        while (last + 1 < ranks.size() && ranks[last + 1] == ranks[last] + 1)
            ++last;
        const bool isRange = last >= first + 2;
        parts.push_back(isRange ? fmt::format("{}-{}", ranks[first], ranks[last]) : std::to_string(ranks[first]));
        first = (isRange ? last : first) + 1;
    }
    if (parts.empty())
        return "no rank";
    const std::string allButLast = joined(std::span(parts).first(parts.size() - 1), ", ");
    return (ranks.size() == 1 ? "rank " : "ranks ") + joinedNonEmpty({allButLast, parts.back()}, " and ");
}

} // namespace stepwatch
