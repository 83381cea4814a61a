#!/usr/bin/env bash
# Runs a benchmark program for one round: it fails if its contenders do not do the same work.
NFSXDR_BENCH_ROUNDS=1 exec "$1"
