#include "exceptions/call_sites.h"

#include <cstring>
#include <utility>

#include "base/fatal.h"

namespace impel::exceptions {
namespace {

// The DW_EH_PE_* formats of the Linux Standard Base: a representation, a base and an indirection flag.
constexpr std::uint8_t kOmitted = 0xff;
constexpr std::uint8_t kRepresentation = 0x0f;
constexpr std::uint8_t kBase = 0x70;
constexpr std::uint8_t kRelativeToItself = 0x10;
constexpr std::uint8_t kIndirect = 0x80;
enum Representation { kWord, kUleb, kU16, kU32, kU64, kSleb = 9, kS16, kS32, kS64 };

struct Reader {
  const std::uint8_t* at;

  template <class T>
  T fixed() {
    T value;
    std::memcpy(&value, std::exchange(at, at + sizeof value), sizeof value);
    return value;
  }

  std::uintptr_t leb128(bool is_signed) {
    std::uintptr_t value = 0;
    unsigned shift = 0;
    std::uint8_t byte;
    do {
      byte = *at++;
      if (shift < 64) value |= std::uintptr_t{byte & 0x7fu} << shift;
      shift += 7;
    } while (byte & 0x80);
    if (is_signed && (byte & 0x40) && shift < 64) value |= ~std::uintptr_t{0} << shift;
    return value;
  }
  std::uintptr_t uleb128() { return leb128(false); }
  std::intptr_t sleb128() { return static_cast<std::intptr_t>(leb128(true)); }

  std::uintptr_t number(std::uint8_t format) {
    switch (format & kRepresentation) {
      case kUleb:
        return uleb128();
      case kSleb:
        return sleb128();
      case kU16:
        return fixed<std::uint16_t>();
      case kS16:
        return fixed<std::int16_t>();
      case kU32:
        return fixed<std::uint32_t>();
      case kS32:
        return fixed<std::int32_t>();
      case kWord:
      case kU64:
      case kS64:
        return fixed<std::uint64_t>();
      default:
        fatal("an exception table uses the unknown format 0x%x", format);
    }
  }

  std::uintptr_t pointer(std::uint8_t format) {
    const auto place = reinterpret_cast<std::uintptr_t>(at);
    std::uintptr_t value = number(format);
    if (value == 0) return 0;
    if ((format & kBase) == kRelativeToItself) {
      value += place;
    } else if (format & kBase) {
      fatal("an exception table uses the unknown format 0x%x", format);
    }
    return format & kIndirect ? *reinterpret_cast<const std::uintptr_t*>(value) : value;
  }
};

std::intptr_t fixed_size(std::uint8_t format) {
  switch (format & kRepresentation) {
    case kU16:
    case kS16:
      return 2;
    case kU32:
    case kS32:
      return 4;
    default:
      return 8;
  }
}

}  // namespace

CallSite::CallSite(_Unwind_Context* frame) {
  Reader table{static_cast<const std::uint8_t*>(_Unwind_GetLanguageSpecificData(frame))};
  if (!table.at) return;
  const std::uintptr_t function = _Unwind_GetRegionStart(frame);
  int interrupted = 0;  // by a signal; otherwise the address is that of the instruction after the call
  const std::uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
  const std::uintptr_t offset = address - (interrupted ? 0 : 1) - function;

  const auto pad_format = table.fixed<std::uint8_t>();
  const std::uintptr_t pad_base = pad_format == kOmitted ? function : table.pointer(pad_format);
  type_format_ = table.fixed<std::uint8_t>();
  if (type_format_ != kOmitted) {
    const std::uintptr_t distance = table.uleb128();
    types_end_ = table.at + distance;
  }
  const auto site_format = table.fixed<std::uint8_t>();
  const std::uintptr_t sites_size = table.uleb128();
  const std::uint8_t* actions = table.at + sites_size;

  while (table.at < actions) {
    const std::uintptr_t start = table.number(site_format);
    const std::uintptr_t length = table.number(site_format);
    const std::uintptr_t pad = table.number(site_format);
    const std::uintptr_t action = table.uleb128();
    if (offset < start || offset >= start + length) continue;
    if (pad == 0) return;
    landing_pad_ = pad_base + pad;
    only_cleans_up_ = action == 0;
    if (action != 0) action_ = actions + action - 1;
    return;
  }
}

std::optional<CallSite::Action> CallSite::next_action() {
  if (std::exchange(only_cleans_up_, false)) return Action{};
  if (!action_) return {};
  Reader record{action_};
  const std::intptr_t selector = record.sleb128();
  const std::uint8_t* link = record.at;
  const std::intptr_t distance = record.sleb128();
  action_ = distance != 0 ? link + distance : nullptr;
  // A negative selector is a C++ exception specification, which Objective-C has no way to write.
  if (selector <= 0) return Action{};
  Reader type{types_end_ - selector * fixed_size(type_format_)};
  return Action{selector, reinterpret_cast<const void*>(type.pointer(type_format_))};
}

}  // namespace impel::exceptions
