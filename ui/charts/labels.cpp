#include "ui/charts/labels.h"

#include "stepwatch/base/text/unicode.h"
#include "ui/common/fonts.h"
#include "ui/common/text.h"

#include <QApplication>
#include <QGlyphRun>
#include <QRawFont>

namespace stepwatch::ui {
namespace {

struct GlyphTable {
    QFont font = labelFont();
    QFontMetricsF metrics{font};
    QRawFont raw = QRawFont::fromFont(font);
    double height = std::ceil(metrics.height());
    double ascent = metrics.ascent();
    QList<quint32> glyphs;
    QList<QPointF> advances;

    GlyphTable()
    {
        QString ascii;
        for (char16_t letter = 0; letter < 128; ++letter)
            ascii += QChar(letter);
        glyphs = raw.glyphIndexesForString(ascii);
        advances = raw.advancesForGlyphIndexes(glyphs);
    }

    bool covers(const std::string& text) const
    {
        return std::ranges::all_of(text, [&](char letter) {
            return letter >= ' ' && letter < std::min<qsizetype>(127, glyphs.size()) && glyphs[letter] != 0;
        });
    }
};

const GlyphTable& glyphTable()
{
    // Fonts must be destroyed before the application.
    static std::optional<GlyphTable> table;
    if (!table) {
        table.emplace();
        qAddPostRoutine([] { table.reset(); });
    }
    return *table;
}

} // namespace

Labels::~Labels()
{
    m_painter.setPen(m_colour);
    QGlyphRun run;
    run.setRawFont(glyphTable().raw);
    run.setGlyphIndexes(m_glyphs);
    run.setPositions(m_positions);
    if (!m_glyphs.isEmpty())
        m_painter.drawGlyphRun({}, run);
    for (const auto& [at, text] : m_others) {
        m_painter.setFont(glyphTable().font);
        m_painter.drawText(at, text);
    }
}

double Labels::width(const std::string& text)
{
    const GlyphTable& table = glyphTable();
    if (!table.covers(text))
        return table.metrics.horizontalAdvance(toQt(printable(text)));
    double total = 0;
    for (const char letter : text)
        total += table.advances[letter].x();
    return total;
}

double Labels::height()
{
    return glyphTable().height;
}

std::string Labels::elided(const std::string& text, double room, Qt::TextElideMode mode)
{
    return width(text) <= room ? text : glyphTable().metrics.elidedText(toQt(text), mode, room).toStdString();
}

void Labels::add(QPointF at, QPointF anchor, const std::string& text)
{
    const GlyphTable& table = glyphTable();
    QPointF pen =
        (at + QPointF(anchor.x() == 0 ? 0 : -width(text) * anchor.x(), table.ascent - table.height * anchor.y()))
            .toPoint();
    if (!table.covers(text)) {
        m_others.append({pen, toQt(printable(text))});
        return;
    }
    for (const char letter : text) {
        m_glyphs << table.glyphs[letter];
        m_positions << std::exchange(pen, pen + table.advances[letter]);
    }
}

} // namespace stepwatch::ui
