# Builds this folder, wherever it is copied, against an installed nfsxdr.

CLANG ?= clang-19
CLANGXX ?= clang++-19

all: fuzzer benchmark

# The fuzzer steers by the coverage of the files that have fuzzer-no-link or fuzzer.
my_codec.o: my_codec.c my_codec.h
	$(CLANG) -g -O1 -fsanitize=address,fuzzer-no-link -c $< $$(pkg-config --cflags libtirpc)

fuzzer: example_fuzzer.cc my_codec.o harness.h
	$(CLANGXX) -std=c++20 -g -fsanitize=address,fuzzer -o $@ $< my_codec.o \
	  $$(pkg-config --cflags --libs nfsxdr-testing libtirpc)

benchmark: example_benchmark.cc
	$(CXX) -std=c++20 -O2 -DNDEBUG -o $@ $< $$(pkg-config --cflags --libs nfsxdr-benchmark libtirpc)

clean:
	rm -f fuzzer benchmark my_codec.o

.PHONY: all clean
