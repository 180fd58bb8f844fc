#include "ui/runs/stacks_dialog.h"

#include "stepwatch/analysis/rank_stacks.h"
#include "ui/common/controls.h"
#include "ui/common/text.h"

#include <QClipboard>
#include <QGuiApplication>

namespace stepwatch::ui {

QPlainTextEdit* stacksView(const QString& name)
{
    QPlainTextEdit* const view = codeView(name, 2);
    view->setMaximumHeight(QWIDGETSIZE_MAX);
    view->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    view->setLineWrapMode(QPlainTextEdit::WidgetWidth);
    return view;
}

QString stacksText(const Incident& incident)
{
    return toQt(incident.detail) + "\n\n" + toQt(stackLines(incident)).join('\n');
}

void showStacksOf(const Run& run, QWidget* parent)
{
    const Incident* const incident = incidentWithStacks(run);
    if (incident == nullptr)
        return;
    auto* const dialog = named(new QDialog(parent->window()), QObject::tr("Stacks of the run"));
    dialog->setWindowTitle(QObject::tr("Stacks of %1").arg(toQt(run.name)));
    auto* const view = stacksView(QObject::tr("Stacks or traceback"));
    view->setPlainText(stacksText(*incident));
    QPushButton* const copy =
        button(QObject::tr("&Copy"), dialog, [view] { QGuiApplication::clipboard()->setText(view->toPlainText()); });
    QPushButton* const close = button(QObject::tr("Close"), dialog, &QDialog::accept);
    dialog->setLayout(column({view, row({1, copy, close})}, dialogMargin));
    close->setDefault(true);
    dialog->resize(820, 520);
    openDialog(dialog);
}

} // namespace stepwatch::ui
