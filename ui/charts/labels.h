#pragma once

#include <QFont>
#include <QPainter>
#include <QStaticText>

#include <string>

namespace stepwatch::ui {

/// The small type of ticks and read-outs.
QFont labelFont();

/// Laying out text costs more than drawing it, and the same labels come back frame after frame.
/// The reference lasts until the next call. For the window's thread only.
const QStaticText& cachedLabel(const std::string& text);

/// Draws in the painter's pen and in `labelFont`. `anchor` is the share of the label that lies left of and above `at`.
void drawLabel(QPainter& painter, QPointF at, QPointF anchor, const std::string& text);

} // namespace stepwatch::ui
