#pragma once

#include <QFont>
#include <QPainter>

#include <string>

namespace stepwatch::ui {

/// Draws many short labels as one run of glyphs. Laying out text costs far more than drawing it, and the numbers are
/// new at every frame, so ASCII is set straight from a table. For the window's thread only.
class Labels {
public:
    /// The labels are drawn on destruction, over whatever was painted meanwhile.
    Labels(QPainter& painter, QColor colour) : m_painter(painter), m_colour(colour) {}

    Labels(const Labels&) = delete;
    Labels& operator=(const Labels&) = delete;
    ~Labels();

    static double width(const std::string& text);
    static double height();
    static std::string elided(const std::string& text, double room, Qt::TextElideMode mode);

    /// `anchor` is the share of the label that lies left of and above `at`.
    void add(QPointF at, QPointF anchor, const std::string& text);

private:
    QPainter& m_painter;
    QColor m_colour;
    QList<quint32> m_glyphs;
    QList<QPointF> m_positions;
    QList<std::pair<QPointF, QString>> m_others;
};

} // namespace stepwatch::ui
