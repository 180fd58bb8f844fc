#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/follow/stream_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/trackers/binary_records.h"
#include "stepwatch/formats/trackers/event_reader.h"

#include <fmt/format.h>
#include <isa-l/crc.h>

#include <array>

namespace stepwatch {
namespace {

std::uint32_t maskedCrc(const char* bytes, std::size_t length)
{
    // ISA-L does not write through the pointer.
    auto* const data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes));
    return std::rotr(~crc32_iscsi(data, static_cast<int>(length), 0xFFFFFFFF), 15) + 0xA282EAD8;
}

/// Cuts a TFRecord stream into events: length, its checksum, payload, its checksum.
class EventFileParser : public StreamParser {
public:
    EventFileParser(std::string path, EventFileRole role, Step epochLength = 0)
        : m_events(contents, std::move(path), std::move(role), epochLength)
    {}

    std::size_t consume(std::string_view bytes) override
    {
        std::size_t used = 0;
        while (const std::size_t length = takeRecord(bytes.substr(used))) {
            used += length;
            m_offset += length;
        }
        m_events.settings.publish(contents);
        if (const Step length = m_events.laps.foundLength(); length > 0)
            successor = std::make_unique<EventFileParser>(m_events.path(), m_events.role(), length);
        return used;
    }

private:
    static constexpr std::size_t headerBytes = 12;
    static constexpr std::size_t framingBytes = 16;

    std::size_t takeRecord(std::string_view bytes)
    {
        if (m_toSkip > 0) {
            const std::size_t skipped = std::min<std::uint64_t>(m_toSkip, bytes.size());
            m_toSkip -= skipped;
            return skipped;
        }
        if (bytes.size() < headerBytes)
            return 0;
        const auto length = loadLittleEndian<std::uint64_t>(bytes.data());
        if (length >> 40U != 0 ||
            lengthChecksum(bytes.data(), length) != loadLittleEndian<std::uint32_t>(bytes.data() + 8)) {
            if (!m_lost && bytes.size() < headerBytes + 8 && mayBeUnwritten(bytes, headerBytes))
                return 0;
            if (!std::exchange(m_lost, true))
                complain("a record's length is damaged; reading on from the next whole record");
            return 1;
        }
        m_lost = false;
        if (length > limits::recordBytes) {
            complain(fmt::format("a record of {} MiB is past the limit of {} MiB, and is skipped",
                                 length / limits::mebibyte, limits::recordBytes / limits::mebibyte));
            m_toSkip = length + framingBytes - headerBytes;
            return headerBytes;
        }
        if (bytes.size() < length + framingBytes)
            return 0;
        const std::string_view payload = bytes.substr(headerBytes, length);
        if (maskedCrc(payload.data(), length) == loadLittleEndian<std::uint32_t>(payload.data() + length)) {
            readEvent(payload);
            return length + framingBytes;
        }
        if (bytes.size() < length + framingBytes + 8 && mayBeUnwritten(bytes, length + framingBytes))
            return 0;
        complain("a record fails its checksum, and is left out");
        m_lost = true;
        // The record may be torn, with whole ones starting inside what it claims. Looking there checks the same bytes
        // again, so a file full of false lengths would take quadratic time.
        m_checkedInVain += length;
        return m_checkedInVain <= 2 * (m_offset + limits::recordBytes) ? headerBytes : length + framingBytes;
    }

    /// Scalars come in a few dozen lengths, so remembering these halves the checksums to compute.
    std::uint32_t lengthChecksum(const char* bytes, std::uint64_t length)
    {
        if (length >= m_lengthChecksums.size())
            return maskedCrc(bytes, sizeof length);
        std::uint32_t& known = m_lengthChecksums[length];
        return known != 0 ? known : known = maskedCrc(bytes, sizeof length);
    }

    void readEvent(std::string_view payload)
    {
        try {
            m_events.read(payload, m_offset + headerBytes);
        } catch (const protozero::exception&) {
            complain("a record is not an event, and is left out");
        }
    }

    void complain(std::string_view cause) { contents.complain(fmt::format("byte {}: {}", m_offset, cause)); }

    EventReader m_events;
    std::array<std::uint32_t, 256> m_lengthChecksums{};
    std::uint64_t m_offset = 0;
    std::uint64_t m_toSkip = 0;
    std::uint64_t m_checkedInVain = 0;
    bool m_lost = false; ///< Searching byte by byte for the next record.
};

std::unique_ptr<Source> openEventFile(Candidate& file)
{
    const bool namedSo = isEventFileName(file.name());
    // Every writer opens with a record of the time and this version text.
    if (!namedSo && (file.isNested() || file.bytes(64).find("brain.Event:") != 23))
        return nullptr;
    const std::optional<EventFileRole> role = file.isNested() ? roleInHelperFolder(file) : EventFileRole();
    if (!role)
        return nullptr;
    return followStream(file.path(),
                        [path = file.path(), role] { return std::make_unique<EventFileParser>(path, *role); });
}

/// Its `embeddings { … }` blocks stand for files of vectors.
std::unique_ptr<Source> openProjectorConfig(Candidate& file)
{
    if (fileNameOf(file.name()) != "projector_config.pbtxt")
        return nullptr;
    return followDocument(file.path(), limits::configBytes, [](const std::string& text, Contents& contents) {
        for (const std::string_view line : split(text, '\n')) {
            if (line.starts_with("embeddings"))
                contents.parsedRun().media.noteUnshown("embedding");
        }
        return Result<void>();
    });
}

} // namespace

Format projectorFormat()
{
    return {.name = "projector", .role = FormatRole::Companion, .open = openProjectorConfig};
}

Format tensorBoardFormat()
{
    return {.name = "tensorboard",
            .role = FormatRole::Anchor,
            .authority = Authority::Tracker,
            .open = openEventFile,
            .step = TrackerPoints::description,
            .chained = true,
            .helperFolders = eventHelperFolders,
            .writesZeroForNoStep = true};
}

} // namespace stepwatch
