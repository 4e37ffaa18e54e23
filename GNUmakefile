# Names the targets; scripts/ does the work.  "make help" lists them.

# Targets run in the order given, and each runs its own parallel jobs.
.NOTPARALLEL:

# Paths reach the scripts through the environment, never through a shell.
override PGSRC := $(value PGSRC)
override DESTDIR := $(value DESTDIR)
override TARBALL := $(value TARBALL)
export PGSRC DESTDIR TARBALL

.PHONY: all stock stock-plain deps compare check check-world check-compat check-clients \
	check-aarch64 check-pgo check-patroni check-sqlsmith check-differential \
	torture stress mutants ablate sweep counts docs figures lint install apply unapply edit \
	check-series check-subjects check-builds repin dist deb check-deb check-extensions \
	export clean help

# Measurements build only the sides that STOCK= and PATCHED= do not name.
sides := $(if $(STOCK),,stock) $(if $(PATCHED),,all)

all: ## build the patched server in build/patched
	@perl scripts/stack build patched

stock: ## build stock PostgreSQL, with the same options, in build/stock
	@perl scripts/stack build stock

stock-plain: ## the same without --with-pgo, in build/stock-plain
	@perl scripts/stack build stock-plain

deps: ## install missing system packages; EXTRA=lint adds the linters
	@sh scripts/deps --install build $(EXTRA)
	@sh scripts/deps --install optional check || \
		echo "Going on without them: building and comparing do not need them."

compare: stock all ## measure patched against stock; ARGS go to scripts/compare
	@perl scripts/compare --base build/stock --test build/patched $(ARGS)

check: ## run our tests and PostgreSQL's main suites; ONLY=name picks suites
	@perl scripts/check $(ONLY)

check-world: ## run every test that PostgreSQL has
	@perl scripts/check world

check-compat: ## open stock's clusters, WAL and modules with ours, and the reverse
	@perl scripts/check compat types

check-differential: ## compare ours with stock on random schedules; SEED=n repeats a run, SCHEDULE=file a failure
	@if test -n "$$SCHEDULE"; then \
		steps=$$(cat -- "$$SCHEDULE") && STEPS=$$steps perl scripts/check differential; \
	else \
		seed=$${SEED:-$$$$}; echo "SEED=$$seed"; \
		ROUNDS=$${ROUNDS:-600} SEED=$$seed perl scripts/check differential; \
	fi

check-clients: $(sides) ## run Wagtail and job queues on both builds; needs make deps EXTRA=clients
	@perl scripts/real-clients $(ARGS)

check-pgo: ## run the regression, isolation, recovery and crash tests on a profile-guided build
	@perl scripts/check pgo

check-patroni: ## switch a Patroni cluster to ours and back; needs make deps EXTRA=patroni
	@perl scripts/check patroni

check-sqlsmith: ## check reused plans on random statements for DURATION=3600 seconds; SEED=n repeats a run
	@seed=$${SEED:-$$$$}; echo "SEED=$$seed"; \
		DURATION=$${DURATION:-3600} SEED=$$seed perl scripts/check plan_reuse_fuzz

check-aarch64: ## cross-compile and run the WAL tests; needs make deps EXTRA=aarch64
	@perl scripts/check aarch64

torture: ## kill a busy server and cut its power, KILLS=200 times each; SEED=n repeats a run
	@seed=$${SEED:-$$$$}; echo "SEED=$$seed"; \
		KILLS=$${KILLS:-200} SEED=$$seed perl scripts/check torture power

stress: ## 500 concurrent index builds, then a minute each of six random loads
	@ROUNDS=500 DURATION=60 perl scripts/check concurrent_index bank \
		counters job_queue notify row_locks small_pool

mutants: ## put known faults into the C and show the test that catches each
	@perl scripts/mutants $(ONLY)

ablate: ## measure each patch's own effect; ONLY=wal/ picks patches
	@perl scripts/ablate $(ONLY) -- $(ARGS)

sweep: $(sides) ## look for settings that make us slower than stock; ONLY=commit_delay picks cells
	@perl scripts/sweep $(ONLY)

counts: ## count a query's locks, system calls and instructions; needs EXTRA=measure
	@perl scripts/counts

docs: ## write the generated pages again, from figures/ and patches/
	@perl scripts/figures --docs

figures: $(sides) ## measure every figure once more; ONLY=matrix picks sections
	@perl scripts/figures $(ONLY)

lint: ## run the linters and the compilers' warnings
	@perl scripts/lint

install: ## copy the patched server to the prefix; honours DESTDIR
	@perl scripts/stack install

apply: ## patch your own tree: make apply PGSRC=dir; MERGE=1 for another 18.x
	@perl scripts/stack apply

unapply: ## take the patches off again: make unapply PGSRC=dir
	@perl scripts/stack unapply

edit: ## turn the patches into git commits in edit/
	@perl scripts/stack edit

export: ## write the commits in edit/ back to patches/
	@perl scripts/stack export

repin: ## move the stack to another release: make repin TARBALL=file
	@perl scripts/stack repin

check-series: ## build the stack patch by patch, and fail on a warning
	@perl scripts/stack check-series

check-subjects: ## build and test each subject alone; ONLY=wal picks one
	@perl scripts/check $(or $(ONLY),subjects)

check-builds: ## test with clang, Meson and sanitizers; needs make deps EXTRA=builds
	@perl scripts/check $(or $(ONLY),clang meson sanitizers)

dist: ## make a reproducible tarball of this project in build/
	@sh scripts/package dist

deb: ## rebuild the distribution's postgresql-18 with the patches, in build/deb
	@sh scripts/package deb

check-deb: ## move a Debian cluster to those packages and back; needs make deps EXTRA=deb
	@sh scripts/package check-deb

check-extensions: ## run the tests of pgvector, pg_cron and pg_hint_plan on stock and on those packages
	@sh scripts/package check-extensions

clean: ## remove build/; edit/ and your configure choices stay
	@perl scripts/stack clean

help: ## show this list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' GNUmakefile
