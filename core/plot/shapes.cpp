#include "stepwatch/plot/shapes.h"

#include "stepwatch/plot/curve.h"

namespace stepwatch {

Shape Shape::box(Ink ink, Vertex topLeft, Extent size)
{
    const double right = topLeft.x + size.width;
    const double bottom = topLeft.y + size.height;
    return {Kind::Area, ink, 0, {}, {topLeft, {right, topLeft.y}, {right, bottom}, {topLeft.x, bottom}}};
}

std::vector<std::span<const Vertex>> Shape::paths() const
{
    std::vector<std::span<const Vertex>> paths;
    for (std::span rest(vertices); !rest.empty(); rest = rest.subspan(paths.back().size()))
        paths.emplace_back(rest.begin(), std::ranges::find(rest.subspan(1), false, &Vertex::joined));
    return paths;
}

std::vector<double> dashLengths(int dashes, double pixelRatio)
{
    // Dash, gap, dash, gap, in pixels.
    static const std::array<std::vector<double>, kindsOfDashes> patterns{
        {{}, {6, 4}, {2, 3}, {9, 3, 2, 3}, {16, 4}, {8, 3, 2, 2, 2, 3}}};
    return transformed(patterns.at(dashes), [pixelRatio](double length) { return length * pixelRatio; });
}

} // namespace stepwatch
