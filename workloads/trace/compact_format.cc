#include "workloads/trace/compact_format.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "workloads/base/input_error.h"
#include "workloads/trace/builder.h"
#include "workloads/trace/limits.h"

namespace impel {
namespace {

constexpr std::string_view kSignature = "\x89IMTRACE";
constexpr unsigned char kVersion = 1;

void put_number(std::string& out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) out += static_cast<char>(number | 0x80);
  out += static_cast<char>(number);
}

void put_text(std::string& out, std::string_view text) {
  put_number(out, text.size());
  out += text;
}

void put_pair(std::string& out, std::uint32_t cls, std::uint32_t selector, bool class_side) {
  put_number(out, cls);
  put_number(out, selector * 2 + (class_side ? 1 : 0));
}

std::string compress(std::string_view content) {
  // The slowest level takes about a second for every 3 MB that it cannot match.
  const int level = content.size() < (16 << 20) ? 19 : 9;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  const auto size = ZSTD_compress2(context.get(), frame.data(), frame.size(), content.data(), content.size());
  if (ZSTD_isError(size)) throw std::runtime_error{ZSTD_getErrorName(size)};
  frame.resize(size);
  return frame;
}

// Decompresses only as far as it is asked to, so that a small file cannot claim much time or memory before
// its first fault is found.
class FrameReader {
 public:
  explicit FrameReader(std::string_view frame) : input_{frame.data(), frame.size(), 0} {}

  std::uint32_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 35; shift += 7) {
      const auto next = byte();
      value |= std::uint64_t{next & 0x7fU} << shift;
      if (next < 0x80 && value <= UINT32_MAX) return static_cast<std::uint32_t>(value);
    }
    throw TraceFault{"a number is too large"};
  }

  // Reads numbers of one byte or two, as most sends are, without a branch on their length. It stops before
  // any that is longer or not below `limit`, and returns the part of `room` that it filled.
  std::span<const std::uint32_t> short_numbers(std::span<std::uint32_t> room, std::size_t limit) {
    std::size_t next = next_, filled = 0;
    while (filled < room.size() && next + 2 <= end_) {
      const std::uint32_t first = buffer_[next], second = buffer_[next + 1], has_second = first >> 7;
      const std::uint32_t value = (first & 0x7f) | (second << 7) * has_second;
      if ((first & second) >= 0x80 || value >= limit) break;
      room[filled++] = value;
      next += 1 + has_second;
    }
    next_ = next;
    return room.first(filled);
  }

  std::uint32_t count(std::size_t limit) {
    const auto value = number();
    if (value > limit) throw TraceFault{fmt::format("{} is over the limit of {}", value, limit)};
    return value;
  }

  std::string text() {
    std::string value(count(trace_limits::kNameBytes), '\0');
    for (char& c : value) c = static_cast<char>(byte());
    return value;
  }

  void expect_end() {
    if (next_ < end_ || refill() || input_.pos < input_.size) throw TraceFault{"there is more after the end"};
  }

 private:
  unsigned char byte() {
    if (next_ == end_ && !refill()) throw TraceFault{"the content ends early"};
    return buffer_[next_++];
  }

  bool refill() {
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
    while (!frame_ended_ && output.pos == 0) {
      const auto pending = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(pending)) {
        throw TraceFault{fmt::format("the file is damaged (zstd: {})", ZSTD_getErrorName(pending))};
      }
      frame_ended_ = pending == 0;
      if (!frame_ended_ && output.pos == 0 && input_.pos == input_.size) {
        throw TraceFault{"the file is cut short"};
      }
    }
    next_ = 0;
    end_ = output.pos;
    return end_ > 0;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ZSTD_inBuffer input_;
  std::vector<unsigned char> buffer_ = std::vector<unsigned char>(ZSTD_DStreamOutSize());
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  bool frame_ended_ = false;
};

class Decoder {
 public:
  explicit Decoder(std::string_view frame) : in_{frame} {}

