#pragma once

#include "stepwatch/formats/follow/stream_source.h"

namespace stepwatch {

constexpr std::string_view wandbMagic = ":W&B\xE1\xBE";

/// Puts the records of a W&B file together from the fragments of its 32 KiB blocks.
class WandbBlockParser : public StreamParser {
public:
    std::size_t consume(std::string_view bytes) override;
    void transfer(StateArchive& archive) override;

    /// The file offset of the byte that is `count` payload bytes after `offset`, skipping fragment headers.
    static std::uint64_t offsetAfter(std::uint64_t offset, std::size_t count);

    /// Strips the fragment headers from `bytes`, a part of one record that was read from the file at `offset`.
    static std::string withoutHeaders(std::string_view bytes, std::uint64_t offset);

protected:
    /// Parses one whole record, whose first byte is at `offset` in the file. It may throw protozero's exceptions.
    virtual void readRecord(std::string_view record, std::uint64_t offset) = 0;

    /// Why the file's first seven bytes are not those of the expected format; empty if they are.
    virtual std::string_view faultOfHeader(std::string_view header) const;

private:
    static constexpr std::size_t blockBytes = 32768;
    static constexpr std::size_t headerBytes = 7;

    enum FragmentType : char { Whole = 1, First, Middle, Last };

    std::size_t takeFragment(std::string_view bytes);
    std::size_t giveUp(std::uint64_t until, std::string_view cause);
    void addFragment(char type, std::string_view data);
    void complain(std::string_view cause);

    std::optional<std::string> m_record;
    std::uint64_t m_recordOffset = 0;
    std::uint64_t m_offset = 0;
    std::uint64_t m_skipTo = 0;
};

} // namespace stepwatch
