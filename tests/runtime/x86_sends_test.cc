// The three x86-64 sends, whether or not start-up was allowed to rewrite them.
#include <objc/message.h>
#include <sys/mman.h>
#include <sys/rseq.h>

#include <fstream>
#include <string_view>

#include "tests/runtime/support.h"

namespace impel::test {
namespace {

struct Large {
  std::array<uintptr_t, 4> words;
};

bool code_may_be_written() {
  void* page = mmap(nullptr, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const bool allowed = mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
  munmap(page, 1);
  return allowed;
}

// A hit must leave this thread pointing at a sequence that ends with the entry point's own cache line.
template <typename Result>
void expect_a_hit_to_arm(auto entry) {
  Class cls = new_class();
  add(cls, numbered(0), as_imp([](id, SEL) { return Result{}; }));
  OnStack object{cls};
  SEL selector = numbered(0);
  const auto call = reinterpret_cast<Result (*)(void*, SEL)>(entry);
  call(&object, selector);

  auto* area =
      reinterpret_cast<volatile rseq*>(static_cast<char*>(__builtin_thread_pointer()) + __rseq_offset);
  const auto line = reinterpret_cast<uintptr_t>(entry);
  uintptr_t end = 0;
  // Again if the kernel interrupted, since it then clears the pointer or aborts into another sequence.
  for (int attempt = 0; attempt < 100 && end != line + 64; ++attempt) {
    area->rseq_cs = 0;
    call(&object, selector);
    if (const auto* armed = reinterpret_cast<const rseq_cs*>(area->rseq_cs))
      end = armed->start_ip + armed->post_commit_offset;
  }
  EXPECT_EQ(end, line + 64);
}

TEST(X86Sends, EachArmsItsOwnSequence) {
  if (!under_rseq()) GTEST_SKIP() << "epochs arm nothing";
  expect_a_hit_to_arm<long>(objc_msgSend);
  expect_a_hit_to_arm<long double>(objc_msgSend_fpret);
  expect_a_hit_to_arm<Large>(objc_msgSend_stret);
}

TEST(X86Sends, EachFindsTheClassOfEveryTag) {
  Class cls = new_class();
  add(cls, numbered(0), as_imp([](uintptr_t self, SEL) { return self; }));
  add(cls, numbered(1), as_imp([](uintptr_t self, SEL) -> long double { return self; }));
  add(cls, numbered(2), as_imp([](uintptr_t self, SEL) { return Large{{self}}; }));
  const auto call = []<typename Result>(Result, auto entry, uintptr_t receiver, size_t selector) {
    return reinterpret_cast<Result (*)(uintptr_t, SEL)>(entry)(receiver, numbered(selector));
  };
  for (uintptr_t tag = 1; tag <= OBJC_SMALL_OBJECT_MASK; ++tag) {
    ASSERT_TRUE(objc_registerSmallObjectClass_np(cls, tag));
    const uintptr_t receiver = 42 << OBJC_SMALL_OBJECT_SHIFT | tag;
    EXPECT_EQ(call(uintptr_t{}, objc_msgSend, receiver, 0), receiver);
    EXPECT_EQ(call(0.0L, objc_msgSend_fpret, receiver, 1), receiver);
    EXPECT_EQ(call(Large{}, objc_msgSend_stret, receiver, 2).words[0], receiver);
  }
}

TEST(X86Sends, HoldTheOffsetOnlyUnderRseqAndWhereCodeMayBeWritten) {
  const auto offset = static_cast<int32_t>(__rseq_offset + offsetof(rseq, rseq_cs));
  // mov %r11, %fs:offset
  const std::string store = "\x64\x4c\x89\x1c\x25" + std::string(reinterpret_cast<const char*>(&offset), 4);
  for (const char* entry :
       {reinterpret_cast<const char*>(objc_msgSend), reinterpret_cast<const char*>(objc_msgSend_fpret),
        reinterpret_cast<const char*>(objc_msgSend_stret)}) {
    EXPECT_EQ(std::string_view(entry, 64).find(store) != std::string_view::npos,
              under_rseq() && code_may_be_written());
  }
}

TEST(X86Sends, AreNotLeftWritable) {
  std::ifstream maps{"/proc/self/maps"};
  int code_mappings = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find("libimpel") == std::string::npos) continue;
    EXPECT_EQ(line.find(" rwx"), std::string::npos) << line;
    code_mappings += line.find(" r-x") != std::string::npos;
  }
  EXPECT_GT(code_mappings, 0);
}

}  // namespace
}  // namespace impel::test
