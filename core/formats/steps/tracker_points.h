#pragma once

#include "stepwatch/formats/parsed_run.h"

#include <map>

namespace stepwatch {

/// Stores the points of a tracker that writes step 0 for "no step", as TensorBoard and MLflow do.
///
/// A metric whose steps are all 0 is indexed by position. A point at 0 that follows a real curve is that metric's final
/// value, unless the curve then restarts from it.
class TrackerPoints {
public:
    /// With `Any`, a lower step that has no point yet is inserted, and only a repeated step can begin a resume.
    enum class Order { AsLogged, Any };

    static constexpr std::string_view description =
        "the one that each value was logged with; a metric that was never given one goes by position";

    TrackerPoints(Contents& contents, ParsedRun& parsedRun, Order order)
        : m_contents(contents), m_parsedRun(parsedRun), m_order(order)
    {}

    [[gnu::always_inline]] void add(MetricTable::Id id, const Point& point)
    {
        if (point.step != 0 && m_states.empty() && m_order == Order::AsLogged) [[likely]]
            m_parsedRun.metrics.add(id, point);
        else
            addCarefully(id, point);
    }

    /// Inserts the points that arrived out of order. Call it before a snapshot.
    void flush();

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_states, m_reportedStray, m_reportedManyAtZero);
    }

private:
    /// The most points at step 0 that restarts can explain, since each restart may log step 0.
    static constexpr Step mostAtZero = 3;

    /// The state of a metric whose steps are irregular. Regular metrics have none.
    struct State {
        Step positions = 0; ///< The metric's number of points, if all of them were at step 0.
        Step closingValues = 0;
        std::optional<Point> held; ///< Held until the next point shows whether this one begins a resume.
        std::map<Step, Point> late;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(positions, closingValues, held, late);
        }
    };

    void addCarefully(MetricTable::Id id, const Point& point);
    void addToCurve(MetricTable::Id id, State& state, const Point& point);
    void reportManyAtZero(MetricTable::Id id);
    void settleHeld(MetricTable::Id id, State& state, const Point& next);
    std::optional<Point> pointAt(MetricTable::Id id, const State& state, Step step) const;
    void flush(MetricTable::Id id, State& state);

    Contents& m_contents;
    ParsedRun& m_parsedRun;
    Order m_order;
    std::unordered_map<MetricTable::Id, State> m_states;
    bool m_reportedStray = false;
    bool m_reportedManyAtZero = false;
};

} // namespace stepwatch
