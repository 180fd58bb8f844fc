#pragma once

#include "stepwatch/base/text/numbers.h"
#include "stepwatch/formats/console/units.h"
#include "stepwatch/model/metric_names.h"

#include <vector>

namespace stepwatch {

/// A named number on a console line. Its views point into the line, and are valid only as long as the line is.
struct PrintedValue {
    std::string_view name;
    double number = 0;
    std::string_view text = {}; ///< The number as printed.
    /// A prefix that is joined to the name with a slash: the key of a nested dictionary, or a mid-line `Val:`.
    std::string_view group = {};
    PrintedUnit unit = {};
    std::optional<double> mean = {}; ///< The average that is printed in brackets after the number.
    std::string_view heading = {};   ///< The last preceding word that is no name, such as `D` in `D: loss 1`.
};

struct PrintedCounter {
    enum class Form { Bar, Unnamed, Named, Global };

    Form form = Form::Named; ///< If a line has two counters, the form listed later in the enum wins.
    std::string_view name;
    Step count = 0;
    std::optional<Step> total = {};
};

/// The result of parsing one line of a console log, without regard to the lines around it.
struct ConsoleLine {
    std::vector<PrintedValue> values;
    double time = notANumber;
    std::optional<PrintedCounter> counter;
    std::optional<double> epoch;
    std::optional<Step> epochTotal;
    std::string_view epochName; ///< Set if the epoch stands among the values, and not before them.
    std::optional<Step> rank;
    std::string_view tag;     ///< A bracketed word at the start of the line, as in `[G]`.
    std::string_view opening; ///< The text between the logger's prefix and the first value's name.
    Split label = Split::Unknown;
    std::size_t proseWords = 0;    ///< The number of words before the first value that belong to no name.
    std::size_t settingValues = 0; ///< The number of values such as `None`, `True` and quoted text.
    std::string_view unreadName;   ///< The first name whose value starts like a number but does not parse.
    std::string_view unclear;      ///< A pair such as `loss: 3,25`, whose comma may mark decimals or a list.
    bool hasInnerCounter = false;
    bool countsLoosely = false; ///< The counter is named by a word that settings use too, such as `batch` or `epochs`.
    bool countsRounds = false;  ///< The line counts boosting rounds: `[10]` or `10:`, followed by a tab.
    bool countsEpochsFromZero = false;
    bool isIndented = false;
    bool isShort = false; ///< The line is short enough to be a heading.
    bool isDictionary = false;
    bool isKerasBar = false;
    bool isRedraw = false;     ///< The line comes from a progress bar, and the next drawing replaces it.
    bool isRemark = false;     ///< The line only mentions numbers, as `Resuming from step 20, loss 2.5` does.
    bool isPunctuated = false; ///< The counter is written `step: 1` or `step=1`, or `|` separates the pairs.

    void clear()
    {
        auto storage = std::move(values);
        storage.clear();
        *this = {std::move(storage)};
    }
};

} // namespace stepwatch
