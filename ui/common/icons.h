#pragma once

#include <QColor>
#include <QIcon>

namespace stepwatch::ui {

/// An icon from resources/icons. Without `colour`, it is drawn in the faint text colour of the current theme.
QIcon themedIcon(const QString& name, const QColor& colour = {});

/// A dot, as runs have beside their names.
QIcon swatchIcon(const QColor& colour);

} // namespace stepwatch::ui
