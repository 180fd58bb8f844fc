#include "stepwatch/engine/subscription.h"

#include "stepwatch/formats/console/line_patterns.h"

namespace stepwatch {

Subscription::Subscription(const Request& request, const std::optional<WaitGoal>& goal)
    : m_monitor(request, Clock::system().wall(), m_columns, goal), m_library(optionsFor(request), listener())
{
    for (const Location& root : request.locations())
        m_library.open(root);
}

LibraryOptions Subscription::optionsFor(const Request& request) const
{
    const ReadingRules rules = request.allReadingRules();
    return {.preferredFormat = request.source,
            .patterns = LinePatterns::compile(rules.patterns).value(),
            .choices = rules.choices,
            .makeIncidentFinder = defaultIncidentFinder,
            .loadFilter = {m_monitor.wantsWhole(), m_columns},
            .leastPauseSeconds = 1};
}

LibraryListener Subscription::listener()
{
    const auto take = [this](const RunPtr& run) {
        const std::scoped_lock lock(m_mutex);
        m_monitor.take(run);
        passThroughGate();
    };
    const auto forget = [this](const std::string& id) {
        const std::scoped_lock lock(m_mutex);
        m_monitor.forget(id);
    };
    return {.runChanged = take, .runRemoved = forget};
}

/// Called after each snapshot, so that the filters judge a run as it was when its incident came.
void Subscription::passThroughGate()
{
    for (RunEvent& event : m_monitor.takeEvents()) {
        if (std::optional<RunEvent> passed = m_gate.pass(std::move(event), Clock::system().steady()))
            m_events.push_back(std::move(*passed));
    }
}

std::vector<RunEvent> Subscription::takeEvents(double now)
{
    const std::scoped_lock lock(m_mutex);
    passThroughGate();
    std::ranges::move(m_gate.release(now), std::back_inserter(m_events));
    return std::exchange(m_events, {});
}

std::optional<EventMonitor::Status> Subscription::status(double now)
{
    if (m_library.progress().loading())
        return std::nullopt;
    const std::scoped_lock lock(m_mutex);
    m_monitor.endOpening();
    return m_monitor.status(now);
}

std::optional<Result<WaitAnswer>> Subscription::waitAnswer(double now)
{
    WaitJudge::Moment moment{now - m_startedAt, Clock::system().wall()};
    // A root that is loading has no problem yet, so it must not finish unnoticed between the two questions.
    moment.isLoading = m_library.progress().loading();
    moment.problems = m_library.problems();
    moment.isLoading = moment.isLoading || m_library.progress().loading();
    for (const auto& [root, link] : m_library.links()) {
        if (link.state != LinkStatus::State::Connected && link.state != LinkStatus::State::Connecting)
            moment.problems.push_back({root, explainLink(link), Problem::Kind::CutOff});
    }
    const std::scoped_lock lock(m_mutex);
    if (!moment.isLoading)
        m_monitor.endOpening();
    return m_monitor.waitAnswer(now, std::move(moment));
}

std::vector<Problem> Subscription::problems() const
{
    std::vector<Problem> problems = m_library.problems();
    std::erase_if(problems, [](const Problem& problem) {
        return problem.kind == Problem::Kind::NoRuns || problem.kind == Problem::Kind::NotShown;
    });
    return problems;
}

} // namespace stepwatch
