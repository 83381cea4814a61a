// make_shapes DIRECTORY BYTES [SHAPE...]: makes a file named after each shape, or each of kShapes.

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "tests/support/shapes.h"

int main(int argc, char** argv) {
  namespace testing = nfsxdr::testing;
  uint64_t size = 0;
  if (argc < 3 || !absl::SimpleAtoi(argv[2], &size)) {
    std::fputs("usage: make_shapes DIRECTORY BYTES [SHAPE...]\n", stderr);
    return 2;
  }
  std::vector<testing::Shape> shapes;
  for (const char* name : std::span(argv + 3, argv + argc)) {
    const auto shape = testing::FindShape(name);
    if (!shape) {
      std::fprintf(stderr, "make_shapes: no shape is called %s\n", name);
      return 2;
    }
    shapes.push_back(*shape);
  }
  if (shapes.empty()) shapes.assign(std::begin(testing::kShapes), std::end(testing::kShapes));
  for (const testing::Shape& shape : shapes) {
    const std::string path = std::string(argv[1]) + "/" + shape.name;
    if (!testing::MakeShape(path, shape, size)) {
      std::perror(path.c_str());
      return 1;
    }
  }
}
