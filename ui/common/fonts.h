#pragma once

#include <QFont>

namespace stepwatch::ui {

/// The window's type, in proportion to the desktop's own. Everything else is in that one.

/// Ticks, read-outs and captions.
QFont labelFont();
/// The titles of cards, sections and panels.
QFont headingFont();
/// The one line that an empty window leads with.
QFont displayFont();
/// Logs, commands and patterns.
QFont codeFont();

/// For Qt's charts and for figures, which must come out the same on any desktop.
QFont chartFont(int pixels, bool bold = false);

} // namespace stepwatch::ui
