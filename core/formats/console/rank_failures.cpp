#include "stepwatch/formats/console/rank_failures.h"

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/console/last_words.h"

#include <utility>

namespace stepwatch {
namespace {

constexpr std::size_t mostFailingRanks = 4096;
/// Later than any Unix time, so that what a rank says in its own file comes first.
constexpr double firstLoggedFailure = 1e12;

/// The whole number that follows `label` in `line`, after any spaces and colons.
std::optional<std::int64_t> integerAfterLabel(std::string_view line, std::string_view label)
{
    const std::size_t at = line.find(label);
    if (at == std::string_view::npos)
        return std::nullopt;
    line.remove_prefix(std::min(line.find_first_not_of(" :", at + label.size()), line.size()));
    return parseInteger(line.substr(0, line.find_first_not_of("-0123456789")));
}

int rankOrNone(std::optional<std::int64_t> number)
{
    return number >= 0 && number <= mostRanks ? static_cast<int>(*number) : -1;
}

/// The numbers are Linux's, whatever the viewer runs on.
std::string killedBySignal(std::int64_t number)
{
    static const std::map<std::int64_t, std::string> names{
        {4, "SIGILL"}, {6, "SIGABRT"}, {7, "SIGBUS"}, {8, "SIGFPE"}, {9, "SIGKILL"}, {11, "SIGSEGV"}, {15, "SIGTERM"}};
    const auto name = names.find(number);
    return "killed by " + (name == names.end() ? "signal " + std::to_string(number) : name->second);
}

} // namespace

std::string fatalErrorIn(std::string_view line)
{
    if (!skipPrefix(line, "Fatal Python error: "))
        return {};
    for (const auto& [start, number] :
         {std::pair("Illegal", 4), {"Aborted", 6}, {"Bus", 7}, {"Floating", 8}, {"Segmentation", 11}}) {
        if (line.starts_with(start))
            return killedBySignal(number);
    }
    return {};
}

void RankFailures::add(int rank, std::string_view error, std::vector<std::string> frames)
{
    if (m_failures.contains(rank) || m_failures.size() == mostFailingRanks)
        return;
    RankReport& report = m_failures[rank];
    report.rank = std::max(rank, 0);
    report.worldSize = rank == noRank ? 1 : 0;
    // A rank with no error is one that the launcher ended.
    report.ending = error.empty() ? RankReport::Ending::Terminated : RankReport::Ending::Failed;
    report.endedAt = firstLoggedFailure + static_cast<double>(m_count++);
    report.error = errorLine(error);
    report.lastFrames = std::move(frames);
    m_hasNews = true;
}

void RankFailures::read(std::string_view line, std::optional<std::int64_t> rank)
{
    line = trimmed(line);
    if (readSummary(line))
        return;
    if (const std::size_t at = line.find("Watchdog caught collective operation timeout"); at != std::string_view::npos)
        add(rankOrNone(rank ? rank : integerAfterLabel(line, "Rank")), line.substr(at), {});
    else
        readTraceback(line, rankOrNone(rank));
}

void RankFailures::readTraceback(std::string_view line, int rank)
{
    using enum Stream::State;
    const bool isHeading = line.ends_with("Traceback (most recent call last):");
    const bool isHarmless = announcesHarmlessTraceback(line);
    const auto known = m_streams.find(rank);
    if (known == m_streams.end() && ((!isHeading && !isHarmless) || m_streams.size() == mostFailingRanks))
        return;
    Stream& stream = known == m_streams.end() ? m_streams[rank] : known->second;
    if (isHeading) {
        // A loader's error quotes its worker's traceback, which goes on from where the loader raised it.
        const bool isQuoted = line.starts_with("Original ");
        if (stream.state == NextReplaces || isQuoted)
            m_failures.erase(rank);
        if (!isQuoted)
            stream.frames.clear();
        stream.state = stream.state == NextIsHarmless ? InHarmless : InTraceback;
    } else if (isHarmless) {
        stream.state = NextIsHarmless;
    } else if (announcesChainedTraceback(line)) {
        stream.state = m_failures.contains(rank) ? NextReplaces : NextIsHarmless;
    } else if (stream.state != InTraceback && stream.state != InHarmless) {
        return;
    } else if (std::optional<std::string> frame = frameIn(line)) {
        if (stream.frames.size() == mostFrames)
            stream.frames.erase(stream.frames.begin());
        stream.frames.push_back(std::move(*frame));
    } else if (namesException(line)) {
        const bool isLaunchers =
            containsAny(line.substr(0, line.find(':')),
                        {"ChildFailedError", "SignalException", "ProcessRaisedException", "ProcessExitedException"});
        if (stream.state == InTraceback && !isLaunchers)
            add(rank, line, stream.frames);
        stream.state = Idle;
    }
}

/// Reads what torchrun and `torch.multiprocessing.spawn` say of their ranks. Returns whether that is all in the line.
bool RankFailures::readSummary(std::string_view line)
{
    if (line.starts_with("-- Process ") && line.ends_with("the following error:")) {
        m_rootRank = rankOrNone(integerAfterLabel(line, "Process"));
        m_hasNews = true;
    } else if (line.starts_with("Root Cause (")) {
        m_isInRootCause = true;
    } else if (line.starts_with("rank ") && contains(line, "(local_rank")) {
        m_summaryRank = rankOrNone(integerAfterLabel(line, "rank"));
        m_rootRank = m_isInRootCause && m_rootRank == noRank ? m_summaryRank : m_rootRank;
        m_isInRootCause = false;
        m_hasNews = true;
    } else if (line.starts_with("exitcode ") && m_summaryRank != noRank) {
        const int rank = std::exchange(m_summaryRank, noRank);
        const std::int64_t status = integerAfterLabel(line, "exitcode").value_or(0);
        if (std::ranges::count(m_closedProcesses, integerAfterLabel(line, "pid").value_or(0)) > 0)
            add(rank, {}, {});
        else if (status < 0 && status > -128)
            add(rank, killedBySignal(-status), {});
        else if (rank == m_rootRank && !m_failures.contains(noRank))
            add(rank, "exit status " + std::to_string(status), {});
    } else if (line.ends_with("closing signal SIGTERM")) {
        if (m_closedProcesses.size() < mostFailingRanks)
            m_closedProcesses.push_back(integerAfterLabel(line, "Sending process").value_or(0));
    } else {
        constexpr std::string_view killed = " terminated with signal ";
        if (const std::size_t at = line.starts_with("torch.multi") ? line.find(killed) : std::string_view::npos;
            at != std::string_view::npos)
            add(rankOrNone(integerAfterLabel(line, ": process")),
                "killed by " + std::string(line.substr(at + killed.size())), {});
        return false;
    }
    return true;
}

bool RankFailures::takeNews()
{
    return std::exchange(m_hasNews, false);
}

std::vector<RankReportPtr> RankFailures::reports() const
{
    std::map<int, RankReport> failures = m_failures;
    if (auto unnamed = failures.extract(noRank); unnamed && (m_rootRank != noRank || failures.empty())) {
        unnamed.key() = unnamed.mapped().rank = std::max(m_rootRank, 0);
        unnamed.mapped().worldSize = m_rootRank == noRank ? 1 : 0;
        failures.insert(std::move(unnamed));
    }
    std::vector<RankReportPtr> reports;
    reports.reserve(failures.size());
    for (auto& [rank, report] : failures)
        reports.push_back(std::make_shared<const RankReport>(std::move(report)));
    return reports;
}

void RankFailures::clear()
{
    if (m_streams.empty() && m_failures.empty() && m_closedProcesses.empty())
        return;
    *this = {};
    m_hasNews = true;
}

} // namespace stepwatch
