#include "stepwatch/plot/annotations.h"

#include "stepwatch/base/text/unicode.h"
#include "stepwatch/model/system_metrics.h"

namespace stepwatch {
namespace {

constexpr double scaleBarLeft = 6;
constexpr double scaleBarWidth = 8;
constexpr double scaleLabelsLeft = scaleBarLeft + scaleBarWidth + 2;
constexpr const char* nonFiniteLabel = "NaN, inf";

/// Adds lines and their labels, each label where it meets no other.
class Annotator {
public:
    Annotator(Extent area, const FontMeasure& font) : m_area(area), m_font(font) {}

    /// `share` is its place across the plot. The label takes the highest of a few rows that is free.
    void addUpright(double share, Shape line, const std::string& text, Interval band = {0, 1})
    {
        if (!(share >= 0 && share <= 1))
            return;
        const double x = share * m_area.width;
        const std::string_view owner = line.owner;
        const double top = band.low * m_area.height;
        const double bottom = band.high * m_area.height;
        line.vertices = {{x, top}, {x, bottom}};
        m_shapes.push_back(std::move(line));
        const double left = x - 5;
        const double right = m_area.width - x - 5;
        const bool goesRight = right >= left || widthOf(fitted(text, m_area.width)) <= right;
        const std::string words = fitted(text, std::min(goesRight ? right : left, m_area.width * 0.45));
        const double width = widthOf(words);
        for (int row = 0; row < 3 && top + (row + 1) * m_font.lineHeight <= bottom; ++row) {
            if (const Box box{goesRight ? x + 4 : x - 4 - width, top + row * m_font.lineHeight, width}; isFree(box))
                return write(box, words, owner);
        }
    }

    /// `share` is its place up the plot.
    void addLevel(double share, Shape line, const std::string& text)
    {
        if (!(share >= 0 && share <= 1))
            return;
        const double y = (1 - share) * m_area.height;
        line.vertices = {{0, y}, {m_area.width, y}};
        m_shapes.push_back(std::move(line));
        const std::string words = fitted(text, m_area.width * 0.45);
        const double above = y - m_font.lineHeight - 1;
        write({m_area.width * 0.1, above >= 0 ? above : y + 1, widthOf(words)}, words);
    }

    /// Beside an arrow at the top or the bottom, if there is room on either side of it.
    void addOffScale(double x, bool above, const std::string& text)
    {
        const double width = widthOf(text);
        for (const double left : {x + 5, x - 5 - width}) {
            const Box box{left, above ? 0 : m_area.height - m_font.lineHeight, width};
            if (left >= 0 && left + width <= m_area.width && isFree(box))
                return write(box, text);
        }
    }

    std::vector<Shape> take() { return std::move(m_shapes); }

private:
    /// One line high.
    struct Box {
        double left = 0;
        double top = 0;
        double width = 0;
    };

    double widthOf(const std::string& text) const { return m_font.widthOf(text) + 4; }

    /// On one line, and cut short with an ellipsis if it is wider than `room`.
    std::string fitted(std::string_view text, double room) const
    {
        constexpr std::size_t mostBytes = 1000;
        std::string line;
        for (const char c : trimmed(text).substr(0, mostBytes)) {
            if (const bool isBlank = c == ' ' || (c >= '\t' && c <= '\r'); !isBlank || !line.ends_with(' '))
                line += isBlank ? ' ' : c;
        }
        line = printable(asUtf8(line));
        if (m_font.widthOf(line) <= room)
            return line;
        std::vector<std::size_t> starts;
        for (std::size_t i = 0; i < line.size(); ++i) {
            if (!isUtf8Continuation(line[i]))
                starts.push_back(i);
        }
        const auto cutAt = [&](std::size_t length) { return line.substr(0, length) + "…"; };
        const auto tooWide = std::ranges::partition_point(
            starts, [&](std::size_t length) { return m_font.widthOf(cutAt(length)) <= room; });
        return tooWide == starts.begin() ? "" : cutAt(*std::prev(tooWide));
    }

    bool isFree(const Box& box) const
    {
        return std::ranges::none_of(m_taken, [&](const Box& other) {
            return std::abs(box.top - other.top) < m_font.lineHeight - 0.01 && box.left < other.left + other.width &&
                   other.left < box.left + box.width;
        });
    }

