#pragma once

#include "stepwatch/query/evaluator.h"

namespace stepwatch {

/// The kinds of field that offer to finish what is being typed.
enum class Field { Expression, RunFilter, MetricFilter };

/// What may stand in place of the bytes from `from` to `to`.
struct Completions {
    struct Choice {
        std::string text;
        std::string remark; ///< What it is.
    };

    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<Choice> choices; ///< The likeliest first, and a few dozen at most.
};

/// `metrics` are in natural order; `cursor` is in bytes.
Completions completionsFor(Field field, std::string_view text, std::size_t cursor, std::span<const std::string> metrics,
                           std::span<const Subject> subjects);

/// Completes the run filter. It gathers the runs' names once, so that a keystroke among thousands of runs is quick.
class RunFilterCompleter {
public:
    explicit RunFilterCompleter(std::vector<Subject> subjects);

    Completions complete(std::string_view text, std::size_t cursor) const;

private:
    std::vector<Subject> m_subjects;
    std::vector<std::string> m_metrics; ///< With the names of final values.
    std::vector<std::string> m_configKeys;
};

/// For a metric filter that matches none of `names`.
std::string whyNoMetricMatches(std::string_view filter, std::span<const std::string> names);

} // namespace stepwatch
