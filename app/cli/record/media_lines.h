#pragma once

#include "stepwatch/record/recorder.h"

namespace stepwatch::cli {

/// Obeys the control lines `media` and `piece`.
class MediaLines {
public:
    explicit MediaLines(Recorder& recorder) : m_recorder(recorder) {}

    Result<void> readMedia(const Json& line);

    /// A part of a large item. Other lines may come between its pieces, so they need not wait for it.
    Result<void> readPiece(const Json& line);

private:
    Result<std::string> bytesOf(const Json& line);

    Recorder& m_recorder;
    std::string m_pieces;
};

} // namespace stepwatch::cli
