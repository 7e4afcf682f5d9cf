// The picture of who sends to whom: the busiest pairs, with callers on the left and messages on the right.
#include <fmt/format.h>

#include "server/report/outline.h"
#include "server/report/profile_report.h"

namespace impel {
namespace {

constexpr std::size_t kMostBands = 18;
// In the units of the picture.
constexpr double kAllBands = 260, kThinnestBand = 1.5, kLabelHeight = 14, kNodeGap = 7;
constexpr double kLeftEdge = 430, kRightEdge = 670, kFlowWidth = 1100;

struct Band {
  std::string from, to;
  std::uint64_t sends;
  double thickness = 0;
  std::array<double, 2> middles{};  // at its left end and its right
};

std::vector<Band> busiest_bands(std::span<const Sender> senders) {
  std::vector<Band> bands;
  for (const Sender& sender : senders) {
    for (const auto& [message, sends] : sender.parts) bands.push_back({sender.name, message->name(), sends});
  }
  std::ranges::sort(bands, [](const Band& one, const Band& other) {
    return std::tie(other.sends, one.from, one.to) < std::tie(one.sends, other.from, other.to);
  });
  bands.resize(std::min(bands.size(), kMostBands));
  double all = 0;
  for (const Band& band : bands) all += static_cast<double>(band.sends);
  for (Band& band : bands)
    band.thickness = std::max(kAllBands * static_cast<double>(band.sends) / all, kThinnestBand);
  return bands;
}

// A name that is too long for its column loses its middle, at the edges of characters.
std::string shortened(const std::string& name) {
  constexpr std::size_t kHalf = 28;
  if (name.size() <= 2 * kHalf + 3) return name;
  const auto edge_before = [&](std::size_t place) {
    while ((name[place] & 0xc0) == 0x80) --place;
    return place;
  };
  return name.substr(0, edge_before(kHalf)) + "..." + name.substr(edge_before(name.size() - kHalf));
}

// Stacks one column's names, each where its first band calls for it. Gives the column's height.
double draw_column(std::vector<Band>& bands, std::size_t side, std::string& svg) {
  const auto name_of = side == 0 ? &Band::from : &Band::to;
  double top = 0;
  for (const Band& first : bands) {
    if (&*std::ranges::find(bands, first.*name_of, name_of) != &first) continue;
    double height = 0;
    for (const Band& band : bands) height += band.*name_of == first.*name_of ? band.thickness : 0;
    const double room = std::max(height, kLabelHeight);
    double next = top + (room - height) / 2;
    svg +=
        fmt::format(R"(<rect x="{}" y="{:.1f}" width="6" height="{:.1f}"/>)"
                    R"(<text x="{}" y="{:.1f}" text-anchor="{}"><title>{}</title>{}</text>)",
                    side == 0 ? kLeftEdge - 6 : kRightEdge, next, height,
                    side == 0 ? kLeftEdge - 12 : kRightEdge + 12, top + room / 2, side == 0 ? "end" : "start",
                    markup_text(first.*name_of), markup_text(shortened(first.*name_of)));
    for (Band& band : bands) {
      if (band.*name_of != first.*name_of) continue;
      band.middles[side] = next + band.thickness / 2;
      next += band.thickness;
    }
    top += room + kNodeGap;
  }
  return top;
}

}  // namespace

std::string flow_html(const Profile& profile, std::span<const Sender> senders) {
  std::vector<Band> bands = busiest_bands(senders);
  if (bands.empty()) return "";
  std::string svg;
  const double left_height = draw_column(bands, 0, svg), right_height = draw_column(bands, 1, svg);
  std::uint64_t drawn = 0;
  for (const Band& band : bands) {
    drawn += band.sends;
    svg += fmt::format(R"(<path d="M{0} {2:.1f}C{4} {2:.1f} {4} {3:.1f} {1} {3:.1f}" stroke-width="{5:.1f}">)"
                       "<title>{6} sends {7} {8} times</title></path>\n",
                       kLeftEdge, kRightEdge, band.middles[0], band.middles[1], (kLeftEdge + kRightEdge) / 2,
                       band.thickness, markup_text(band.from), markup_text(band.to), in_full(band.sends));
  }
  return fmt::format(
      R"(<figure class="flow"><figcaption>Who sends to whom</figcaption><svg role="img" viewBox="0 0 {} {:.0f}" )"
      R"(aria-label="Who sends to whom">{}</svg><p class="legend">The methods on the left send the messages on )"
      "the right, and a band is as wide as its sends. These pairs make {} of all sends.</p></figure>\n",
      kFlowWidth, std::max(left_height, right_height), svg, share_of(profile, drawn));
}

}  // namespace impel
