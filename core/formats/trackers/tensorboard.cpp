#include "stepwatch/base/os/parallel.h"
#include "stepwatch/formats/follow/document_source.h"
#include "stepwatch/formats/follow/stream_source.h"
#include "stepwatch/formats/format.h"
#include "stepwatch/formats/trackers/event_reader.h"
#include "stepwatch/formats/trackers/event_records.h"
#include "stepwatch/formats/trackers/skipped_records.h"

#include <fmt/format.h>

#include <mutex>

namespace stepwatch {
namespace {

using tfrecord::framingBytes;
using tfrecord::headerBytes;
using tfrecord::LoneScalar;
using tfrecord::maskedCrc;

/// Cuts a TFRecord stream into events.
class EventFileParser : public StreamParser {
public:
    EventFileParser(std::string path, EventFileRole role, TrackerPoints::Choice choice, Step epochLength = 0)
        : m_events(contents, std::move(path), std::move(role), choice, epochLength), m_choice(choice)
    {
        keepsState = true;
    }

    void transfer(StateArchive& archive) override { archive(m_events, m_offset, m_toSkip, m_checkedInVain, m_lost); }

    std::size_t consume(std::string_view bytes) override
    {
        const bool isShared = BusyCore::idleCores() > 0 && bytes.size() > 4 * sliceBytes && m_mostlyScalars;
        std::size_t used = isShared ? takeOnAllCores(bytes) : 0;
        const std::size_t scalarsBefore = m_scalars;
        thread_local std::vector<LoneScalar> found;
        while (true) {
            found.clear();
            tfrecord::findLoneScalars(bytes.substr(used), m_toSkip == 0 ? 8192 : 0, false, found);
            used += take(found);
            if (!found.empty())
                continue;
            const std::size_t length = takeRecord(bytes.substr(used));
            if (length == 0)
                break;
            used += length;
            m_offset += length;
        }
        m_mostlyScalars = isShared ? m_mostlyScalars : 128 * (m_scalars - scalarsBefore) > bytes.size();
        m_events.settings.publish(contents);
        if (const Step length = m_events.laps.foundLength(); length > 0 && m_choice != TrackerPoints::Choice::Position)
            successor = std::make_unique<EventFileParser>(m_events.path(), m_events.role(), m_choice, length);
        return used;
    }

private:
    static constexpr std::size_t sliceBytes = 256 * limits::kibibyte;

    /// Stores consecutive scalar records, and returns their length in bytes.
    std::size_t take(std::span<const LoneScalar> scalars)
    {
        if (scalars.empty())
            return 0;
        m_events.addScalars(scalars);
        m_lost = false;
        m_scalars += scalars.size();
        const auto length = static_cast<std::size_t>(scalars.back().record.end() - scalars.front().record.begin());
        m_offset += length;
        return length;
    }

    /// Stores the first of the records found `ahead`, and all that follow it without a gap, if sequential reading
    /// reaches it.
    std::size_t takeNext(std::string_view bytes, std::span<const LoneScalar>& ahead)
    {
        std::size_t used = 0;
        for (std::size_t length = 1; length > 0 && bytes.data() + used < ahead.front().record.data(); used += length) {
            length = takeRecord(bytes.substr(used));
            m_offset += length;
        }
        const bool hasArrived = bytes.data() + used == ahead.front().record.data() && m_toSkip == 0;
        std::size_t count = 1;
        while (hasArrived && count < ahead.size() && ahead[count].record.begin() == ahead[count - 1].record.end())
            ++count;
        const auto next = std::exchange(ahead, ahead.subspan(count)).first(count);
        return used + (hasArrived ? take(next) : 0);
    }

    /// Searches slices of `bytes` for scalars in parallel. A match counts only if sequential reading arrives exactly at
    /// it.
    std::size_t takeOnAllCores(std::string_view bytes)
    {
        thread_local std::vector<std::vector<LoneScalar>> ownSlices;
        auto& slices = ownSlices;
        slices.resize(bytes.size() / sliceBytes);
        std::vector<std::once_flag> searched(slices.size());
        const auto search = [&](std::size_t i) {
            std::call_once(searched[i], [&] {
                slices[i].clear();
                tfrecord::findLoneScalars(bytes.substr(i * sliceBytes), sliceBytes, true, slices[i]);
            });
        };
        const std::size_t scalarsBefore = m_scalars;
        std::size_t used = 0;
        // The first job stores all in order, while the others search ahead of it.
        forEachOnIdleCores(slices.size(), [&](std::size_t job) {
            search(job);
            for (std::size_t i = 0; job == 0 && i < slices.size(); ++i) {
                search(i);
                for (std::span<const LoneScalar> ahead = slices[i]; !ahead.empty();)
                    used += takeNext(bytes.substr(used), ahead);
            }
        });
        m_mostlyScalars = 128 * (m_scalars - scalarsBefore) > bytes.size();
        return used;
    }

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
            maskedCrc(bytes.data(), sizeof length) != loadLittleEndian<std::uint32_t>(bytes.data() + 8)) {
            if (!m_lost && bytes.size() < headerBytes + 8 && mayBeUnwritten(bytes, headerBytes))
                return 0;
            if (!m_lost) {
                m_lost = true;
                complain("a record's length is damaged; reading on from the next whole record");
            }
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

    void readEvent(std::string_view payload)
    {
        try {
            m_events.read(payload, m_offset + headerBytes);
        } catch (const protozero::exception&) {
            complain("a record is not an event, and is left out");
        }
    }

    void complain(std::string_view cause) { skipRecord(contents, fmt::format("byte {}: {}", m_offset, cause)); }

    EventReader m_events;
    TrackerPoints::Choice m_choice;
    std::size_t m_scalars = 0;
    bool m_mostlyScalars = false; ///< The last bytes were mostly scalars. Searching through pictures would be wasted.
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
    return followStream(file.path(), [path = file.path(), role, choice = TrackerPoints::choiceIn(file.choice())] {
        return std::make_unique<EventFileParser>(path, *role, choice);
    });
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
