#pragma once

#include "stepwatch/workspace/view_edits.h"

#include <QObject>
#include <QUndoStack>

namespace stepwatch::ui {

/// What the user has chosen, and where they are pointing. Every part of the window reads and edits this one copy.
class ViewState : public QObject {
    Q_OBJECT

public:
    ViewState();

    const ViewSettings& settings() const { return m_settings; }

    const PlotSettings& plot() const { return m_settings.plot; }

    /// Does it, and puts it on the undo stack if it changes anything.
    void apply(const ViewEdit& edit);

    /// The next gradual edit is undone by itself, and not with the one before.
    void endGesture() { ++m_gesture; }

    /// The same for a change that lies outside the settings. The stack owns it.
    void push(QUndoCommand* command);
    /// What `makeChanges` applies and pushes is undone at once.
    void asOneStep(const QString& name, const std::function<void()>& makeChanges);

    QUndoStack& history() { return m_history; }

    /// Starts afresh, with nothing to undo.
    void reset(ViewSettings settings);
    /// Keeps the baseline on a run whose id has changed, also after an undo.
    void followRename(const std::string& oldId, const std::string& newId);

    std::string presentId(const std::string& id) const;

    /// For a run that has appeared or been chosen: another that had its id is no longer meant by it.
    void forgetRename(const std::string& id) { m_renamedRuns.erase(id); }

    /// These two go by the names in OpenPanels.
    const std::string& drawerTab() const { return m_drawerTab; }

    const std::string& sideTab() const { return m_sideTab; }

    void showTabs(std::string drawer, std::string side);
    /// Also if the side panel is hidden.
    void showSideTab(std::string side);

    static constexpr const char* editorTab = "chart";
    static constexpr const char* logTab = "log";
    static constexpr const char* steerTab = "capture";

    /// The id of the chart in the editor.
    const std::string& editedChart() const { return m_editedChart; }

    bool isBeingEdited(const std::string& id) const { return m_sideTab == editorTab && m_editedChart == id; }

    /// Opens the editor on it.
    void editChart(std::string id);

    /// The crosshair, on the shared x axis.
    std::optional<double> cursor() const { return m_cursor; }

    /// `runId` is the run whose curve is under the pointer, if any.
    void pointAt(std::optional<double> x, const std::string& runId = {});

    const std::string& pointedRun() const { return m_pointedRun; }

    /// Where a click has left the media and the log, on the shared x axis. It is no part of the settings.
    std::optional<double> held() const { return m_held; }

    /// Cards give up their own steps for it. With nothing, all go back to the newest.
    void hold(std::optional<double> x);

    /// With the place that is held, for a figure or a report.
    ViewSettings settingsAsShown() const;

    /// The run whose row is under the pointer, which the charts bring forward.
    const std::string& emphasisedRun() const { return m_emphasisedRun; }

    void emphasise(const std::string& runId);

signals:
    /// One for each part of the settings, and then `changed` for any.
    void runSettingsChanged();
    void metricFilterChanged();
    void chartsChanged();
    void definitionsChanged();
    void gridChanged();
    void changed();

    void tabsChanged();
    void sidePanelNeeded();
    void editedChartChanged();
    void cursorMoved();
    void heldChanged();
    void pointedRunChanged();
    void emphasisChanged();

private:
    class Command;

    void take(ViewSettings settings);

    ViewSettings m_settings;
    QUndoStack m_history;
    int m_gesture = 0;
    QString m_unopenedStep;
    std::map<std::string, std::string> m_renamedRuns;
    std::string m_drawerTab;
    std::string m_sideTab;
    std::string m_editedChart;
    std::optional<double> m_cursor;
    std::optional<double> m_held;
    std::string m_pointedRun;
    std::string m_emphasisedRun;
};

/// Adds `item` to a set, or removes it if it is there.
inline void toggle(std::set<std::string>& items, const std::string& item)
{
    if (items.erase(item) == 0)
        items.insert(item);
}

} // namespace stepwatch::ui
