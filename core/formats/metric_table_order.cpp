// What a MetricTable does with a point whose step does not rise.

#include "stepwatch/base/text/text.h"
#include "stepwatch/formats/metric_table.h"

namespace stepwatch {
namespace {

/// Validation is often repeated or logged late, and `epoch` is a counter, so neither shows that training went back.
bool isLoggedByTraining(std::string_view name)
{
    return !isHeldOut(splitNamedIn(name)) && lowerCase(name.substr(name.rfind('/') + 1)) != "epoch";
}

} // namespace

MetricTable::Irregularities& MetricTable::Entry::irregular()
{
    if (!irregularities)
        irregularities = std::make_unique<Irregularities>();
    return *irregularities;
}

void MetricTable::Entry::displace(const Point& loser, double winner)
{
    if (sameValue(loser.value, winner))
        irregular().repeated += 1;
    else
        irregular().superseded.append(loser);
}

void MetricTable::addOutOfOrder(Id id, const Point& point)
{
    Entry& entry = m_entries[id];
    if (entry.isLeftBehind)
        followRestart(entry, point);
    if (const std::optional<Stray> stray = entry.stray()) {
        if (point.step == stray->point.step)
            return replaceStray(entry, point);
        const bool goesOverAgain = point.step > stray->point.step && point.step <= entry.builder.lastStep();
        if (goesOverAgain && isEvidenceOfResume(entry))
            beginResume(id, stray->point.step, point.step);
        else
            settleStray(entry);
    }
    const std::optional<Point> last = entry.builder.lastPoint();
    if (last && point.step == last->step)
        entry.displace(*last, point.value);
    // A metric that has been silent since a resume needs no evidence of its own.
    const bool catchesUp = std::ranges::any_of(std::span(m_resumes).subspan(entry.resumesSeen),
                                               [&](const Resume& resume) { return resume.step <= point.step; });
    if (!last || point.step >= last->step || catchesUp)
        entry.builder.add(point);
    else
        holdStray(id, point);
}

void MetricTable::redraw(Id id, const Point& point)
{
    const std::optional<Point> last = id == refused ? std::nullopt : lastPoint(id);
    // Once the value is in place, `add` counts it as a copy.
    if (last && last->step == point.step && !m_entries[id].needsCare)
        m_entries[id].builder.add(point);
    add(id, point);
}

bool MetricTable::isEvidenceOfResume(const Entry& entry)
{
    if (isLoggedByTraining(entry.name))
        return true;
    while (m_namesWithoutTraining < m_entries.size() && !isLoggedByTraining(m_entries[m_namesWithoutTraining].name))
        ++m_namesWithoutTraining;
    return m_namesWithoutTraining == m_entries.size();
}

void MetricTable::holdStray(Id id, const Point& point)
{
    Entry& entry = m_entries[id];
    const bool isOnCurve = !entry.builder.pointAt(point.step);
    if (isOnCurve)
        entry.builder.fill({&point, 1});
    entry.irregular().stray = {point, isOnCurve};
    entry.needsCare = true;
    m_withStrays.insert(id);
}

void MetricTable::replaceStray(Entry& entry, const Point& point)
{
    Stray& stray = entry.irregular().stray.value();
    entry.displace(std::exchange(stray.point, point), point.value);
    if (stray.isOnCurve)
        entry.builder.fill({&point, 1});
}

Stray MetricTable::takeStray(Entry& entry)
{
    m_withStrays.erase(static_cast<Id>(&entry - m_entries.data()));
    entry.needsCare = entry.isLeftBehind;
    entry.changed = true;
    return std::exchange(entry.irregular().stray, std::nullopt).value();
}

void MetricTable::settleStray(Entry& entry)
{
    const Stray stray = takeStray(entry);
    const std::optional<Point> known = stray.isOnCurve ? std::nullopt : entry.builder.pointAt(stray.point.step);
    if (known && (!isHeldOut(splitNamedIn(entry.name)) || sameValue(known->value, stray.point.value)))
        return entry.displace(stray.point, known->value);
    // An evaluation that was run again replaces the earlier one.
    if (known)
        entry.displace(*known, stray.point.value);
    if (!stray.isOnCurve)
        entry.builder.fill({&stray.point, 1});
}

void MetricTable::goBackToStray(Entry& entry, bool isRestart)
{
    const Stray stray = takeStray(entry);
    entry.builder.goBackTo(stray.point, stray.isOnCurve, isRestart);
    entry.resumesSeen = m_resumes.size();
}

void MetricTable::beginResume(Id witness, Step step, Step nextStep)
{
    Entry& entry = m_entries[witness];
    const std::optional<Step> survivor = entry.builder.stepBefore(step);
    m_resumes.push_back({step, entry.builder.lastStep()});
    // The other metrics of the first rows went back too. An evaluation may precede those rows.
    for (const Id id : std::set<Id>(m_withStrays)) {
        if (m_entries[id].irregular().stray.value().point.step >= survivor)
            goBackToStray(m_entries[id], !survivor);
    }
    if (survivor)
        return;
    m_restarted = witness;
    for (Entry& other : m_entries) {
        if (other.resumesSeen < m_resumes.size() && other.builder.lastStep() > nextStep && !other.hasOwnSteps &&
            !other.hasOwnClock)
            other.isLeftBehind = other.needsCare = other.changed = true;
    }
}

void MetricTable::followRestart(Entry& entry, const Point& point)
{
    entry.isLeftBehind = entry.needsCare = false;
    const auto step = static_cast<double>(point.step);
    const auto restarted = static_cast<double>(m_entries[m_restarted].builder.lastStep());
    // A metric by epoch, beside one by the batch within the epoch, rises on at steps that are far from the other's.
    entry.hasOwnSteps = point.step > entry.builder.lastStep() && (2 * step < restarted || step > 2 * restarted);
    if (!entry.hasOwnSteps)
        entry.builder.abandonFrom(std::numeric_limits<Step>::min());
}

} // namespace stepwatch
