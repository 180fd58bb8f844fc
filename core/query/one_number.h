#pragma once

#include "stepwatch/base/result.h"
#include "stepwatch/query/operation.h"
#include "stepwatch/series/series.h"

/// Evaluates the parts of expressions that are the same at every step of a run.
namespace stepwatch {

/// A number, a text, or both, as `3e-4` in a config is. A run's tags are several texts, or none.
struct Scalar {
    std::optional<double> number;
    std::vector<std::string> texts = {};

    Result<double> asNumber() const;
};

/// Applies an operation that works point by point, or across metrics. `=` and `!=` also accept texts, which match as
/// globs, ignoring case.
Result<double> applyToScalars(Operation operation, std::span<const Scalar> operands);

/// Reduces a series to one number, for `first`, `last`, `lowest`, `highest` and `at`.
Result<double> oneNumberOf(Operation operation, const Series& series, double parameter);

/// Fails if the operation cannot take `parameter` as its second argument.
Result<void> checkParameter(Operation operation, double parameter);

} // namespace stepwatch
