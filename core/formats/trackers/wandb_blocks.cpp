#include "stepwatch/formats/trackers/wandb_blocks.h"

#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/skipped_records.h"
#include "stepwatch/series/state_archive.h"

#include <fmt/format.h>
#include <isa-l/crc.h>

namespace stepwatch {

std::size_t WandbBlockParser::consume(std::string_view bytes)
{
    std::size_t used = 0;
    while (const std::size_t length = takeFragment(bytes.substr(used))) {
        used += length;
        m_offset += length;
    }
    return used;
}

void WandbBlockParser::transfer(StateArchive& archive)
{
    archive(m_record, m_recordOffset, m_offset, m_skipTo);
}

std::uint64_t WandbBlockParser::offsetAfter(std::uint64_t offset, std::size_t count)
{
    const std::size_t leftInBlock = (blockBytes - offset % blockBytes) % blockBytes;
    const std::size_t headers = count < leftInBlock ? 0 : 1 + (count - leftInBlock) / (blockBytes - headerBytes);
    return offset + count + headers * headerBytes;
}

std::string WandbBlockParser::withoutHeaders(std::string_view bytes, std::uint64_t offset)
{
    std::string joined;
    for (std::size_t length = blockBytes - offset % blockBytes; !bytes.empty(); length = blockBytes - headerBytes) {
        joined.append(bytes.substr(0, length));
        bytes.remove_prefix(std::min(length + headerBytes, bytes.size()));
    }
    return joined;
}

std::string_view WandbBlockParser::faultOfHeader(std::string_view header) const
{
    return header.starts_with(wandbMagic) && header[6] == 0 ? "" : "not a W&B file of version 0, the only one known";
}

std::size_t WandbBlockParser::takeFragment(std::string_view bytes)
{
    const std::size_t leftInBlock = blockBytes - m_offset % blockBytes;
    m_skipTo = leftInBlock < headerBytes ? std::max(m_skipTo, m_offset + leftInBlock) : m_skipTo;
    if (m_offset < m_skipTo)
        return std::min<std::uint64_t>(m_skipTo - m_offset, bytes.size());
    if (bytes.size() < headerBytes)
        return 0;
    if (m_offset == 0) {
        if (const std::string_view fault = faultOfHeader(bytes.substr(0, headerBytes)); !fault.empty())
            return giveUp(std::numeric_limits<std::uint64_t>::max(), fault);
        return headerBytes;
    }
    const std::size_t length = headerBytes + loadLittleEndian<std::uint16_t>(bytes.data() + 4);
    if (length > leftInBlock)
        return giveUp(m_offset + leftInBlock, "a record's length is damaged; reading on from the next block");
    if (bytes.size() < length)
        return 0;
    if (crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(bytes.data() + 6), length - 6) !=
        loadLittleEndian<std::uint32_t>(bytes.data())) {
        if (bytes.size() < length + 8 && mayBeUnwritten(bytes, length))
            return 0;
        return giveUp(m_offset + leftInBlock, "a record fails its checksum; reading on from the next block");
    }
    addFragment(bytes[6], bytes.substr(headerBytes, length - headerBytes));
    return length;
}

std::size_t WandbBlockParser::giveUp(std::uint64_t until, std::string_view cause)
{
    complain(cause);
    m_skipTo = until;
    m_record.reset();
    return 1;
}

void WandbBlockParser::addFragment(char type, std::string_view data)
{
    if (type == Whole || type == First) {
        m_record.emplace();
        m_recordOffset = m_offset + headerBytes;
    }
    if (!m_record)
        return;
    m_record->append(data);
    if (m_record->size() > limits::recordBytes) {
        complain(fmt::format("a record is past the limit of {} MiB, and is skipped",
                             limits::recordBytes / limits::mebibyte));
        m_record.reset();
    } else if (type == Whole || type == Last) {
        try {
            readRecord(*m_record, m_recordOffset);
        } catch (const protozero::exception&) {
            complain("a record cannot be decoded, and is left out");
        }
        m_record.reset();
    }
}

void WandbBlockParser::complain(std::string_view cause)
{
    skipRecord(contents, fmt::format("byte {}: {}", m_offset, cause));
}

} // namespace stepwatch