    void write(const Box& box, const std::string& text, std::string_view owner = {})
    {
        Shape backing =
            Shape::box({.opacity = 0.67, .isBackground = true}, {box.left, box.top}, {box.width, m_font.lineHeight});
        backing.owner = owner;
        m_shapes.push_back(backing);
        m_shapes.push_back({.kind = Shape::Kind::Label,
                            .vertices = {backing.vertices[0], backing.vertices[2]},
                            .text = text,
                            .owner = owner});
        m_taken.push_back(box);
    }

    Extent m_area;
    const FontMeasure& m_font;
    std::vector<Box> m_taken;
    std::vector<Shape> m_shapes;
};

} // namespace

std::vector<Shape> annotationsOf(const Plot& plot, std::span<const ChartMark> marks, Extent area,
                                 const FontMeasure& font)
{
    Annotator annotator(area, font);
    // Only the furthest few get their values, since more would cover the curves.
    std::vector<OffScaleMark> offScale = plot.offScale;
    std::erase_if(offScale, [](const OffScaleMark& mark) { return std::isnan(mark.extreme); });
    std::ranges::stable_sort(offScale, std::greater(),
                             [&](const OffScaleMark& mark) { return std::abs(plot.y.shareOf(mark.extreme) - 0.5); });
    for (const OffScaleMark& mark : std::span(offScale).first(std::min<std::size_t>(offScale.size(), 4)))
        annotator.addOffScale(mark.x / plot.columns * area.width, mark.above, valueText(plot.sample, mark.extreme, 3));

    for (const auto& [value, label, isUpright] : plot.references) {
        const Shape line{.width = 1, .dashes = {4, 2}};
        const std::string words = valueText(isUpright ? "" : plot.sample, value) + " " + label;
        if (isUpright)
            annotator.addUpright(plot.x.shareOf(value), line, words);
        else
            annotator.addLevel(plot.y.shareOf(value), line, words);
    }
    for (const ChartMark& mark : marks) {
        // A note's line is faint, since what the note is about mostly lies right under it.
        if (mark.kind == ChartMark::Kind::Note && !mark.isBrief)
            annotator.addUpright(
                plot.x.shareOf(mark.x),
                {.ink = {mark.colour, 0.5}, .width = 1, .owner = mark.spot.runId, .tooltip = mark.text}, mark.label,
                mark.band);
    }
    return annotator.take();
}

double roomForScale(const LayerMap& map, const FontMeasure& font)
{
    double widest = map.hasNonFinite() ? font.widthOf(nonFiniteLabel) : 0;
    for (const MapScale::Key& key : map.scaleKeys())
        widest = std::max(widest, font.widthOf(key.label));
    return widest > 0 ? std::ceil(scaleLabelsLeft + widest + 2) : 0;
}

std::vector<Shape> scaleOf(const LayerMap& map, Extent area, const FontMeasure& font)
{
    constexpr int steps = 17;
    const std::vector<std::uint32_t> palette = map.palette();
    std::vector<Shape> shapes;
    const auto addShade = [&](std::uint8_t shade, double top, double bottom) {
        const Ink ink{palette[shade] & 0xFFFFFFU, (palette[shade] >> 24U) / 255.0};
        shapes.push_back(Shape::box(ink, {area.width + scaleBarLeft, std::round(top)},
                                    {scaleBarWidth, std::round(bottom) - std::round(top)}));
    };
    const auto addLabel = [&](const std::string& text, double middle) {
        const Vertex corner{area.width + scaleLabelsLeft, middle - font.lineHeight / 2};
        shapes.push_back({.kind = Shape::Kind::Label,
                          .vertices = {corner, {corner.x + font.widthOf(text) + 2, corner.y + font.lineHeight}},
                          .text = text});
    };
    const double height = std::min(area.height - (map.hasNonFinite() ? font.lineHeight + 4 : 0), 14 * font.lineHeight);
    for (int step = 0; step < steps && !map.scaleKeys().empty(); ++step)
        addShade(MapScale::shadeAt(1 - step / (steps - 1.0)), height * step / steps, height * (step + 1) / steps);
    for (const MapScale::Key& key : map.scaleKeys())
        addLabel(key.label, std::lerp(height - font.lineHeight / 2, font.lineHeight / 2, key.share));
    if (map.hasNonFinite()) {
        const double middle = height + 4 + font.lineHeight / 2;
        addShade(LayerMap::notFinite, middle - scaleBarWidth / 2, middle + scaleBarWidth / 2);
        addLabel(nonFiniteLabel, middle);
    }
    return shapes;
}

} // namespace stepwatch
