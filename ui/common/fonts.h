#pragma once

#include <QFont>

namespace stepwatch::ui {

/// The window's fonts, scaled from the desktop's font. All other text uses the desktop's font itself.

/// The font of ticks, read-outs and captions.
QFont labelFont();
/// The font of the titles of cards, sections and panels.
QFont headingFont();
/// The font of the headline in an empty window.
QFont displayFont();
/// The font of logs, commands and patterns.
QFont codeFont();

/// The font of Qt's charts and of figures, which must look the same on any desktop.
QFont chartFont(int pixels, bool bold = false);

} // namespace stepwatch::ui
