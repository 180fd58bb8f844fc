#pragma once

#include "stepwatch/formats/source.h"

#include <functional>

namespace stepwatch {

/// How long a file has gone without a write.
struct IdleState {
    bool isSettled = false;  ///< Idle for settleSeconds, or this is the last read.
    bool isLong = false;     ///< Idle for longStillSeconds.
    bool isLastRead = false; ///< The file will not be read again.
};

/// Parses a format that grows by appending. The result never depends on how the bytes were split into chunks.
class StreamParser {
public:
    virtual ~StreamParser() = default;

    /// Parses the whole records at the front of `bytes`, and returns their length. The remainder is offered again with
    /// more bytes appended. A parser must reject a record longer than limits::recordBytes instead of waiting for its
    /// end.
    virtual std::size_t consume(std::string_view bytes) = 0;

    /// Offers the unconsumed end of the file, for formats whose last record may lack its terminator.
    /// Returns the length taken.
    virtual std::size_t consumeTail(std::string_view /*bytes*/, IdleState /*idle*/) { return 0; }

    /// Saves or restores the parser's state other than `contents`, which is restored first. Used only if `keepsState`.
    virtual void transfer(StateArchive& /*archive*/) {}

    Contents contents;

    /// Set by a parser that implements `transfer`. Otherwise its cached contents are valid only while the file is
    /// unchanged.
    bool keepsState = false;

    /// Set by a parser that has accepted an unterminated last record only because the file was idle.
    bool tookTailOnTrust = false;

    /// Set by a parser whose records are so long that it works better on this many bytes at once.
    std::size_t wantedBytes = 0;

    /// A copy of ReadContext::wantsWhole, set before each read.
    const std::function<bool(std::string_view)>* wantsWhole = nullptr;

    /// Set by a parser that silently skips unknown input, and so would not notice a run of unwritten zero bytes itself.
    bool watchesForHoles = false;

    /// Set by a parser that has consumed a record but not stored it yet. `consumeTail` is then called even with no
    /// bytes.
    bool holdsRecord = false;

    /// Set by a parser that mistook an unfinished record for a whole one. A fresh parser then rereads the file.
    bool mustStartOver = false;

    /// Set by a parser that finds that it misread the start of the file. The successor then rereads the file.
    std::unique_ptr<StreamParser> successor;
};

using ParserFactory = std::function<std::unique_ptr<StreamParser>()>;

/// Tails a file. It starts over when the file shrinks or the bytes already read change, and keeps showing the old
/// contents until the new ones have caught up or settled. Zero bytes at the end count as not yet written.
std::unique_ptr<Source> followStream(std::string path, ParserFactory makeParser);

template <typename Parser>
std::unique_ptr<Source> followStream(std::string path)
{
    return followStream(std::move(path), [] { return std::make_unique<Parser>(); });
}

} // namespace stepwatch
