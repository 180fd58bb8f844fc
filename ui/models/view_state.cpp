#include "ui/models/view_state.h"

namespace stepwatch::ui {

namespace {

struct CallbackCommand : QUndoCommand {
    CallbackCommand(const QString& name, std::function<void()> forth, std::function<void()> back)
        : QUndoCommand(name), onRedo(std::move(forth)), onUndo(std::move(back))
    {}

    void redo() override { onRedo(); }

    void undo() override { onUndo(); }

    std::function<void()> onRedo;
    std::function<void()> onUndo;
};

} // namespace

class ViewState::Command : public QUndoCommand {
public:
    Command(ViewState& view, const ViewEdit& edit, ViewSettings after)
        : QUndoCommand(QString::fromStdString(edit.name)), m_view(view), m_before(view.m_settings),
          m_after(std::move(after)), m_gesture(edit.isGradual ? view.m_gesture : -1)
    {}

    void undo() override { m_view.take(m_before); }

    void redo() override { m_view.take(m_after); }

    int id() const override { return m_gesture; }

    bool mergeWith(const QUndoCommand* next) override
    {
        if (next->text() != text())
            return false;
        m_after = static_cast<const Command*>(next)->m_after;
        setObsolete(m_after == m_before);
        return true;
    }

private:
    ViewState& m_view;
    ViewSettings m_before;
    ViewSettings m_after;
    int m_gesture;
};

ViewState::ViewState()
{
    m_history.setUndoLimit(500);
}

void ViewState::apply(const ViewEdit& edit)
{
    ViewSettings after = m_settings;
    edit.apply(after);
    if (after.plot.baseline != m_settings.plot.baseline)
        forgetRename(after.plot.baseline);
    if (after != m_settings)
        push(new Command(*this, edit, std::move(after)));
}

void ViewState::push(const QString& name, std::function<void()> redo, std::function<void()> undo)
{
    push(new CallbackCommand(name, std::move(redo), std::move(undo)));
}

void ViewState::push(QUndoCommand* command)
{
    if (!m_unopenedStep.isEmpty())
        m_history.beginMacro(m_unopenedStep);
    m_unopenedStep.clear();
    m_history.push(command);
}

void ViewState::asOneStep(const QString& name, const std::function<void()>& makeChanges)
{
    // The undo step is opened only by the first change, since Qt would keep an empty step too.
    m_unopenedStep = name;
    makeChanges();
    if (m_unopenedStep.isEmpty())
        m_history.endMacro();
    m_unopenedStep.clear();
}

void ViewState::reset(ViewSettings settings)
{
    m_history.clear();
    m_renamedRuns.clear();
    take(std::move(settings));
}

void ViewState::followRename(const std::string& oldId, const std::string& newId)
{
    if (m_renameTargets.erase(oldId) > 0) {
        for (auto& [first, latest] : m_renamedRuns) {
            if (latest == oldId)
                latest = newId;
        }
    }
    m_renameTargets.insert(newId);
    m_renamedRuns[oldId] = newId;
    forgetRename(newId);
    take(m_settings);
}

std::string ViewState::presentId(const std::string& id) const
{
    const auto renamed = m_renamedRuns.find(id);
    return renamed == m_renamedRuns.end() ? id : renamed->second;
}

void ViewState::take(ViewSettings settings)
{
    settings.convertRunIds([this](const std::string& id) { return presentId(id); });
    const ViewSettings before = std::exchange(m_settings, std::move(settings));
    if (before.plot.xAxis != m_settings.plot.xAxis && std::exchange(m_held, std::nullopt))
        emit heldChanged();
    // A brush on the result depends on the x axis.
    if (before.runs != m_settings.runs || (!before.runs.brushes.empty() && before.plot.xAxis != m_settings.plot.xAxis))
        emit runSettingsChanged();
    if (before.metricFilter != m_settings.metricFilter)
        emit metricFilterChanged();
    if (before.definitions() != m_settings.definitions() || before.alerts != m_settings.alerts ||
        before.aliases != m_settings.aliases)
        emit definitionsChanged();
    if (before.plot != m_settings.plot || before.editedCharts != m_settings.editedCharts)
        emit chartsChanged();
    if (before.grid != m_settings.grid)
        emit gridChanged();
    if (before != m_settings)
        emit changed();
}

void ViewState::showTabs(std::string drawer, std::string side)
{
    if (drawer == m_drawerTab && side == m_sideTab)
        return;
    m_drawerTab = std::move(drawer);
    m_sideTab = std::move(side);
    emit tabsChanged();
}

void ViewState::showSideTab(std::string side)
{
    showTabs(m_drawerTab, std::move(side));
    emit sidePanelNeeded();
}

void ViewState::editChart(std::string id)
{
    m_editedChart = std::move(id);
    showSideTab(editorTab);
    emit editedChartChanged();
}

void ViewState::pointAt(std::optional<double> x, const std::string& runId)
{
    m_cursor = x;
    if (std::exchange(m_pointedRun, runId) != runId)
        emit pointedRunChanged();
    emit cursorMoved();
}

void ViewState::hold(std::optional<double> x)
{
    apply(edits::forgetSteps());
    if (std::exchange(m_held, x) != x)
        emit heldChanged();
}

ViewSettings ViewState::settingsAsShown() const
{
    ViewSettings shown = m_settings;
    shown.plot.held = m_held;
    return shown;
}

void ViewState::emphasise(const std::string& runId)
{
    if (std::exchange(m_emphasisedRun, runId) != runId)
        emit emphasisChanged();
}

} // namespace stepwatch::ui
