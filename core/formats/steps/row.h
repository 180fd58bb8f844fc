#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/model/metric_names.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace stepwatch {

using NameId = std::size_t;

/// The names in one file, numbered in the order first seen, each classified by its words.
class NameBook {
public:
    struct Name {
        std::string text;
        bool measured = false;
        bool heldOut = false; ///< The name belongs to a validation or test split, as `val_loss` does.

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(text, measured, heldOut);
        }
    };

    NameId add(std::string text)
    {
        const bool measured = soundsMeasured(text);
        const bool heldOut = isHeldOut(splitNamedIn(text));
        if (!m_rankName && namesRank(text))
            m_rankName = m_names.size();
        m_names.push_back({std::move(text), measured, heldOut});
        return m_names.size() - 1;
    }

    const Name& operator[](NameId id) const { return m_names[id]; }

    std::size_t size() const { return m_names.size(); }

    std::optional<NameId> rankName() const { return m_rankName; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_names, m_rankName);
    }

private:
    std::vector<Name> m_names;
    std::optional<NameId> m_rankName;
};

/// A row's counter: `step 12`, `[10/20]`, a step column or a progress bar's count.
struct Counter {
    Step count = 0;
    std::optional<Step> total;
    NameId name = 0;
    bool isBar = false;
    Step firstEpoch = 1; ///< The number of the first epoch, for a log that begins in a later one.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(count, total, name, isBar, firstEpoch);
    }
};

/// How a counter behaves as the epoch rises, as far as its file has shown.
struct CounterBehaviour {
    bool restarts = false;          ///< It restarts in each epoch, so the log may begin in a later epoch.
    bool runsThrough = false;       ///< It continues across epochs, so any lower count is a resume.
    bool movesWithinEpochs = false; ///< It changes within an epoch, so an equal count in the next is no restart.

    bool operator==(const CounterBehaviour&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(restarts, runsThrough, movesWithinEpochs);
    }
};

/// The progress bar that a line was printed under.
struct BarPlace {
    Step step = 0;
    std::size_t pass = 0; ///< Incremented whenever the bar's count goes back.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(step, pass);
    }
};

/// A row of a table or a line of a log: its numbers, and all that it says about where they belong.
struct Row {
    std::vector<std::pair<NameId, double>> values;
    double time = notANumber;
    std::optional<Counter> counter;
    std::optional<double> epoch;
    std::optional<NameId> epochName; ///< Set if the epoch is to be stored as a metric whenever it is not the step.
    Split label = Split::Unknown;    ///< The split that the row names, as in `mode: val` or `Test:`.
    std::optional<Step> rank;        ///< The rank that wrote the row, if several ranks share the file.

    // The remaining fields apply only to console lines.
    std::optional<BarPlace> bar;
    std::optional<Step> ownPosition; ///< Set if lines of this shape have no place on the training's axis.
    bool isFirstOfShape = false;
    bool epochIsFromHeading = false;
    bool prefersBar = false;      ///< Use the bar's count as the step, even if the line has an epoch.
    bool isRedraw = false;        ///< The line replaces the previous one, so the two may share a step.
    bool hasInnerCounter = false; ///< The line gives its position within the epoch as well as its step.

    void clear()
    {
        auto storage = std::move(values);
        storage.clear();
        *this = {std::move(storage)};
    }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(values, time, counter, epoch, epochName, label, rank, bar, ownPosition, isFirstOfShape,
                epochIsFromHeading, prefersBar, isRedraw, hasInnerCounter);
    }
};

/// Whether two rows hold the same record, which two log handlers may each print with their own rounding.
inline bool isSameRecord(const std::vector<std::pair<NameId, double>>& a,
                         const std::vector<std::pair<NameId, double>>& b)
{
    return std::ranges::all_of(a, [&, at = b.begin()](const auto& value) mutable {
        at = std::find_if(at, b.end(), [&](const auto& other) { return other.first == value.first; });
        return at == b.end() || sameValue(value.second, at->second) ||
               std::abs(value.second - at->second) <= 1e-5 * std::abs(value.second);
    });
}

/// What the lines of one shape in a console log have turned out to be.
enum class ShapeUse {
    Unsettled,
    Data,
    Setting,   ///< The only line comes before the training.
    InnerLoop, ///< The counter starts again while the training goes on, so the lines go by position.
    Crowded,   ///< Most lines would share a step, so they go by position.
};

/// Facts learnt from a file's later rows that affect how its earlier rows are read. After a revision, the file must be
/// read again.
struct StepPlan {
    bool epochIsStep = true;
    bool barIsStep = true;
    bool hasCounter = false;  ///< Some training lines have a counter.
    bool hasTraining = false; ///< Not all rows are validation.
    /// Some lines count within the epoch, so a line that does not is the epoch's summary.
    bool hasInnerCounter = false;
    bool testIsApart = false;                 ///< There are both validation and test rows.
    std::optional<bool> resultsFollowCounter; ///< Only the lines between the results count steps.
    /// The epoch of the lines before the first heading, if the log begins in the middle of an epoch.
    std::optional<double> epochBeforeHeadings;
    std::map<std::string, CounterBehaviour> counters;
    /// Validation rows that have their own counter, each kind identified by a name.
    std::set<std::string> validationCounters;
    std::set<Step> validationTotals;
    std::set<std::string> trainingNames;   ///< Training's names that other rows use before training does.
    std::set<std::string> validationNames; ///< Validation's names that test rows use before validation does.

    // The facts in this group apply only to console logs.
    std::map<std::string, ShapeUse> shapes;
    /// For each name that several kinds of line give at one step, what those lines share. See ShapeHistory::subjectOf.
    std::map<std::string, std::set<std::string>> sharedTags;
    bool hasChosenStep = false; ///< The log has the name that the user chose as the step. The next is for the label.
    bool hasChosenSplit = false;

    /// The most passes over one file. Without a bound, a file could take quadratic time.
    static constexpr std::size_t mostReadings = 16;

    static constexpr std::string_view limitRemark = "the file was read 16 times to settle its steps, which is the "
                                                    "limit; earlier points may be misplaced or misnamed";

    std::size_t readings = 1;
    bool revised = false;

    /// Returns true once, after a revision has come too late for another reading. The caller reports `limitRemark`.
    bool takeLimitReached()
    {
        if (m_limit != Limit::Reached)
            return false;
        m_limit = Limit::Reported;
        return true;
    }

    template <typename T>
    void revise(T& field, T value)
    {
        if (field != value) {
            field = std::move(value);
            requestReading();
        }
    }

    template <typename T>
    void reviseToHold(std::set<T>& items, const T& item)
    {
        if (items.insert(item).second)
            requestReading();
    }

    StepPlan forNextReading() const
    {
        StepPlan next = *this;
        next.readings += 1;
        next.revised = false;
        return next;
    }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(epochIsStep, barIsStep, hasCounter, hasTraining, hasInnerCounter, testIsApart, resultsFollowCounter,
                epochBeforeHeadings, counters, validationCounters, validationTotals, trainingNames, validationNames,
                shapes, sharedTags, hasChosenStep, hasChosenSplit, readings, revised, m_limit);
    }

private:
    enum class Limit { NotReached, Reached, Reported };

    void requestReading()
    {
        revised = readings < mostReadings;
        m_limit = revised ? m_limit : std::max(m_limit, Limit::Reached);
    }

    Limit m_limit = Limit::NotReached;
};

} // namespace stepwatch
