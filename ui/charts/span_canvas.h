#pragma once

#include <QImage>

#include <algorithm>
#include <vector>

namespace stepwatch::ui {

/// Paints antialiased vertical spans into an opaque or premultiplied image, eight columns at a time. For a dense curve
/// this is many times faster than a path.
class SpanCanvas {
public:
    static constexpr int lanes = 8;

    /// One span, or none, for each column.
    class Spans {
    public:
        Spans(int columns, int rows) : m_columns(columns), m_rows(rows) {}

        /// Widens a column's span to take in these fractional rows.
        void include(int column, double top, double bottom)
        {
            top = std::max(top, 0.0);
            bottom = std::min(bottom, m_rows);
            if (column < 0 || column >= m_columns || !(top < bottom))
                return;
            m_tops[margin + column] = std::min(m_tops[margin + column], static_cast<int>(top * 256));
            m_bottoms[margin + column] = std::max(m_bottoms[margin + column], static_cast<int>(bottom * 256));
        }

    private:
        friend SpanCanvas;
        static constexpr int margin = 2 * lanes;

        int m_columns;
        double m_rows;
        /// Tops and bottoms are in 256ths of a row.
        std::vector<int> m_tops = std::vector<int>(m_columns + 2 * margin, 1 << 30);
        std::vector<int> m_bottoms = std::vector<int>(m_tops.size());
    };

    /// The image's width must be a multiple of `lanes`.
    explicit SpanCanvas(QImage& image)
        : m_pixels(reinterpret_cast<QRgb*>(image.bits())), m_columns(image.width()), m_rows(image.height())
    {}

    Spans emptySpans() const { return {m_columns, m_rows}; }

    int columns() const { return m_columns; }

    /// `opacity` runs to 256. The spans may be shifted sideways by up to `lanes` columns.
    void fill(const Spans& spans, QRgb colour, int opacity, int shift = 0);

private:
    QRgb* m_pixels;
    int m_columns;
    int m_rows;
};

} // namespace stepwatch::ui
