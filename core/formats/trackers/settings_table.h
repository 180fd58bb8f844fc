#pragma once

#include "stepwatch/base/json/json_reader.h"
#include "stepwatch/base/limits.h"
#include "stepwatch/base/text/numbers.h"
#include "stepwatch/base/text/unicode.h"
#include "stepwatch/formats/parsed_run.h"
#include "stepwatch/series/state_archive.h"

#include <nlohmann/json.hpp>

namespace stepwatch {

/// Collects a config that arrives one setting at a time. It avoids a JSON object, which searches all keys at each
/// change.
class SettingsTable {
public:
    void set(std::string_view name, Json value)
    {
        std::string key = asUtf8(name);
        if (const auto known = m_places.find(key); known != m_places.end()) {
            m_settings[known->second].second = std::move(value);
        } else if (m_settings.size() < limits::settingsPerRun) {
            m_places.emplace(key, m_settings.size());
            m_settings.emplace_back(std::move(key), std::move(value));
        } else {
            m_overflowed = true;
        }
        m_changed = true;
    }

    void remove(std::string_view name)
    {
        if (m_places.contains(asUtf8(name)))
            set(name, Json::value_t::discarded);
    }

    /// Makes the settings the config of the one run in `contents`, if they have changed.
    void publish(Contents& contents)
    {
        if (!m_changed)
            return;
        m_changed = false;
        Json config = Json::object();
        for (const auto& [key, value] : m_settings) {
            if (!value.is_discarded())
                appendMember(config, key, value);
        }
        contents.parsedRun().editDetails().config.reset();
        contents.parsedRun().setConfig(std::move(config));
        if (m_overflowed && !m_complained) {
            m_complained = true;
            contents.complain("more than " + groupedNumber(limits::settingsPerRun) +
                              " settings, which is the limit; the rest are left out");
        }
    }

    void transfer(StateArchive& archive)
    {
        archive(m_places, m_changed, m_overflowed, m_complained);
        archive.each(m_settings, [&](auto& setting) {
            archive(setting.first);
            archive.json(setting.second);
        });
    }

private:
    std::vector<std::pair<std::string, Json>> m_settings;
    TextMap<std::size_t> m_places;
    bool m_changed = false;
    bool m_overflowed = false;
    bool m_complained = false;
};

} // namespace stepwatch
