#pragma once

#include "stepwatch/formats/parsed_run.h"

#include <map>

namespace stepwatch {

/// Stores the points of a tracker that writes step 0 for "no step", as TensorBoard and MLflow do.
///
/// A metric whose steps are all 0 is indexed by position. So is one that has several different values at most of its
/// steps, and its positions are then a clock of its own. A point at 0 that follows a real curve is that metric's final
/// value, unless the curve then restarts from it.
class TrackerPoints {
public:
    /// With `Any`, a lower step that has no point yet is inserted, and only a repeated step can begin a resume.
    enum class Order { AsLogged, Any };

    /// What the user asked for. With `Key` no metric goes by position, and with `Position` all do.
    enum class Choice { None, Key, Position };

    static constexpr std::string_view description =
        "the one that each value was logged with; a metric that was never given one goes by position";

    /// The choice for a format whose values have no keys, so that only the position can be chosen.
    static Choice choiceIn(const ReadingChoice& choice)
    {
        return choice.stepFrom == ReadingChoice::byPosition ? Choice::Position : Choice::None;
    }

    /// It lists the position among the alternatives of `contents`.
    TrackerPoints(Contents& contents, ParsedRun& parsedRun, Order order, Choice choice = Choice::None);

    [[gnu::always_inline]] void add(MetricTable::Id id, const Point& point)
    {
        if (m_states.empty() && m_choice != Choice::Position && m_parsedRun.metrics.isPastLastStep(id, point.step))
            [[likely]]
            m_parsedRun.metrics.add(id, point);
        else
            addCarefully(id, point);
    }

    /// For a writer that always gives a step: 0 is then a step like any other.
    void takeZeroAsStep() { m_zeroIsStep = true; }

    /// Whether rising points of the metric may be added to the table directly.
    bool isRegular(MetricTable::Id id) const { return !m_states.contains(id); }

    /// Adds a point of a metric that counts its own samples. If that count starts again, the steps keep rising.
    void addOnOwnClock(MetricTable::Id id, const Point& point);

    /// Inserts the points that arrived out of order. Call it before a snapshot.
    void flush();

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_states, m_choice, m_reportedStray, m_reportedManyAtZero, m_reportedByPosition);
    }

private:
    /// The most points at step 0 that restarts can explain, since each restart may log step 0.
    static constexpr Step mostAtZero = 3;

    /// Consecutive points that were logged with one step.
    struct StepGroup {
        Step firstPosition = 0;
        Step step = 0;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(firstPosition, step);
        }
    };

    /// The state of a metric whose steps are irregular. Regular metrics have none.
    struct State {
        Step positions = 0;            ///< The metric's number of points, while it goes by position; otherwise zero.
        std::vector<StepGroup> groups; ///< The steps that those points were logged with.
        std::size_t superseded = 0;    ///< How many of those points would be superseded at those steps.
        Step highestStep = 0;          ///< The highest step of those points.
        Step closingValues = 0;
        std::optional<Point> held; ///< Held until the next point shows whether this one begins a resume.
        std::map<Step, Point> late;

        bool hasSteps() const { return groups.size() > 1 || (groups.size() == 1 && groups[0].step != 0); }

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(positions, groups, superseded, highestStep, closingValues, held, late);
        }
    };

    void addCarefully(MetricTable::Id id, const Point& point);
    void addIndexed(MetricTable::Id id, const Point& point, bool isIndexed);
    void addByPosition(MetricTable::Id id, State& state, const Point& point);
    void moveToPositions(MetricTable::Id id, State& state);
    void moveToSteps(MetricTable::Id id, State& state);
    void giveOwnClock(MetricTable::Id id);
    std::string noticeOfPositions(MetricTable::Id id) const;
    void addToCurve(MetricTable::Id id, State& state, const Point& point);
    void addLate(MetricTable::Id id, State& state, const Point& point, const std::optional<Point>& known);
    void reportManyAtZero(MetricTable::Id id);
    void settleHeld(MetricTable::Id id, State& state, const Point& next);
    std::optional<Point> pointAt(MetricTable::Id id, const State& state, Step step) const;
    void flush(MetricTable::Id id, State& state);

    Contents& m_contents;
    ParsedRun& m_parsedRun;
    Order m_order;
    Choice m_choice;
    std::unordered_map<MetricTable::Id, State> m_states;
    bool m_zeroIsStep = false;
    bool m_reportedStray = false;
    bool m_reportedManyAtZero = false;
    std::optional<MetricTable::Id> m_reportedByPosition; ///< The metric that the notice about positions names.
};

/// Keeps the list of the keys in a tracker's rows that could be chosen as the step: those with whole values. Call it
/// for the first value of each key, and for every value of the first `rowsThatShowKeys` rows.
void noteStepKey(ReadingAlternatives& alternatives, std::string_view key, double value, bool isFirstValue);

constexpr Step rowsThatShowKeys = 100;

/// Lists `name` among the alternatives, unless it is there already.
void offerStep(ReadingAlternatives& alternatives, std::string_view name);

} // namespace stepwatch
