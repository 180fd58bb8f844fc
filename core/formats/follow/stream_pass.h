#pragma once

#include "stepwatch/formats/follow/stream_source.h"

namespace stepwatch {

/// One pass over a file from its start, with the state needed to detect that the bytes already read have changed.
struct StreamPass {
    static constexpr std::size_t sampleBytes = 4 * limits::kibibyte;
    /// The shortest run of zero bytes that suggests unwritten data. Fewer may end a binary record or a UTF-16
    /// character.
    static constexpr std::size_t suspiciousZeros = 8;

    /// Bytes that were read at some offset. If the file no longer has them there, it was rewritten.
    struct ByteSample {
        std::uint64_t offset = 0;
        std::string bytes;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(offset, bytes);
        }
    };

    /// The progress of verifying the file against a pass that was restored from the cache.
    struct Check {
        std::uint64_t offset = 0;
        std::uint32_t checksum = 0;
    };

    enum class Verdict { Holds, Differs, Open };

    std::unique_ptr<StreamParser> parser;
    std::uint64_t offset = 0;
    ByteSample head = {};
    ByteSample tail = {};
    ByteSample hole = {}; ///< Zeros that are followed by data, and that a network mount may still fill in.
    std::optional<std::uint32_t> checksum = 0; ///< The checksum of all consumed bytes, if the pass may be cached.
    std::uint64_t version = 0;    ///< The file's version, if it was firm and unchanged throughout the pass.
    bool hasOnlyContents = false; ///< The parser was restored without its state, so it cannot read further.
    std::optional<Check> check = {};

    void advance(std::string_view consumed, bool mayBeKept);
    void noteHoleIn(std::string_view consumed);

    bool canGoOnLater() const { return parser->keepsState && !parser->tookTailOnTrust && !hasOnlyContents; }

    void transfer(StateArchive& archive);

    /// Continues `check`. If the file's version has changed, it checksums the file up to `offset`, which is far quicker
    /// than parsing it.
    Verdict compareWith(const std::string& path, const FileInfo& info, const ReadContext& context);
};

} // namespace stepwatch
