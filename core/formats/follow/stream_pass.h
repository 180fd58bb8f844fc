#pragma once

#include "stepwatch/formats/follow/stream_source.h"

namespace stepwatch {

/// One reading of a file from its start, and the means to tell whether the file still has what was read.
struct StreamPass {
    static constexpr std::size_t witnessBytes = 4 * limits::kibibyte;
    /// Fewer may be the honest end of a binary record or a UTF-16 character.
    static constexpr std::size_t suspiciousZeros = 8;

    /// Bytes that were read at some offset. If the file no longer has them there, it was rewritten.
    struct Witness {
        std::uint64_t offset = 0;
        std::string bytes;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(offset, bytes);
        }
    };

    /// How far the file has been compared with a pass that an earlier process made.
    struct Check {
        std::uint64_t offset = 0;
        std::uint32_t checksum = 0;
    };

    enum class Verdict { Holds, Differs, Open };

    std::unique_ptr<StreamParser> parser;
    std::uint64_t offset = 0;
    Witness head = {};
    Witness tail = {};
    Witness hole = {};                         ///< Zeros with data behind them, which a network mount may yet fill in.
    std::optional<std::uint32_t> checksum = 0; ///< Of all that was consumed, if that may be kept.
    std::uint64_t version = 0;                 ///< That of the file, if it had one firm version throughout.
    bool hasOnlyContents = false;              ///< Its parser has been restored without its state, and cannot go on.
    std::optional<Check> check = {};

    void advance(std::string_view consumed, bool mayBeKept);
    void noteHoleIn(std::string_view consumed);

    bool canGoOnLater() const { return parser->keepsState && !parser->tookTailOnTrust && !hasOnlyContents; }

    void transfer(StateArchive& archive);

    /// Takes the check further. A file of another version is read up to `offset`, which is far quicker than parsing it.
    Verdict compareWith(const std::string& path, const FileInfo& info, const ReadContext& context);
};

} // namespace stepwatch
