#include "app/mcp/chart_png.h"

#include "stepwatch/base/checksum.h"
#include "stepwatch/export/gzip_writer.h"
#include "stepwatch/plot/drawing.h"

#include <isa-l/igzip_lib.h>

#include <numeric>

namespace stepwatch::mcp {
namespace {

constexpr int plotWidth = pngPlotSize.columns;
constexpr int plotHeight = pngPlotSize.rows;
constexpr int leftMargin = 80;
constexpr int topMargin = 12;
constexpr int pictureWidth = leftMargin + plotWidth + 32;
constexpr int pictureHeight = topMargin + plotHeight + 28;
constexpr Colour textColour = 0x202020;

/// The characters of numbers, three dots wide and five high. Each octal digit is a row, from the top.
constexpr std::string_view numerals = "0123456789.,-+e:%KMBT ";
constexpr std::array<unsigned, numerals.size()> numeralDots{
    075557, 026227, 071747, 071717, 055711, 074717, 074757, 071122, 075757, 075717, 000002,
    000024, 000700, 002720, 025743, 002020, 051245, 055655, 057755, 065656, 072222, 000000};
constexpr int dotSize = 2;
constexpr int numeralWidth = 4 * dotSize;

/// How much of each of the plot's pixels one shape covers, so that a shape that crosses itself is painted once.
class Coverage {
public:
    explicit Coverage(const Shape& shape)
    {
        for (const std::span<const Vertex> path : shape.paths()) {
            if (shape.kind == Shape::Kind::Area)
                fill(path);
            double along = 0;
            for (std::size_t i = 0; i < path.size() && shape.width > 0; ++i) {
                const Vertex& from = path[i == 0 || shape.kind == Shape::Kind::Dots ? i : i - 1];
                stroke(from, path[i], shape, along);
                along += std::hypot(path[i].x - from.x, path[i].y - from.y);
            }
        }
    }

    std::unordered_map<int, double> byPixel;

private:
    /// The pixels from `low` to `high` that lie in the plot, as a half-open range. It is empty if either is NaN.
    static std::pair<int, int> pixelsBetween(double low, double high, int size)
    {
        const auto clipped = [&](double place) { return static_cast<int>(std::clamp<double>(place, 0, size)); };
        return low <= high ? std::pair(clipped(std::floor(low)), clipped(std::ceil(high))) : std::pair(0, 0);
    }

    static bool isOnADash(double along, std::span<const double> dashes)
    {
        along = std::fmod(along, std::reduce(dashes.begin(), dashes.end()));
        for (std::size_t i = 0; i < dashes.size(); along -= dashes[i++]) {
            if (along < dashes[i])
                return i % 2 == 0;
        }
        return true;
    }

    void stroke(const Vertex& from, const Vertex& to, const Shape& shape, double along)
    {
        const double reach = shape.width / 2 + 0.5;
        const double dx = to.x - from.x;
        const double dy = to.y - from.y;
        const double length = std::max(std::hypot(dx, dy), 1e-9);
        const auto [left, right] =
            pixelsBetween(std::min(from.x, to.x) - reach, std::max(from.x, to.x) + reach, plotWidth);
        const auto [top, bottom] =
            pixelsBetween(std::min(from.y, to.y) - reach, std::max(from.y, to.y) + reach, plotHeight);
        for (int row = top; row < bottom; ++row) {
            for (int column = left; column < right; ++column) {
                const double x = column + 0.5 - from.x;
                const double y = row + 0.5 - from.y;
                const double share = std::clamp((x * dx + y * dy) / length / length, 0.0, 1.0);
                const double cover = std::min(1.0, reach - std::hypot(x - share * dx, y - share * dy));
                if (cover > 0 && isOnADash(along + share * length, shape.dashes)) {
                    double& known = byPixel[row * plotWidth + column];
                    known = std::max(known, cover);
                }
            }
        }
    }

    /// By the even-odd rule, a column at a time.
    void fill(std::span<const Vertex> path)
    {
        std::map<int, std::vector<double>> crossings;
        for (std::size_t i = 0; i < path.size(); ++i) {
            const auto [from, to] = std::minmax(path[i], path[(i + 1) % path.size()],
                                                [](const Vertex& a, const Vertex& b) { return a.x < b.x; });
            const auto [left, right] = pixelsBetween(from.x, to.x, plotWidth);
            for (int column = left; column < right; ++column) {
                const double x = column + 0.5;
                if (const double y = from.y + (to.y - from.y) * (x - from.x) / (to.x - from.x);
                    from.x <= x && x < to.x && std::isfinite(y))
                    crossings[column].push_back(y);
            }
        }
        for (auto& [column, rows] : crossings) {
            std::ranges::sort(rows);
            for (std::size_t i = 0; i + 1 < rows.size(); i += 2) {
                const auto [top, bottom] = pixelsBetween(rows[i], rows[i + 1], plotHeight);
                for (int row = top; row < bottom; ++row)
                    byPixel[row * plotWidth + column] = 1;
            }
        }
    }
};

std::string bigEndianWord(std::uint32_t value)
{
    return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U), static_cast<char>(value >> 8U),
            static_cast<char>(value)};
}

