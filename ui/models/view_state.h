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

    /// Applies an edit, and puts it on the undo stack if it changes anything.
    void apply(const ViewEdit& edit);

    /// Ends a gesture, so that the next gradual edit is a separate undo step.
    void endGesture() { ++m_gesture; }

    /// Makes an undoable change that is outside the settings, by calling `redo`.
    void push(const QString& name, std::function<void()> redo, std::function<void()> undo);
    /// Makes all that `makeChanges` applies and pushes a single undo step.
    void asOneStep(const QString& name, const std::function<void()>& makeChanges);

    QUndoStack& history() { return m_history; }

    /// Replaces the settings, and clears the undo stack.
    void reset(ViewSettings settings);
    /// Keeps the baseline on a run whose id has changed, also after an undo.
    void followRename(const std::string& oldId, const std::string& newId);

    std::string presentId(const std::string& id) const;

    /// Stops redirecting `id` to a renamed run. Call it when a run with that id appears or is chosen.
    void forgetRename(const std::string& id) { m_renamedRuns.erase(id); }

    /// The open tabs, by the names used in OpenPanels.
    const std::string& drawerTab() const { return m_drawerTab; }

    const std::string& sideTab() const { return m_sideTab; }

    void showTabs(std::string drawer, std::string side);
    /// Shows a side tab, and reveals the side panel if that is hidden.
    void showSideTab(std::string side);

    static constexpr const char* editorTab = "chart";
    static constexpr const char* logTab = "log";
    static constexpr const char* steerTab = "capture";

    /// The id of the chart in the editor.
    const std::string& editedChart() const { return m_editedChart; }

    bool isBeingEdited(const std::string& id) const { return m_sideTab == editorTab && m_editedChart == id; }

    /// Opens the editor on the chart with this id.
    void editChart(std::string id);

    /// The crosshair, on the shared x axis.
    std::optional<double> cursor() const { return m_cursor; }

    /// `runId` is the run whose curve is under the pointer, if any.
    void pointAt(std::optional<double> x, const std::string& runId = {});

    const std::string& pointedRun() const { return m_pointedRun; }

    /// The held position: where on the shared x axis a click has fixed the media and the log. It is not saved.
    std::optional<double> held() const { return m_held; }

    /// Sets the held position, which clears the cards' own steps. With nullopt, all cards go back to the newest items.
    void hold(std::optional<double> x);

    /// The settings including the held position, for a figure or a report.
    ViewSettings settingsAsShown() const;

    /// The run whose row is under the pointer, which the charts bring forward.
    const std::string& emphasisedRun() const { return m_emphasisedRun; }

    void emphasise(const std::string& runId);

signals:
    /// Each of these is emitted when its part of the settings changes, and then `changed` is emitted for any part.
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

    void push(QUndoCommand* command);
    void take(ViewSettings settings);

    ViewSettings m_settings;
    QUndoStack m_history;
    int m_gesture = 0;
    QString m_unopenedStep;
    std::map<std::string, std::string> m_renamedRuns;
    std::set<std::string> m_renameTargets; ///< Spares a search of `m_renamedRuns` for a run's first rename.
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
