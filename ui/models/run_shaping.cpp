#include "ui/models/run_shaping.h"

#include "ui/common/background.h"

namespace stepwatch::ui {

void RunShaping::take(const RunMoments& moments)
{
    for (const auto& [id, run] : moments)
        m_waiting[id] = run;
    m_isOutdated = true;
    start();
}

void RunShaping::setAdditions(RunAdditions additions)
{
    if (additions == m_additions)
        return;
    m_additions = std::move(additions);
    m_isOutdated = true;
    start();
}

void RunShaping::start()
{
    if (m_isBusy || !std::exchange(m_isOutdated, false))
        return;
    const auto work = [shaper = m_shaper, moments = std::exchange(m_waiting, {}), additions = m_additions] {
        return Result<RunShaper::Outcome>(shaper->update(moments, additions));
    };
    if (m_additions.derived.empty() && m_additions.alerts.empty())
        return finish(work());
    m_isBusy = true;
    inBackground(expressionLane, this, work, [this](const Result<RunShaper::Outcome>& outcome) { finish(outcome); });
}

void RunShaping::finish(const Result<RunShaper::Outcome>& outcome)
{
    m_isBusy = false;
    if (outcome) {
        m_faults = outcome->faults;
        m_alertFaults = outcome->alertFaults;
        emit shaped(outcome->moments);
        for (const auto& [run, alert] : outcome->newAlerts)
            emit alertFired(run, alert);
    } else {
        for (const Definition& definition : m_additions.derived)
            m_faults[definition.name] = outcome.error().message;
        for (const Definition& rule : m_additions.alerts)
            m_alertFaults[rule.name] = outcome.error().message;
        emit shaped({});
    }
    start();
}

} // namespace stepwatch::ui
