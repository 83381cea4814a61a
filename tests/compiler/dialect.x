/* Everything that the compiler accepts, for tests that run the generated code. */

%#include <rpc/xdr.h>
%#define HEADER_BOUND (2 * 2 - 1)
#define PAIR 2

const GREETING = "tab\t, quote \" and ??/";
const BIGGEST = 0xffffffffffffffff;
const LOWEST = -9223372036854775808;
const OCTAL = 010;

struct scalars {
  char c;
  unsigned short us;
  long l;
  unsigned u;
  u_long ul;
  hyper h;
  unsigned hyper uh;
  float f;
  double d;
  quadruple q;
  bool b;
};

struct containers {
  opaque odd[HEADER_BOUND];
  string text<PAIR>;
  later fixed[PAIR];
  int bounded<PAIR>;
  struct later *pointer;
  later one<1>;
  netobj object;
  opaque nothing[0];
};

struct later {
  int value;
};
typedef struct later later;

enum counted { ZERO, ONE, TEN = 10, ELEVEN, ALSO_TEN = TEN, TOP = 0x80000000, };

/* Names that C++ would not take as they are. */
struct class {
  int new;
  int errno;
  int fooBar;
  int foo_bar;
};
typedef int name;
union shadow switch (counted switch_on) {
  case ONE:
    one value;
};
typedef int one;

struct outer {
  union switch (int delete) {
    case -1:
    case 1:
      struct {
        enum { LEFT = 1, RIGHT = 2 } side;
      } inner;
    case 2:
      void;
  } choice;
};

union fallback switch (unsigned int which) {
  case 0:
    void;
  default:
    hyper rest;
};

typedef union switch (bool present) {
  case TRUE:
    string text<>;
  case FALSE:
    void;
} maybe_text;

typedef struct node *node_list;
struct node {
  int value;
  node_list next;
};
struct lists {
  node_list possibly_empty;
  node never_empty;
};

struct backward_node {
  backward_node *next;
  string text<>;
};
struct backward_lists {
  backward_node *possibly_empty;
  backward_node never_empty;
};

struct split_node {
  int key;
  split_node *next;
  opaque data<>;
};
struct split_lists {
  split_node *possibly_empty;
  split_node never_empty;
};

enum extensible { KNOWN = 1 };
struct annotated {
  extensible kind;
  opaque data<>;
  opaque handle<8>;
  unsigned bits<>;
  int old_name;
};

program DEMO {
  version DEMO_V1 {
    void DEMO_NULL(void) = 0;
    struct later DEMO_GET(string, unsigned) = 1;
  } = 1;
  version DEMO_V2 {
    void DEMO_NULL(void) = 0;
    later DEMO_GET(void) = 2;
  } = 2;
} = 0x20000001;
