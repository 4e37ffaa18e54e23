package Uncontended::Build::Guided;

# A build whose server is optimised with a profile, and at link time.
#
# The tree is configured as any other, so no flag of ours can reach pg_config or
# PGXS.  The flags are in a makefile of their own, which is not installed.
# Whenever anything has changed, the profile is taken again from nothing.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Cwd                           qw(realpath);
use File::Find                    qw(find);
use Uncontended::Build::Toolchain qw(toolchain);
use Uncontended::Build::Training  qw(train);
use Uncontended::Sys::Command     qw(fail);
use Uncontended::Sys::Files       qw(names_in read_if_there write_file);
use Uncontended::Sys::Run         qw(run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(compile_guided);

my @folders = qw(src/backend src/pl/plpgsql/src);
my @modules = map { "src/backend/$_" }
  qw(jit/llvm replication/libpqwalreceiver replication/pgoutput snowball
  utils/mb/conversion_procs);

# Remove the server's objects, the counts beside them, and all that is made from
# them: PostgreSQL's makefiles do not miss an object while that is there.
sub clear_server ($tree)
{
	my $obj = $tree->obj;
	my $clear = sub () {
		my $path = $_;
		my $within = sub (@dirs) {
			grep { index($path, "$obj/$_/") == 0 } @dirs;
		};

		unlink
		  if /(?:\.gcda|_srv\.[oa])\z/
		  || m{(?:\.s?o|/objfiles\.txt|/postgres)\z}
		  && $within->(@folders)
		  && !$within->(@modules);
	};

	find({ no_chdir => 1, wanted => $clear }, "$obj/src");
	return;
}

# The server's copies of src/port and src/common are in archives, and stay out
# of the link-time step.  config_info.c records the flags that it is given.
sub compile_server ($tree, $verb, $flags, $link_time = '')
{
	write_file($tree->obj . '/guided.mk', <<"END");
ifneq (,\$(filter-out \$(addsuffix %,@modules),\$(filter \$(addsuffix %,@folders),\$(subdir))))
CFLAGS += $flags $link_time
export CCACHE_DISABLE = 1
endif
%_srv.o: CFLAGS += \$(if \$(filter config_info%,\$@),,$flags)
%_srv.o: export CCACHE_DISABLE = 1
END

	# A parallel make of "all" alone can miss the archives.
	$tree->make($verb, qw(-C src/backend), $_) for qw(submake-libpgport all);
	$tree->make('compiling', 'world-bin');
	return;
}

# Returns the flags that use it.
sub keep_profile ($tree, $tools, $counts)
{
	my $obj = realpath($tree->obj);
	my @raw = map { "$counts/$_" } grep { /\.profraw\z/ } names_in($counts);

	fail(
		'the training run left no profile',
		'Check the free space in TMPDIR, and that CFLAGS does not turn profiling off.'
	) unless @raw || -s "$counts$obj/src/backend/tcop/postgres.gcda";
	run($tools->{merge}
		? [ $tools->{merge}, 'merge', "--output=$obj/server.profdata", @raw ]
		: [ qw(cp -R), "$counts$obj/.", $obj ]);
	return $tools->{use} . ($tools->{merge} ? "=$obj/server.profdata" : '');
}

sub compile_guided ($tree)
{
	my $tools = toolchain($tree->compiler);
	my $scratch = Uncontended::Sys::Scratch->new;
	my $counts = $scratch->dir . '/counts';

	clear_server($tree);
	compile_server($tree, 'instrumenting', $tools->{generate});
	{
		local @ENV{qw(GCOV_PREFIX GCOV_PREFIX_STRIP LLVM_PROFILE_FILE)} =
		  ($counts, 0, "$counts/%m.profraw");
		train($tree->staged, $scratch, $counts);
	}
	clear_server($tree);
	compile_server($tree, 'optimising', keep_profile($tree, $tools, $counts),
		$tools->{link_time});
	fail('the server is still instrumented after its second build',
		'Run "make clean" and try again.')
	  if (read_if_there($tree->obj . '/src/backend/postgres') // '') =~
	  /GCOV_PREFIX|LLVM_PROFILE_FILE/;
	return;
}

1;
