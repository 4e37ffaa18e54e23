# contrib/pg_contention/Makefile

PGFILEDESC = "pg_contention - sample waits and count lock acquisitions"

MODULE_big = pg_contention
OBJS = bench.o lwlocks.o pg_contention.o sampler.o waits.o

EXTENSION = pg_contention
DATA = pg_contention--1.0.sql pg_contention--1.0--1.1.sql

# The server must have pg_contention in shared_preload_libraries.
REGRESS = pg_contention
TAP_TESTS = 1

PG_CONFIG = pg_config

# Not __has_include, whose answer ccache does not take into account.
COUNTERS_H := $(shell $(PG_CONFIG) --includedir-server)/storage/lwlock_counters.h
PG_CPPFLAGS = $(if $(wildcard $(COUNTERS_H)),-DHAVE_LWLOCK_COUNTERS)

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): pg_contention.h
