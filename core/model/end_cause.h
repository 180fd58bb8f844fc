#pragma once

#include "stepwatch/base/types.h"

#include <optional>
#include <string>
#include <string_view>

namespace stepwatch {

struct Run;

/// Why a run crashed or was stopped.
struct EndCause {
    enum class Kind { Exception, OutOfMemory, CollectiveTimeout, TimeLimit, Preempted, NodeFailure, Signal, Asked };

    Kind kind = Kind::Exception;
    std::string detail;
};

std::string_view causeKindName(EndCause::Kind kind);

/// The cause that a journal's reason or a line of a log names. Nothing for an ordinary exception, or for no cause.
std::optional<EndCause::Kind> causeNamedIn(std::string_view reason);

/// How a run ended, given the line of its log that tells of the end.
Outcome outcomeOfLastWords(std::string_view line);

/// Nothing unless the run has crashed, or was stopped for a known reason.
std::optional<EndCause> causeOf(const Run& run);

} // namespace stepwatch
