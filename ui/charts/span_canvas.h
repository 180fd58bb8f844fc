#pragma once

#include <QImage>

#include <algorithm>
#include <cmath>

namespace stepwatch::ui {

/// Paints antialiased vertical spans into an opaque image. For a dense curve this is many times faster than a path.
class SpanCanvas {
public:
    explicit SpanCanvas(QImage& image)
        : m_pixels(reinterpret_cast<QRgb*>(image.bits())), m_stride(image.bytesPerLine() / 4), m_columns(image.width()),
          m_rows(image.height())
    {}

    int columns() const { return m_columns; }

    /// `opacity` runs to 256. Rows are fractional, and the pixels at both ends are covered in part.
    void fill(int column, double top, double bottom, QRgb colour, int opacity)
    {
        top = std::max(top, 0.0);
        bottom = std::min(bottom, static_cast<double>(m_rows));
        if (column < 0 || column >= m_columns || !(top < bottom))
            return;
        const int first = static_cast<int>(top);
        const int last = std::min(static_cast<int>(bottom), m_rows - 1);
        QRgb* pixel = m_pixels + first * m_stride + column;
        if (first == last)
            return Ink(colour, static_cast<int>((bottom - top) * opacity)).apply(*pixel);
        Ink(colour, static_cast<int>((first + 1 - top) * opacity)).apply(*pixel);
        const Ink ink(colour, opacity);
        for (int row = first + 1; row < last; ++row)
            ink.apply(*(pixel += m_stride));
        Ink(colour, static_cast<int>((bottom - last) * opacity)).apply(pixel[m_stride]);
    }

private:
    /// Blends red and blue in one multiplication, and green in another.
    struct Ink {
        Ink(QRgb colour, int opacity)
            : redBlue((colour & 0xFF00FFU) * opacity), green((colour & 0xFF00U) * opacity), rest(256 - opacity)
        {}

        void apply(QRgb& pixel) const
        {
            pixel = 0xFF000000U | (((pixel & 0xFF00FFU) * rest + redBlue) >> 8U & 0xFF00FFU) |
                    (((pixel & 0xFF00U) * rest + green) >> 8U & 0xFF00U);
        }

        quint32 redBlue;
        quint32 green;
        quint32 rest;
    };

    QRgb* m_pixels;
    qsizetype m_stride;
    int m_columns;
    int m_rows;
};

} // namespace stepwatch::ui
