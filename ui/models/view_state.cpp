#include "ui/models/view_state.h"

namespace stepwatch::ui {

void ViewState::follow()
{
    change([](ViewSettings& settings) {
        settings.xRange.reset();
        settings.yRanges.clear();
    });
}

void ViewState::zoomTo(Interval range)
{
    change([&](ViewSettings& settings) { settings.xRange = range; });
}

bool ViewState::isPinned(const ChartSpec& chart) const
{
    return std::ranges::find(m_settings.pinned, chart) != m_settings.pinned.end();
}

void ViewState::togglePin(const ChartSpec& chart)
{
    change([&](ViewSettings& settings) {
        if (std::erase(settings.pinned, chart) == 0)
            settings.pinned.push_back(chart);
    });
}

void ViewState::toggleMaximised(const ChartSpec& chart)
{
    change([&](ViewSettings& settings) {
        settings.maximised = settings.maximised == chart ? std::nullopt : std::optional(chart);
    });
}

void ViewState::pointAt(std::optional<double> x, const std::string& runId)
{
    m_cursor = x;
    if (std::exchange(m_pointedRun, runId) != runId)
        emit pointedRunChanged();
    emit cursorMoved();
}

void ViewState::emphasise(const std::string& runId)
{
    if (std::exchange(m_emphasisedRun, runId) != runId)
        emit emphasisChanged();
}

} // namespace stepwatch::ui
