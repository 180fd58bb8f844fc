#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace stepwatch {

/// What the later rows of a table have shown about its shape. After a change, the table must be read again.
struct TablePlan {
    enum class Order { Unknown, Sorted, AsLogged };

    /// The most times that the plan is changed. Without a bound, a file could take quadratic time.
    static constexpr std::size_t mostRevisions = 16;
    /// A column with more distinct values than this is not taken for a key, unless the user chose it.
    static constexpr std::size_t mostKeyValues = 1000;

    std::map<std::string, bool> keys; ///< For each key column, whether it makes runs. The others lead names.
    std::set<std::string> tooVaried;  ///< The columns that have too many values to be keys.
    std::string stepFrom;             ///< A counter that is finer than the usual step column.
    std::string epochFrom;            ///< A column such as `episode`, with which the step restarts.
    Order order = Order::Unknown;
    /// The metrics whose rows seemed to share their steps, and whether they are therefore drawn by position.
    std::map<std::string, bool> byPosition;
    bool guessesCounter = true; ///< A column such as `episode` may be the step.
    std::size_t revisions = 0;

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(keys, tooVaried, stepFrom, epochFrom, order, byPosition, guessesCounter, revisions);
    }
};

} // namespace stepwatch
