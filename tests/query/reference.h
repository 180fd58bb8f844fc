#pragma once

#include "stepwatch/base/types.h"

#include <map>
#include <random>
#include <string>

/// Expressions worked out in the plainest way, with no care for cost, to hold the real evaluator against.
namespace stepwatch::testing {

using PlainSeries = std::map<Step, double>;

struct WorkedExample {
    std::string text;
    PlainSeries points;
};

/// A random expression over these metrics, and what it comes to.
WorkedExample randomExample(const std::map<std::string, PlainSeries>& metrics, int depth, std::mt19937& random);

} // namespace stepwatch::testing
