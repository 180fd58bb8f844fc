#pragma once

#include "stepwatch/record/recorder.h"

namespace stepwatch::cli {

/// Handles the control lines `media` and `piece`.
class MediaLines {
public:
    explicit MediaLines(Recorder& recorder) : m_recorder(recorder) {}

    Result<void> readMedia(const Json& line);

    /// Reads one piece of a large item. Items are split so that other lines can come in between, and need not wait.
    Result<void> readPiece(const Json& line);

private:
    Result<std::string> bytesOf(const Json& line);

    Recorder& m_recorder;
    std::string m_pieces;
};

} // namespace stepwatch::cli
