package Uncontended::Server::FlushDelay;

# Slow WAL flushes for a cluster of ours, and the time that a flush takes.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename qw(dirname);
use File::Spec;
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(run);

our @EXPORT_OK = qw(build_library delay_flushes flush_ms);

my $stem = File::Spec->rel2abs(dirname(__FILE__)) . '/../../../c/flush-delay';

sub build_library ($path)
{
	run([ qw(cc -O2 -shared -fPIC -D_GNU_SOURCE -o), $path, "$stem.c" ],
		cure =>
		  'A flush delay needs a C compiler; install gcc, or give --flush-delay 0.'
	);
	return;
}

# Takes effect at the cluster's next start.  An installation has the library
# ready, and a checkout has its source.
sub delay_flushes ($cluster, $ms, $scratch)
{
	my $library = $scratch->dir . '/flush-delay.so';

	if (!-e $library)
	{
		build_library($library) unless -e "$stem.so";
		$scratch->file('flush-delay.so',
			read_file(-e $library ? $library : "$stem.so"));
	}
	$cluster->{server_env}{LD_PRELOAD} = join ':', $library,
	  $ENV{LD_PRELOAD} || ();
	$cluster->{server_env}{FLUSH_DELAY_US} = int 1000 * $ms;
	return;
}

# The median time of a commit that does nothing but flush.
sub flush_ms ($cluster)
{
	return 0 + $cluster->admin->sql(<<'END');
SET synchronous_commit = local;
DO $$
DECLARE
	began timestamptz;
	times float8[];
BEGIN
	FOR i IN 1 .. 15 LOOP
		PERFORM pg_logical_emit_message(true, '', '');
		began := clock_timestamp();
		COMMIT;
		times := times || date_part('epoch', clock_timestamp() - began);
	END LOOP;
	PERFORM set_config('pgbench_compare.flush', (1000 * t)::text, false)
	FROM (SELECT unnest(times) ORDER BY 1 OFFSET 7 LIMIT 1) AS median (t);
END $$;
SHOW pgbench_compare.flush;
END
}

1;
