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
    std::vector<double> lengths = dashPattern(dashes);
    for (double& length : lengths)
        length *= pixelRatio;
    return lengths;
}

} // namespace stepwatch
