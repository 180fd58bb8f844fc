#pragma once

#include <QWidget>

class QListWidget;

namespace stepwatch::ui {

/// The paths opened most recently, newest first.
QStringList recentPaths();
void addRecentPath(const QString& path);

/// What the window shows while nothing is open.
class WelcomePage : public QWidget {
    Q_OBJECT

public:
    WelcomePage();

signals:
    void browseRequested();
    void openRequested(const QStringList& paths);

protected:
    void showEvent(QShowEvent* event) override;

private:
    QListWidget* m_recent;
};

} // namespace stepwatch::ui
