#include "ui/charts/span_canvas.h"

#include <cstring>

// Compiled twice, and chosen when the program starts.
#if defined(__x86_64__) && defined(__GLIBC__)
#define STEPWATCH_FOR_EACH_PROCESSOR __attribute__((target_clones("avx2", "default")))
#else
#define STEPWATCH_FOR_EACH_PROCESSOR
#endif

namespace stepwatch::ui {
namespace {

using Lanes = int __attribute__((vector_size(4 * SpanCanvas::lanes)));
using HalfLanes = quint16 __attribute__((vector_size(4 * SpanCanvas::lanes)));

STEPWATCH_FOR_EACH_PROCESSOR
void blendSpans(QRgb* pixels, qsizetype columns, const int* tops, const int* bottoms, QRgb colour, int opacity)
{
    // As halves, a pixel's low bytes are its blue and red, and its high bytes its green and alpha.
    const auto ink = HalfLanes(Lanes{} + static_cast<int>(colour | 0xFF000000U));
    for (qsizetype column = 0; column < columns; column += SpanCanvas::lanes) {
        Lanes top;
        Lanes bottom;
        std::memcpy(&top, tops + column, sizeof top);
        std::memcpy(&bottom, bottoms + column, sizeof bottom);
        int first = top[0];
        int end = bottom[0];
        for (int lane = 1; lane < SpanCanvas::lanes; ++lane) {
            first = std::min(first, tops[column + lane]);
            end = std::max(end, bottoms[column + lane]);
        }
        for (int edge = first & ~255; edge < end; edge += 256) {
            const Lanes above = Lanes{} + edge;
            const Lanes below = above + 256;
            const Lanes covered = (bottom < below ? bottom : below) - (top > above ? top : above);
            const Lanes share = (covered > 0 ? covered : 0) * opacity >> 8;
            const auto weight = HalfLanes(share | share << 16);
            QRgb* const place = pixels + (edge >> 8) * columns + column;
            HalfLanes old;
            std::memcpy(&old, place, sizeof old);
            const HalfLanes blended = ((old & 255) * (256 - weight) + (ink & 255) * weight) >> 8 |
                                      (((old >> 8) * (256 - weight) + (ink >> 8) * weight) & 0xFF00);
            std::memcpy(place, &blended, sizeof blended);
        }
    }
}

} // namespace

void SpanCanvas::fill(const Spans& spans, QRgb colour, int opacity, int shift)
{
    const int start = Spans::margin - std::clamp(shift, -lanes, lanes);
    blendSpans(m_pixels, m_columns, &spans.m_tops[start], &spans.m_bottoms[start], colour, opacity);
}

} // namespace stepwatch::ui