  Trace read() {
    const auto description = in_.text();
    table("class", trace_limits::kClasses, [&] { return read_class(); });
    table("selector", trace_limits::kSelectors, [&] { return builder_.add_selector(in_.text()); });
    table("method", trace_limits::kMethods, [&] { return builder_.add_method(read_pair()); });
    table("message", trace_limits::kMessages, [&] {
      const auto [receiver, selector, class_side] = read_pair();
      return builder_.add_message(receiver, selector, class_side);
    });
    table("send", trace_limits::kSends, [&] { return read_sends(); });
    kind_ = "end";
    in_.expect_end();
    return std::move(builder_).finish(description);
  }

  [[nodiscard]] std::string place() const {
    return size_ == 0 ? fmt::format("at the {}", kind_)
                      : fmt::format("at {} {} of {}", kind_, index_ + 1, size_);
  }

 private:
  // `read_entry` returns the index that its entry was given.
  template <typename Read>
  void table(std::string_view kind, std::size_t limit, Read read_entry) {
    kind_ = fmt::format("{} count", kind);
    size_ = in_.count(limit);
    kind_ = kind;
    for (index_ = 0; index_ < size_; ++index_) {
      const std::uint32_t given = read_entry();
      if (given != index_) throw TraceFault{"it repeats an earlier one"};
    }
    size_ = 0;
  }

  std::uint32_t read_class() {
    const auto cls = builder_.add_class(in_.text());
    const auto superclass_plus_one = in_.number();
    if (superclass_plus_one > index_) throw TraceFault{"its superclass does not come before it"};
    if (superclass_plus_one > 0) builder_.set_superclass(cls, superclass_plus_one - 1);
    return cls;
  }

  // Reads sends in batches, for speed: every worker of a comparison reads the whole trace. The first number
  // of a batch takes the general path, so it may have any length.
  std::uint32_t read_sends() {
    if (index_ == 0) builder_.expect_sends(size_);
    builder_.add_send(in_.number());
    const auto room = std::span{batch_}.first(std::min<std::size_t>(batch_.size(), size_ - index_ - 1));
    const auto more = in_.short_numbers(room, builder_.so_far().messages.size());
    builder_.add_sends(more);
    return index_ += more.size();
  }

  Trace::Method read_pair() {
    const auto cls = in_.number();
    const auto selector_and_side = in_.number();
    return {cls, selector_and_side / 2, selector_and_side % 2 == 1};
  }

  FrameReader in_;
  TraceBuilder builder_;
  std::array<std::uint32_t, 1024> batch_{};
  std::string kind_ = "start";
  std::uint32_t index_ = 0;
  std::uint32_t size_ = 0;
};

}  // namespace

bool is_compact_trace(std::string_view head) {
  return !head.empty() && kSignature.starts_with(head.substr(0, kSignature.size()));
}

std::string encode_trace(const Trace& trace) {
  std::string content;
  put_text(content, trace.description);
  put_number(content, trace.classes.size());
  for (const auto& cls : trace.classes) {
    put_text(content, cls.name);
    put_number(content, cls.superclass == Trace::kNoClass ? 0 : cls.superclass + 1);
  }
  put_number(content, trace.selectors.size());
  for (const auto& selector : trace.selectors) put_text(content, selector);
  put_number(content, trace.methods.size());
  for (const auto& method : trace.methods)
    put_pair(content, method.owner, method.selector, method.class_side);
  put_number(content, trace.messages.size());
  for (const auto& sent : trace.messages) put_pair(content, sent.receiver, sent.selector, sent.class_side);
  put_number(content, trace.sends.size());
  for (const auto message : trace.sends) put_number(content, message);
  return std::string{kSignature} + static_cast<char>(kVersion) + compress(content);
}

Trace decode_trace(std::string_view bytes, std::string_view source) {
  if (bytes.size() <= kSignature.size()) {
    throw InputError{fmt::format("{}: at the signature: the file is cut short", source)};
  }
  if (const unsigned char version = bytes[kSignature.size()]; version != kVersion) {
    throw InputError{fmt::format("{}: the trace has format {}, and this version of Impel reads format {}",
                                 source, version, kVersion)};
  }
  Decoder decoder{bytes.substr(kSignature.size() + 1)};
  try {
    return decoder.read();
  } catch (const TraceFault& fault) {
    throw InputError{fmt::format("{}: {}: {}", source, decoder.place(), fault.what())};
  }
}

std::string read_description(std::string_view bytes) {
  return FrameReader{bytes.substr(kSignature.size() + 1)}.text();
}

}  // namespace impel
