#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/model/metric_names.h"

#include <map>
#include <set>
#include <string>
#include <vector>

namespace stepwatch {

using NameId = std::size_t;

/// The names in one file, numbered in order of first sight, with what they sound like.
class NameBook {
public:
    struct Name {
        std::string text;
        bool measured = false;
        bool heldOut = false; ///< As `val_loss` is.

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

/// `step 12`, `[10/20]`, a step column or a progress bar's count.
struct Counter {
    Step count = 0;
    std::optional<Step> total;
    NameId name = 0;
    bool isBar = false;
    Step firstEpoch = 1; ///< For a log that begins after epoch 1.

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(count, total, name, isBar, firstEpoch);
    }
};

/// What a counter does as the epoch rises, as far as its file has shown.
struct CounterHabits {
    bool restarts = false;          ///< So a log may begin in a later epoch.
    bool runsThrough = false;       ///< So a lower count is a resume, whatever its epoch.
    bool movesWithinEpochs = false; ///< So the same count in the next epoch is no restart.

    bool operator==(const CounterHabits&) const = default;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(restarts, runsThrough, movesWithinEpochs);
    }
};

/// The progress bar that a line was printed under.
struct BarPlace {
    Step step = 0;
    std::size_t pass = 0; ///< Rises whenever the bar goes back.
};

/// A row of a table or a line of a log: its numbers, and all that it says about where they belong.
struct Row {
    std::vector<std::pair<NameId, double>> values;
    double time = notANumber;
    std::optional<Counter> counter;
    std::optional<double> epoch;
    std::optional<NameId> epochName; ///< Set if the epoch is to be a metric wherever it is not the step.
    Split label = Split::Unknown;    ///< As in `mode: val` or `Test:`.
    std::optional<Step> rank;        ///< Of the process that wrote it, where several share a file.

    // The rest is for console lines.
    std::optional<BarPlace> bar;
    bool epochIsFromHeading = false;
    bool prefersBar = false;      ///< The writer means the bar's count even where it prints an epoch.
    bool isRedraw = false;        ///< It replaces the line before, so it may share a step with that.
    bool hasInnerCounter = false; ///< Beside its step it gives its place within the epoch.

    void clear()
    {
        auto storage = std::move(values);
        storage.clear();
        *this = {std::move(storage)};
    }
};

/// What a file's later rows have shown about its earlier ones. Once it is revised, the file must be read again.
struct StepPlan {
    bool epochIsStep = true;
    bool barIsStep = true;
    bool hasCounter = false;                   ///< Training lines with a counter will come.
    bool hasTraining = false;                  ///< Not all rows are validation.
    bool hasInnerCounter = false;              ///< So a line without one sums up its epoch.
    bool testIsApart = false;                  ///< There are both validation and test rows.
    std::optional<bool> resultsFollowCounter;  ///< Only the lines between the results count steps.
    std::optional<double> epochBeforeHeadings; ///< Of a log that begins in the middle of an epoch.
    std::map<std::string, CounterHabits> counters;
    std::set<std::string> validationCounters; ///< By a name that marks their rows.
    std::set<Step> validationTotals;
    std::set<std::string> trainingNames;                         ///< Those that other rows use before training does.
    std::set<std::string> validationNames;                       ///< Those that test rows use before validation does.
    std::map<std::string, std::set<std::string>> sharedOpenings; ///< See Subjects.

    /// Bounded, or a file could take quadratic time.
    static constexpr std::size_t mostReadings = 16;

    std::size_t readings = 1;
    bool revised = false;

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
                sharedOpenings, readings, revised);
    }

private:
    void requestReading() { revised = readings < mostReadings; }
};

} // namespace stepwatch
