#pragma once

#include "stepwatch/base/limits.h"

/// Bounds on what is collected of a launch. docs/provenance.md states them for users.
namespace stepwatch::provenance_bounds {

constexpr std::size_t commandBytes = 16 * limits::kibibyte;
constexpr std::size_t trackedFileBytes = 1 * limits::mebibyte;
constexpr std::size_t untrackedFileBytes = 256 * limits::kibibyte;
constexpr std::size_t untrackedFiles = 1000;
constexpr std::size_t patchBytes = 4 * limits::mebibyte;
constexpr std::size_t packages = 10'000;
constexpr std::size_t programOutputBytes = 64 * limits::mebibyte;

/// The time that git and Python have for all their answers.
constexpr double collectingSeconds = 60;
/// The end of a run waits for the answers until this long after they were asked for.
constexpr double graceSeconds = 5;

} // namespace stepwatch::provenance_bounds
