#pragma once

#include "stepwatch/model/rank_report.h"

#include <map>

namespace stepwatch {

/// For faulthandler's `Fatal Python error: Aborted`, the text `killed by SIGABRT`; empty for other lines.
std::string fatalErrorIn(std::string_view line);

/// Finds how each rank failed in a console log: by its traceback, NCCL's watchdog, or the launcher's summary.
/// The lines of different ranks may be interleaved.
class RankFailures {
public:
    /// Is given a line without its prefix, and the rank that the prefix named.
    void read(std::string_view line, std::optional<std::int64_t> rank);

    /// Whether `reports` may have changed since the last call.
    bool takeNews();

    /// By rank. A traceback that names no rank counts as that of a single process, unless the launcher says whose it
    /// is.
    std::vector<RankReportPtr> reports() const;

    /// Forgets everything, since training has gone on.
    void clear();

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_streams, m_failures, m_closedProcesses, m_summaryRank, m_rootRank, m_isInRootCause, m_count);
    }

private:
    /// Where one rank is in printing a traceback.
    struct Stream {
        enum class State { Idle, InTraceback, InHarmless, NextIsHarmless, NextReplaces };

        State state = State::Idle;
        std::vector<std::string> frames;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(state, frames);
        }
    };

    static constexpr int noRank = -1;

    void readTraceback(std::string_view line, int rank);
    bool readSummary(std::string_view line);
    void add(int rank, std::string_view error, std::vector<std::string> frames);

    std::map<int, Stream> m_streams;
    std::map<int, RankReport> m_failures;
    std::vector<std::int64_t> m_closedProcesses; ///< Those that the launcher itself has signalled.
    int m_summaryRank = noRank;                  ///< The rank whose entry in torchrun's summary is being read.
    int m_rootRank = noRank;                     ///< The rank that the launcher blames.
    bool m_isInRootCause = false;
    std::size_t m_count = 0;
    bool m_hasNews = false;
};

} // namespace stepwatch
