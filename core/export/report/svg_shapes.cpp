#include "stepwatch/export/report/svg_shapes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace stepwatch {
namespace {

std::string pathData(const Shape& shape)
{
    std::string data;
    for (const std::span<const Vertex> path : shape.paths()) {
        for (const Vertex& vertex : path)
            fmt::format_to(std::back_inserter(data), "{}{:.1f} {:.1f}", &vertex == path.data() ? 'M' : 'L', vertex.x,
                           vertex.y);
        data += shape.kind == Shape::Kind::Area ? "Z" : "";
    }
    return data;
}

/// `property` is `fill` or `stroke`.
std::string paintAttributes(std::string_view property, const Ink& ink)
{
    const std::string colour = ink.isBackground ? "#fff" : ink.colour ? cssColour(*ink.colour) : "currentColor";
    return fmt::format(R"( {}="{}")", property, colour) +
           (ink.opacity < 1 ? fmt::format(R"( {}-opacity="{:.3g}")", property, ink.opacity) : "");
}

std::string penAttributes(const Shape& shape)
{
    return paintAttributes("stroke", shape.ink) +
           fmt::format(R"( stroke-width="{:.3g}" stroke-linejoin="round")", shape.width) +
           (shape.dashes.empty() ? R"( stroke-linecap="round")"
                                 : fmt::format(R"( stroke-dasharray="{}")", fmt::join(shape.dashes, " ")));
}

std::string elementsOf(const Shape& shape)
{
    const std::vector<Vertex>& vertices = shape.vertices;
    if (shape.kind == Shape::Kind::Label)
        return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" dy=".35em" text-anchor="middle">{}</text>)",
                           (vertices[0].x + vertices[1].x) / 2, (vertices[0].y + vertices[1].y) / 2,
                           escapedMarkup(shape.text));
    if (shape.kind == Shape::Kind::Line)
        return fmt::format(R"(<path class="line" d="{}" fill="none"{}/>)", pathData(shape), penAttributes(shape));
    const std::string fill = paintAttributes("fill", shape.ink) + (shape.ink.isBackground ? R"( class="backing")"
                                                                   : shape.hasRim ? R"( class="rim" stroke="#fff")"
                                                                                  : "");
    if (shape.kind == Shape::Kind::Area)
        return fmt::format(R"(<path d="{}"{}{}/>)", pathData(shape), fill, shape.width > 0 ? penAttributes(shape) : "");
    std::string dots;
    for (const Vertex& vertex : vertices)
        dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.3g}"/>)", vertex.x, vertex.y, shape.width / 2);
    return fmt::format("<g{}>{}</g>", fill, dots);
}

} // namespace

std::string shapesMarkup(std::span<const Shape> shapes, const Switches& switches)
{
    std::string svg;
    for (const Shape& shape : shapes)
        svg += fmt::format(R"(<g class="{}">{}{}</g>)", switches.classOf(shape.owner),
                           shape.tooltip.empty() ? "" : "<title>" + escapedMarkup(shape.tooltip) + "</title>",
                           elementsOf(shape));
    return svg;
}

} // namespace stepwatch
