#pragma once

#include <QColor>
#include <QIcon>

namespace stepwatch::ui {

/// One of resources/icons. Without a colour it has that of faint text, in whichever theme holds when it is drawn.
QIcon themedIcon(const QString& name, const QColor& colour = {});

/// A dot, as runs have beside their names.
QIcon swatchIcon(const QColor& colour);

} // namespace stepwatch::ui
