// Steps on type encodings. GCC's runtime ends the program on a malformed type, so each is one that gcc could
// have written.
#include <stdio.h>

#include "world.h"

static char text[1 << 14];

static void put(const char* more) { strncat(text, more, sizeof text - strlen(text) - 1); }

static void put_type(unsigned depth, bool has_names);

static void put_record(const char* opening, const char* closing, unsigned depth, bool has_names) {
  static const char* const tags[] = {"?=", "Tag=", "a1="};
  static const char* const bit_fields[][2] = {
      {"b0i3", "b3i5"}, {"b0I31", "b32I2"}, {"b0C1", "b1q40"}, {"b0s9", "b16s0"}};
  put(opening);
  put(ONE_OF(tags));
  const char* const* fields = *opening == _C_STRUCT_B && below(5) == 0 ? ONE_OF(bit_fields) : NULL;
  for (unsigned i = 0, members = below(5); i < members; ++i) {
    if (has_names) put("\"name\"");
    if (fields && i < 2) {
      put(fields[i]);
    } else {
      put_type(depth + 1, has_names);
    }
  }
  put(closing);
}

static void put_type(unsigned depth, bool has_names) {
  static const char* const simple[] = {
      "c",   "C",  "s",  "S",  "i",  "I",  "l",         "L",       "q",         "Q",        "f",
      "d",   "D",  "B",  "@",  "#",  ":",  "*",         "%",       "^v",        "^?",       "^{Opaque}",
      "^r*", "jf", "jd", "jD", "ji", "jc", "![16,16i]", "![8,8f]", "![32,32d]", "@\"Leaf\""};
  static const char* const arrays[] = {"[0", "[1", "[3", "[12"};
  switch (depth < 3 ? below(8) : 7) {
    case 0:
    case 1:
      return put_record("{", "}", depth, has_names);
    case 2:
      return put_record("(", ")", depth, has_names);
    case 3:
      put(ONE_OF(arrays));
      put_type(depth + 1, has_names);
      return put("]");
    case 4:
      put("^");
      return put_type(depth + 1, false);
    default:
      // In a record with names, gcc writes the class after every object, or the next name would be taken for
      // it.
      put(ONE_OF(simple));
      if (has_names && text[strlen(text) - 1] == _C_ID) put("\"Base\"");
  }
}

STEP(measure_type, 3) {
  *text = '\0';
  put_type(0, below(3) == 0);
  show_text(text);
  show_number(objc_sizeof_type(text));
  show_number(objc_alignof_type(text));
  show_number(objc_aligned_size(text));
  show_number(objc_promoted_size(text));
}

STEP(skip_type, 2) {
  static const char* const qualifiers[] = {"", "", "r", "n", "N", "o", "O", "R", "V", "|"};
  static const char* const offsets[] = {"", "0", "16", "+8", "-24"};
  *text = '\0';
  put(ONE_OF(qualifiers));
  put(ONE_OF(qualifiers));
  below(10) == 0 ? put("v") : put_type(0, below(3) == 0);
  put(ONE_OF(offsets));
  put("i4");
  show_text(text);
  show_number(objc_get_type_qualifiers(text));
  show_text(objc_skip_type_qualifiers(text));
  show_text(objc_skip_typespec(text));
  show_text(objc_skip_offset(objc_skip_typespec(text)));
  show_text(objc_skip_argspec(text));
}

STEP(lay_out_structure, 2) {
  *text = '\0';
  put_record("{", "}", 0, below(3) == 0);
  show_text(text);
  struct objc_struct_layout layout;
  unsigned offset, size, alignment;
  for (objc_layout_structure(text, &layout); objc_layout_structure_next_member(&layout);) {
    const char* type;
    objc_layout_structure_get_info(&layout, &offset, &alignment, &type);
    say(" %td:%u/%u", type - text, offset, alignment);
  }
  objc_layout_finish_structure(&layout, &size, &alignment);
  say(" %u/%u", size, alignment);
}
