#include "stepwatch/formats/trackers/mlflow_points.h"

#include "stepwatch/formats/trackers/tracker_samples.h"

namespace stepwatch {

void MlflowPoints::add(MetricTable::Id id, const Point& point, const MlflowLabels& labels)
{
    if (id != MetricTable::refused && m_metrics.name(id).starts_with("system/")) {
        if (!addMlflowSample(m_parsedRun, m_metrics.name(id), point.value, point.time))
            m_points.addOnOwnClock(id, point);
        return;
    }
    if (id == MetricTable::refused || (m_labelled.empty() && labels[Dataset].empty() && labels[Model].empty()))
        return m_points.add(id, point);
    const std::string key = m_metrics.name(id);
    const auto known = m_splits.find(key);
    const std::array<bool, 3> isSplitBy = known == m_splits.end() ? std::array<bool, 3>() : known->second;
    std::string name = key;
    if (isSplitBy[Digest] && !labels[Digest].empty())
        name = labels[Dataset] + "-" + labels[Digest] + "/" + name;
    else if (isSplitBy[Dataset] && !labels[Dataset].empty())
        name = labels[Dataset] + "/" + name;
    if (isSplitBy[Model] && !labels[Model].empty())
        name = labels[Model] + "/" + name;
    id = m_metrics.idOf(name);
    if (const std::optional<Label> label = labelThatTellsApart(id, point, labels); label && !isSplitBy[*label]) {
        if (!m_betterSplits)
            m_betterSplits = m_splits;
        // One label a pass, since splitting by it may tell the other values apart too.
        if (std::array<bool, 3>& better = (*m_betterSplits)[key]; better == isSplitBy)
            better[*label] = true;
    }
    m_points.add(id, point);
}

std::optional<MlflowPoints::Label> MlflowPoints::labelThatTellsApart(MetricTable::Id id, const Point& point,
                                                                     const MlflowLabels& labels)
{
    if (id == MetricTable::refused)
        return std::nullopt;
    std::optional<Labelled> other;
    if (const auto known = m_labelled.find({id, point.step}); known != m_labelled.end())
        other = known->second;
    else if (const auto last = m_metrics.lastPoint(id); last && last->step == point.step)
        other = Labelled{{}, last->value};
    if (std::ranges::any_of(labels, std::not_fn(&std::string::empty)))
        m_labelled.try_emplace({id, point.step}, Labelled{labels, point.value});
    if (!other)
        return std::nullopt;
    for (const Label label : {Dataset, Digest, Model}) {
        const bool bothHaveIt = !labels[label].empty() && !other->labels[label].empty();
        // A value may be logged once for the run and again for its dataset.
        if (labels[label] != other->labels[label] &&
            (bothHaveIt || (label == Dataset && !sameValue(other->value, point.value))))
            return label;
    }
    return std::nullopt;
}

} // namespace stepwatch
