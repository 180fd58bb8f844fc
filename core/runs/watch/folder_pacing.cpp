#include "stepwatch/runs/watch/folder_pacing.h"

#include <algorithm>

namespace stepwatch {

double pollInterval(const PollFacts& facts)
{
    constexpr double shortest = 0.8;
    constexpr double longest = 50;
    // Relisting thousands of names is only a safety net where events are known to arrive.
    if (facts.sendsEvents && facts.files > 2000)
        return longest;
    const double wanted = facts.live ? shortest : facts.quietFor / 10;
    return std::clamp(std::max(wanted, 10 * facts.pollCost), shortest, longest);
}

double remotePollInterval(const PollFacts& facts, RemotePace pace, bool atEverything)
{
    constexpr double longest = 300;
    const double shortest = !pace.isWatched ? 20 : pace.isBucket ? 3 : 0.5;
    // This limits listings to about 100 KB a second.
    const double forNames = atEverything ? static_cast<double>(facts.files) / 1000 : 0;
    // A run that logs once a minute is not polled twice a second.
    const double wanted = facts.live ? std::min(facts.quietFor / 30, 10.0) : std::max(facts.quietFor / 10, 5.0);
    return std::min(std::max({shortest, forNames, wanted}), longest);
}

double PollRateLimiter::takeTurn(double now)
{
    constexpr double pollsPerSecond = 200;
    constexpr double longestWait = 0.5;
    m_bookedUntil = std::min(std::max(m_bookedUntil, now) + 1 / pollsPerSecond, now + longestWait);
    return m_bookedUntil;
}

double FolderPacing::noteEvent(const std::string& name, double now)
{
    if (name.empty())
        requestFullScan();
    else
        m_hints.insert(name);
    // A short delay lets the rest of the write arrive.
    return std::max(now + 0.002, m_hintsFrom);
}

FolderPacing::Poll FolderPacing::beginPoll(double now, bool isLoaded)
{
    const bool everything = m_needsFullScan || (isLoaded && now >= m_pollAt);
    m_needsFullScan = false;
    return {everything, std::exchange(m_hints, {}), now};
}

double FolderPacing::endPoll(const Poll& poll, const FolderUpdate& update, const FolderRuns* runs, double now)
{
    // Only an event that brings points proves that the trainer's writes send events; on a network mount, only this
    // machine's writes do. A timed poll that finds points proves the opposite, unless it merely ran before their event
    // arrived.
    if (update.grew && !poll.everything && !poll.hints.empty())
        m_sendsEvents = true;
    else if (update.grew && poll.everything && poll.hints.empty() && m_hints.empty())
        m_sendsEvents = false;
    // The time that loading took says nothing about the cost of a new point.
    m_hintsFrom = std::max(m_turnAt, m_pollAt == 0 ? now : now + std::clamp(now - poll.startedAt, 0.015, 0.2));
    if (update.report.more)
        return 0;
    PollFacts facts{.sendsEvents = m_sendsEvents, .quietFor = now - m_changedAt};
    if (runs != nullptr) {
        facts.live = runs->hasLiveRun();
        facts.files = runs->fileCount();
        // A heartbeat may advance although the file looks old, so even a quiet run is polled again soon.
        if (runs->runCount() > 0)
            facts.quietFor = std::min(runs->quietFor(), 30 * (facts.quietFor + 1));
    }
    if (m_remote)
        return endRemotePoll(poll, update, facts, facts.live ? runs->activeFiles() : std::set<std::string>(), now);
    if (poll.everything || m_pollAt == 0) {
        facts.pollCost = update.changed.empty() ? now - poll.startedAt : 0;
        m_pollAt = now + pollInterval(facts);
    } else if (facts.live) {
        m_pollAt = std::min(m_pollAt, now + pollInterval(facts));
    }
    const bool hinted = !m_hints.empty() || m_needsFullScan;
    // Between polls a live run is still judged, and a half-written file tried again, which costs next to nothing.
    const double idle = update.report.unfinished ? 0.25 : facts.live ? 5 : infinity;
    return std::min(hinted ? m_hintsFrom : now + idle, m_pollAt);
}

double FolderPacing::endRemotePoll(const Poll& poll, const FolderUpdate& update, const PollFacts& facts,
                                   std::set<std::string> activeFiles, double now)
{
    const RemotePace pace = m_remote.value_or(RemotePace());
    const double listing = std::max(remotePollInterval(facts, pace, true), activeFiles.empty() ? 0.0 : 10.0);
    m_pollAt = poll.everything || m_pollAt == 0 ? now + listing : std::min(m_pollAt, now + listing);
    if (m_needsFullScan)
        return now;
    m_hints = std::move(activeFiles);
    const double glance =
        m_hints.empty() && !update.report.unfinished
            ? infinity
            : remotePollInterval({.live = true, .quietFor = facts.live ? facts.quietFor : 0}, pace, false);
    return std::min(now + glance, m_pollAt);
}

} // namespace stepwatch
