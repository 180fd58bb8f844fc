#include "ui/runs/run_rows.h"

#include "ui/common/text.h"
#include "ui/common/theme.h"

#include <QAbstractItemView>
#include <QMouseEvent>

namespace stepwatch::ui {
namespace {

class HoverFilter : public QObject {
public:
    HoverFilter(QAbstractItemView* list, ViewState& view) : QObject(list), m_list(list), m_view(view) {}

    bool eventFilter(QObject* /*watched*/, QEvent* event) override
    {
        if (event->type() == QEvent::MouseMove)
            m_view.emphasise(
                TableModel::keyOf(m_list->indexAt(static_cast<QMouseEvent*>(event)->position().toPoint())));
        else if (event->type() == QEvent::Leave)
            m_view.emphasise({});
        return false;
    }

private:
    QAbstractItemView* m_list;
    ViewState& m_view;
};

} // namespace

Cell stateCell(const Run& run, const RunStore& store)
{
    const Theme& theme = Theme::current();
    // A run's outcome stays valid while its connection is down.
    if (const std::optional<LinkStatus> link = store.brokenLinkOf(run); link && !run.details->outcome)
        return {.text = "offline",
                .toolTip = QObject::tr("It was %1 when last seen. %2")
                               .arg(toQt(runStateName(run.state)), toQt(explainLink(*link))),
                .colour = theme.warning};
    if (run.gone)
        return {.text = "gone",
                .toolTip = QObject::tr("Its files were deleted. This is what they last held."),
                .colour = theme.warning};
    if (run.loading)
        return {.text = "loading", .colour = theme.faintText};
    const QColor colour = run.state == RunState::Live      ? theme.good
                          : run.state == RunState::Stalled ? theme.warning
                          : run.state == RunState::Crashed ? theme.bad
                                                           : theme.faintText;
    const QString why = run.state == RunState::Stopped   ? QObject::tr("Quiet, with no word on how it ended")
                        : run.state == RunState::Stalled ? QObject::tr("No new step for much longer than its own pace")
                                                         : QString();
    return {.text = toQt(runStateName(run.state)),
            .toolTip = run.details->outcomeReason.empty() ? why : toQt(run.details->outcomeReason),
            .colour = colour};
}

Cell nameCell(const ListedRun& entry)
{
    const RunDetails& details = *entry.run->details;
    const std::vector<std::string> lines{entry.name.withSection(), entry.run->path, entry.archived ? "archived" : "",
                                         details.tags.empty() ? "" : "tags: " + joined(details.tags, ", "),
                                         details.notes};
    return {.text = toQt(entry.name.withSection()),
            .toolTip = toQt(joinedNonEmpty(lines, "\n")),
            .colour = entry.archived ? Theme::current().faintText : QColor(),
            .swatch = QColor(entry.colour)};
}

Cell badgeCell(const ListedRun& entry)
{
    QStringList lines;
    int count = 0;
    bool grave = false;
    for (const Episode& episode : *entry.episodes) {
        const std::size_t more = episode.incidents.size() - 1;
        if (episode.isMajor() && ++count <= 6)
            lines << toQt(describeIncident(episode.first()) +
                          (more == 0 ? "" : "; then " + std::to_string(more) + " more"));
        for (const Incident& incident : episode.incidents)
            grave = grave || (!incident.abandoned && incident.isMajor() &&
                              (incident.kind == Incident::Kind::NonFinite || incident.kind == Incident::Kind::Crashed ||
                               incident.kind == Incident::Kind::Diverged));
    }
    return {.text = count == 0  ? QString()
                    : count > 9 ? "⚠9+"
                                : "⚠" + QString::number(count),
            .toolTip = lines.join('\n'),
            .colour = grave ? Theme::current().bad : Theme::current().warning};
}

void linkHoverToCharts(QAbstractItemView* list, ViewState& view)
{
    list->setMouseTracking(true);
    list->viewport()->installEventFilter(new HoverFilter(list, view));
}

void linkToCharts(QAbstractItemView* list, TableModel* model, ViewState& view)
{
    linkHoverToCharts(list, view);
    QObject::connect(&view, &ViewState::pointedRunChanged, model,
                     [model, &view] { model->highlight(view.pointedRun()); });
}

} // namespace stepwatch::ui
