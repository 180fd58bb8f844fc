#pragma once

#include "stepwatch/base/result.h"

#include <atomic>
#include <map>
#include <vector>

namespace stepwatch {

/// Runs programs for their output, under one time limit for all of them. A program has no terminal and no input, and
/// neither it nor its children outlive the call or this process. Thread-safe.
class QueryRunner {
public:
    struct Answer {
        static constexpr int notFound = 127;

        int status = 0;
        std::string output;
        std::string errors;
        bool isCut = false; ///< The output passed its bound, so the program was ended.
    };

    explicit QueryRunner(double seconds);

    /// Fails if the program cannot be started, or has not ended in time.
    Result<Answer> run(const std::vector<std::string>& words, std::map<std::string, std::string> variables = {}) const;

    /// Makes the calls under way, and all later ones, fail.
    void cancel() { m_isCancelled = true; }

    bool isOutOfTime() const;

private:
    double m_deadline;
    std::atomic<bool> m_isCancelled = false;
};

} // namespace stepwatch
