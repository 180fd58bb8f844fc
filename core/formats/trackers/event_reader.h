#pragma once

#include "stepwatch/formats/steps/epoch_laps.h"
#include "stepwatch/formats/steps/tracker_points.h"
#include "stepwatch/formats/trackers/event_folders.h"
#include "stepwatch/formats/trackers/event_records.h"
#include "stepwatch/formats/trackers/settings_table.h"

namespace stepwatch {

/// Reads TensorBoard's Event messages. Throws protozero's exceptions.
class EventReader {
public:
    EventReader(Contents& contents, std::string path, EventFileRole role, TrackerPoints::Choice choice,
                Step epochLength);

    SettingsTable settings;
    EpochLaps laps;

    const std::string& path() const { return m_path; }

    const EventFileRole& role() const { return m_role; }

    /// Reads one event. `offset` is the position of `bytes` in the file.
    void read(std::string_view bytes, std::uint64_t offset);

    void addScalars(std::span<const tfrecord::LoneScalar> scalars);

    void transfer(StateArchive& archive);

private:
    /// The plugin of a tag. It is remembered because only the tag's first record has to name it.
    struct Plugin {
        std::string name;
        bool hasComplained = false;

        template <typename Archive>
        void serialize(Archive& archive)
        {
            archive(name, hasComplained);
        }
    };

    void readValue(std::string_view bytes, std::uint64_t offset, const Point& event);
    void readTensor(std::string_view tag, std::string_view tensor, std::string_view value, std::uint64_t offset,
                    const Point& event);
    void readMetadata(std::string_view tag, std::string_view metadata);
    void addScalar(std::string_view tag, const Point& point);
    void addMedia(std::string_view tag, MediaKind kind, MediaItem item, std::size_t count, const Point& event);

    Contents& m_contents;
    ParsedRun& m_parsedRun;
    std::string m_path;
    EventFileRole m_role;
    TrackerPoints m_points;
    TextMap<Plugin> m_plugins;
    bool m_followsPurges; ///< A purge names a step, which means nothing among positions.
    std::size_t m_versionRecords = 0;
};

} // namespace stepwatch
