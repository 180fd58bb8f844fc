#include "ui/shell/welcome_page.h"

#include "stepwatch/base/os/child_process.h"
#include "ui/common/controls.h"
#include "ui/common/fonts.h"
#include "ui/common/text.h"
#include "ui/models/recent_paths.h"

#include <QApplication>
#include <QFile>
#include <QListWidget>

namespace stepwatch::ui {

WelcomePage::WelcomePage() : m_recent(named(new QListWidget, tr("Recent")))
{
    auto* const icon = new QLabel;
    icon->setPixmap(QApplication::windowIcon().pixmap(64, 64));
    QLabel* const heading = plainLabel(tr("Open a folder of training runs"));
    heading->setFont(displayFont());
    QLabel* const text =
        plainLabel(tr("Or drop a folder or a log file on this window. Stepwatch finds every run below it and follows "
                      "them as they train.\n\nNo runs at hand? The demo trains a small sweep."));
    for (QLabel* const label : {icon, heading, text})
        label->setAlignment(Qt::AlignCenter);
    m_recent->setTextElideMode(Qt::ElideMiddle);
    m_recent->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_recent->setMaximumHeight(190);
    auto* const middle = new QWidget;
    middle->setFixedWidth(520);
    middle->setLayout(column({1, icon, heading, text,
                              row({1, button(tr("Open Folder…"), this, &WelcomePage::browseRequested),
                                   button(tr("Open Remote…"), this, &WelcomePage::remoteRequested),
                                   button(tr("Start the Demo"), this, &WelcomePage::startDemo), 1},
                                  8),
                              m_recent, 2}));
    setLayout(row({1, middle, 1}));
    for (const auto signal : {&QListWidget::itemClicked, &QListWidget::itemActivated})
        connect(m_recent, signal, this, [this](const QListWidgetItem* item) { emit openRequested({item->text()}); });
}

void WelcomePage::startDemo()
{
    // The demo has a window of its own, and ends with it.
    if (const QString command = QCoreApplication::applicationDirPath() + "/stepwatch";
        startChild({.words = {QFile::encodeName(command).toStdString(), "demo"},
                    .isolation = ChildCommand::Isolation::OwnSession}))
        window()->close();
    else
        showError(this, tr("Cannot start %1. Run “stepwatch demo” in a terminal.").arg(command));
}

void WelcomePage::showEvent(QShowEvent* /*event*/)
{
    m_recent->clear();
    m_recent->addItems(recentPaths());
    m_recent->setVisible(m_recent->count() > 0);
}

} // namespace stepwatch::ui
