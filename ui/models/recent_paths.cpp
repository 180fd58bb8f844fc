#include "ui/models/recent_paths.h"

#include <QDir>
#include <QSettings>

namespace stepwatch::ui {

QStringList recentPaths()
{
    return QSettings().value("recent").toStringList();
}

void addRecentPath(const QString& path)
{
    // The demo's folder is deleted when the demo ends.
    if (path.startsWith(QDir::temp().filePath("stepwatch-demo-")))
        return;
    QStringList paths = recentPaths();
    paths.removeAll(path);
    paths.prepend(path);
    QSettings().setValue("recent", paths.mid(0, 10));
}

bool wasOpenedBefore(const QString& origin)
{
    return QSettings().value("origins").toStringList().contains(origin);
}

void noteOpened(const QString& origin)
{
    if (!wasOpenedBefore(origin))
        QSettings().setValue("origins", QSettings().value("origins").toStringList() << origin);
}

} // namespace stepwatch::ui
