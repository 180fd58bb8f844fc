#pragma once

#include <functional>
#include <span>
#include <vector>

namespace stepwatch {

/// Fills in the residuals for the given parameters.
using Residuals = std::function<void(std::span<const double> parameters, std::span<double> residuals)>;

/// The parameters near `start` that minimise Huber's loss, by MINPACK's Levenberg-Marquardt. A residual counts by its
/// square up to `knee`, and by its size beyond. There must be no fewer residuals than parameters.
std::vector<double> minimiseHuberLoss(const Residuals& residuals, std::size_t count, std::vector<double> start,
                                      double knee);

} // namespace stepwatch
