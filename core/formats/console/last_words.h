#pragma once

#include "stepwatch/base/types.h"

#include <optional>
#include <string>
#include <string_view>

namespace stepwatch {

/// Whether a line is like `KeyboardInterrupt` or `torch.OutOfMemoryError: CUDA out of memory`.
bool namesException(std::string_view line);
/// Whether the traceback after this line does not end the program.
bool announcesHarmlessTraceback(std::string_view line);
/// Whether the traceback after this line goes on from the one before it.
bool announcesChainedTraceback(std::string_view line);

/// Finds the line with which a console log tells of a bad end: a traceback's exception, a kill, or Slurm's notice.
///
/// One failure sets off others, so the first such line counts. It is forgotten if training goes on.
class LastWords {
public:
    /// Is given a line, and the step at which the line gave values, if it gave any.
    void read(std::string_view line, std::optional<Step> step);

    /// The trainer has summed up its training, so an earlier exception was caught.
    void noteTrainingClosed();

    /// Empty if the log does not end badly.
    const std::string& text() const { return m_text; }

    template <typename Archive>
    void serialize(Archive& archive)
    {
        archive(m_text, m_step, m_stepsOfGrace, m_awaitsException, m_nextTracebackIsHarmless);
    }

private:
    void offer(std::string_view line, int stepsOfGrace = 0);

    std::string m_text;
    std::optional<Step> m_step;
    int m_stepsOfGrace = 0; ///< How many more steps may be logged before the text is forgotten.
    bool m_awaitsException = false;
    bool m_nextTracebackIsHarmless = false;
};

} // namespace stepwatch
