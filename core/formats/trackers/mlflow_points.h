#pragma once

#include "stepwatch/formats/steps/tracker_points.h"

#include <array>

namespace stepwatch {

/// What MLflow 3 logs with a value: the dataset's name, the dataset's digest, and the model's name. Any may be empty.
using MlflowLabels = std::array<std::string, 3>;

/// For each metric, which of its labels tell values at one step apart.
using MlflowSplits = std::map<std::string, std::array<bool, 3>>;

/// Stores the points of one run from either of MLflow's stores.
///
/// A label leads a metric's name, as in `train/acc`, only if two values at one step differ in it. So a curve with a new
/// checkpoint model at each step stays one curve. The monitor's metrics become samples, and any other below `system/`
/// counts its own points.
class MlflowPoints {
public:
    /// `splits` are those that an earlier pass over the store has found.
    MlflowPoints(Contents& contents, ParsedRun& parsedRun, TrackerPoints::Choice choice, MlflowSplits splits = {})
        : m_parsedRun(parsedRun), m_metrics(parsedRun.metrics),
          m_points(contents, parsedRun, TrackerPoints::Order::Any, choice), m_splits(std::move(splits))
    {}

    void add(MetricTable::Id id, const Point& point, const MlflowLabels& labels);

    /// Call it before a snapshot.
    void flush() { m_points.flush(); }

    /// Set once a label turns out to tell values apart. The store must then be read again with these splits.
    const std::optional<MlflowSplits>& betterSplits() const { return m_betterSplits; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_points, m_splits, m_labelled);
    }

private:
    enum Label : std::size_t { Dataset, Digest, Model };

    struct Labelled {
        MlflowLabels labels;
        double value = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(labels, value);
        }
    };

    std::optional<Label> labelThatTellsApart(MetricTable::Id id, const Point& point, const MlflowLabels& labels);

    ParsedRun& m_parsedRun;
    MetricTable& m_metrics;
    TrackerPoints m_points;
    MlflowSplits m_splits;
    std::optional<MlflowSplits> m_betterSplits;
    std::map<std::pair<MetricTable::Id, Step>, Labelled> m_labelled; ///< The first labelled value at each step.
};

} // namespace stepwatch
