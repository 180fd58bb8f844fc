#pragma once

#include <QStringList>

namespace stepwatch::ui {

/// The paths opened most recently, newest first.
QStringList recentPaths();
void addRecentPath(const QString& path);

} // namespace stepwatch::ui