std::string pngChunk(const std::string& type, const std::string& bytes)
{
    return bigEndianWord(static_cast<std::uint32_t>(bytes.size())) + type + bytes +
           bigEndianWord(checksumOf(type + bytes));
}

/// A white picture. Places are counted from the plot's top left corner.
class Canvas {
public:
    Canvas()
    {
        for (int row = 0; row < pictureHeight; ++row)
            m_rows += '\0' + std::string(rowBytes - 1, '\xFF');
    }

    void paint(const Shape& shape)
    {
        const Colour colour = shape.ink.isBackground ? 0xFFFFFF : shape.ink.colour.value_or(textColour);
        for (const auto& [pixel, cover] : Coverage(shape).byPixel)
            blend(pixel % plotWidth, pixel / plotWidth, colour, cover * shape.ink.opacity);
    }

    /// Writes nothing if the label has other characters than those of a number.
    void writeNumber(std::string_view label, int left, int top)
    {
        if (label.find_first_not_of(numerals) != std::string_view::npos)
            return;
        for (const char c : label) {
            const unsigned dots = numeralDots.at(numerals.find(c));
            for (int y = 0; y < 5 * dotSize; ++y) {
                for (int x = 0; x < 3 * dotSize; ++x)
                    blend(left + x, top + y, textColour, (dots >> (14 - y / dotSize * 3 - x / dotSize)) & 1U);
            }
            left += numeralWidth;
        }
    }

    std::string png() const
    {
        // A zlib stream is the deflated bytes of a gzip file, in another frame.
        constexpr std::size_t gzipHeader = 10;
        constexpr std::size_t gzipTrailer = 8;
        const std::string gzip = GzipWriter().compress(m_rows, true);
        const std::string zlib =
            "\x78\x01" + gzip.substr(gzipHeader, gzip.size() - gzipHeader - gzipTrailer) +
            bigEndianWord(isal_adler32(1, reinterpret_cast<const unsigned char*>(m_rows.data()), m_rows.size()));
        const std::string eightBitRgb{8, 2, 0, 0, 0};
        return "\x89PNG\r\n\x1A\n" +
               pngChunk("IHDR", bigEndianWord(pictureWidth) + bigEndianWord(pictureHeight) + eightBitRgb) +
               pngChunk("IDAT", zlib) + pngChunk("IEND", {});
    }

private:
    /// As in a PNG file, a row starts with a byte for its filter.
    static constexpr int rowBytes = 1 + 3 * pictureWidth;

    void blend(int x, int y, Colour colour, double opacity)
    {
        x += leftMargin;
        y += topMargin;
        if (x < 0 || x >= pictureWidth || y < 0 || y >= pictureHeight)
            return;
        for (int channel = 0; channel < 3; ++channel) {
            char& byte = m_rows[y * rowBytes + 1 + 3 * x + channel];
            const double wanted = (colour >> (16 - 8 * channel)) & 0xFFU;
            byte = static_cast<char>(std::lround(std::lerp(static_cast<unsigned char>(byte) * 1.0, wanted, opacity)));
        }
    }

    std::string m_rows;
};

} // namespace

std::string chartPng(const PlottedChart& chart)
{
    Canvas canvas;
    const auto gridLine = [&](Vertex from, Vertex to, double opacity) {
        canvas.paint({.ink = {.opacity = opacity}, .width = 1, .vertices = {from, to}});
    };
    const auto widthOf = [](const Tick& tick) { return static_cast<int>(tick.label.size()) * numeralWidth; };
    for (const Tick& tick : chart.plot.xTicks) {
        const double x = std::floor(tick.share * (plotWidth - 1)) + 0.5;
        gridLine({x, 0}, {x, plotHeight}, 0.15);
        canvas.writeNumber(tick.label, static_cast<int>(x) - widthOf(tick) / 2, plotHeight + 8);
    }
    for (const Tick& tick : chart.plot.yTicks) {
        const double y = std::floor((1 - tick.share) * (plotHeight - 1)) + 0.5;
        gridLine({0, y}, {plotWidth, y}, 0.15);
        canvas.writeNumber(tick.label, -6 - widthOf(tick), static_cast<int>(y) - 5);
    }
    gridLine({0.5, 0}, {0.5, plotHeight}, 0.6);
    gridLine({0, plotHeight - 0.5}, {plotWidth, plotHeight - 0.5}, 0.6);
    for (const Shape& shape : drawingOf(chart.plot, chart.content.marks, {}).shapes) {
        if (shape.kind != Shape::Kind::Label)
            canvas.paint(shape);
    }
    return canvas.png();
}

} // namespace stepwatch::mcp
