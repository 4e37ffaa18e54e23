# contrib/pg_contention/Makefile

PGFILEDESC = "pg_contention - sample waits and count lock acquisitions"

MODULE_big = pg_contention
OBJS = bench.o guards.o lwlocks.o pg_contention.o planning.o plans.o sampler.o \
	setup.o waits.o

EXTENSION = pg_contention
DATA = pg_contention--1.0.sql pg_contention--1.0--1.1.sql
DATA_built = pg_contention--1.1--1.2.sql

# The server must have pg_contention in shared_preload_libraries.
REGRESS = pg_contention
TAP_TESTS = 1

PG_CONFIG = pg_config

# Not __has_include, whose answer ccache does not take into account.
SERVER_HEADERS := $(shell $(PG_CONFIG) --includedir-server)
PG_CPPFLAGS = \
	$(if $(wildcard $(SERVER_HEADERS)/storage/lwlock_counters.h),-DHAVE_LWLOCK_COUNTERS) \
	$(if $(wildcard $(SERVER_HEADERS)/optimizer/plan_reuse_stats.h),-DHAVE_PLAN_REUSE_STATS)

PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(OBJS): $(wildcard $(srcdir)/*.h)

$(DATA_built): %: %.in advice.json
	sed -e '/^@ADVICE@$$/{r $(word 2,$^)' -e 'd;}' $< > $@
