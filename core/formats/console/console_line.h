#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/formats/console/units.h"
#include "stepwatch/model/metric_names.h"

#include <vector>

namespace stepwatch {

/// A named number on a console line.
struct PrintedValue {
    std::string_view name;
    double number = 0;
    std::string_view text = {}; ///< The number as printed.
    PrintedUnit unit = {};
    std::optional<double> mean = {}; ///< The average that is printed in brackets after the number.
};

struct PrintedCounter {
    enum class Form { Bar, Unnamed, Named, Global };

    Form form = Form::Named; ///< If a line has two counters, the form listed later in the enum wins.
    std::string_view name;
    Step count = 0;
    std::optional<Step> total = {};
};

/// What a line's shape says about whether its numbers are points.
enum class Standing {
    Markup,  ///< A border, a header or another part of a block that has no values.
    Setting, ///< A list of options, or a command line.
    Remark,  ///< The line only mentions numbers, as `Resuming from step 20, loss 2.5` does.
    Prose,   ///< Words that name nothing come before the first value.
    Tidy,    ///< The line has only counters, labels and values.
    Certain, ///< A dialect or a user's pattern has read the line.
    Final,   ///< The values are final values.
    Closing, ///< The values are final values, and the training has finished.
};

enum class LineStyle {
    Plain,
    Indented,
    Punctuated,   ///< The step is written `step: 1` or `step=1`, or `|` separates the pairs.
    Dictionary,   ///< Such a line takes its step from the progress bar rather than from its epoch.
    Redraw,       ///< The next drawing of the line replaces it.
    RunningMeans, ///< A redraw whose counter only says how much of the epoch the values cover, as in Keras.
    Rounds,       ///< The line counts boosting rounds.
};

/// What all the lines of one shape have in common.
struct LineTraits {
    Standing standing = Standing::Tidy;
    LineStyle style = LineStyle::Plain;
    Split label = Split::Unknown;
    Step firstEpoch = 1;        ///< The number that the tool gives to its first epoch.
    std::size_t qualifiers = 0; ///< How many numbers only qualify a value, as a spread or the 100 of `90/100` does.
};

/// One line of a console log, parsed. Its views are valid until the next line is read.
struct ConsoleLine : LineTraits {
    std::vector<PrintedValue> values;
    /// Pairs that may tell trainings apart, such as `fold 2` and `model=resnet`.
    std::vector<std::pair<std::string_view, std::string_view>> labels;
    double time = notANumber;
    std::optional<PrintedCounter> counter;
    std::optional<PrintedCounter> innerCounter; ///< A second counter, which `counter` takes precedence over.
    std::optional<double> epoch;
    std::optional<Step> epochTotal;
    std::string_view epochName; ///< Set if the epoch stands among the values, and not before them.
    std::optional<Step> rank;
    std::string_view words;      ///< The words before the first value that may say what it is about, such as `wiki`.
    std::string_view laterWords; ///< Such words after a value, as `dev` in `accuracy 0.5 on dev`.
    std::string_view unreadName; ///< The first name whose value starts like a number but does not parse.
    std::string_view unclear;    ///< A pair such as `loss: 3,25`, whose comma may mark decimals or a list.

    bool hasNamedCounter() const { return counter && counter->form >= PrintedCounter::Form::Named; }

    void clear()
    {
        static_cast<LineTraits&>(*this) = {};
        values.clear();
        labels.clear();
        time = notANumber;
        counter = innerCounter = std::nullopt;
        epoch.reset();
        epochTotal = rank = std::nullopt;
        epochName = words = laterWords = unreadName = unclear = {};
    }
};

} // namespace stepwatch
