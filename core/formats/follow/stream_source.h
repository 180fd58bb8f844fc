#pragma once

#include "stepwatch/formats/source.h"

#include <functional>

namespace stepwatch {

/// How long a file has gone without a write.
struct Stillness {
    bool isSettled = false;  ///< For settleSeconds, or it will not be looked at again.
    bool isLong = false;     ///< For longStillSeconds.
    bool isLastLook = false; ///< It will not be looked at again.
};

/// Reads a format that grows by appending. What it yields never depends on how the bytes were cut.
class StreamParser {
public:
    virtual ~StreamParser() = default;

    /// Takes whole records off the front of `bytes` and returns their length. The rest is offered again, with more
    /// behind it. A parser refuses a record past limits::recordBytes instead of waiting for its end.
    virtual std::size_t consume(std::string_view bytes) = 0;

    /// Offers the unconsumed end of the file, for formats whose last record may lack its terminator.
    /// Returns the length taken.
    virtual std::size_t consumeTail(std::string_view /*bytes*/, Stillness /*stillness*/) { return 0; }

    /// Writes or reads all that it knows beside its contents, if it `keepsState`. Those have been loaded before.
    virtual void transfer(StateArchive& /*archive*/) {}

    Contents contents;

    /// Without this, what it has read is of use to a later process only while the file stays exactly the same.
    bool keepsState = false;

    /// Set by a parser that has taken a last record only because the file was still.
    bool tookTailOnTrust = false;

    /// Set by a parser whose records are so long that it works better on this many bytes at once.
    std::size_t wantedBytes = 0;

    /// See ReadContext. It is set for each read.
    const std::function<bool(std::string_view)>* wantsWhole = nullptr;

    /// Set by a parser that passes over what it does not know without complaint, and so would not notice a hole.
    bool watchesForHoles = false;

    /// Set by a parser that has consumed a record and not stored it yet. It is offered even an empty tail.
    bool holdsRecord = false;

    /// Set by a parser that took an unfinished record for a whole one. A fresh parser reads the file again.
    bool mustStartOver = false;

    /// Set by a parser that has learnt that it misread the start: this one reads the file again.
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
