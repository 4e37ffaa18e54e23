package Uncontended::Build::Training;

# The work that an instrumented server does to get its profile.
#
# The amounts are fixed, so a slow machine gives the same profile as a fast one.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Digest::SHA qw(sha256_hex);
use Uncontended::Server::Cluster;
use Uncontended::Server::Pgbench;
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(names_in read_file remove_dir);

our @EXPORT_OK = qw(train training_digest);

my $dir = root() . '/scripts/training';
my $clients = 4;

# A script, its transactions for each client and protocol, and the protocols.
my @loads = (
	[ '--builtin=select-only', 5000, qw(simple extended prepared) ],
	[ '--builtin=tpcb-like', 700, qw(simple extended prepared) ],
	[ "--file=$dir/shop.sql", 120, qw(simple extended prepared) ],
	[ "--file=$dir/orm.sql", 400, qw(simple extended) ]);

sub training_digest ()
{
	return sha256_hex(map { read_file($_) } __FILE__,
		map { "$dir/$_" } names_in($dir));
}

sub pgbench ($server, @options)
{
	Uncontended::Server::Pgbench->new($server->{prefix})
	  ->pgbench($server, @options);
	return;
}

sub script ($server, $name)
{
	$server->run_script(
		{ name => "scripts/training/$name", file => "$dir/$name" });
	return;
}

sub work ($server)
{
	pgbench($server, qw(--initialize --quiet --scale=3));
	script($server, 'setup.sql');
	for my $load (@loads)
	{
		my ($script, $each, @protocols) = @$load;

		pgbench($server, qw(--no-vacuum --random-seed=1),
			"--client=$clients", "--protocol=$_", $script,
			"--transactions=$each")
		  for @protocols;
	}
	pgbench($server,
		qw(--no-vacuum --connect --select-only --transactions=10));
	script($server, 'bulk.sql');
	return;
}

# Only a process that exits normally leaves its counts, in $counts.
sub train ($prefix, $scratch, $counts)
{
	my $began = time;

	print 'Training ';
	eval {
		my $server = Uncontended::Server::Cluster->new(
			name => 'training',
			prefix => $prefix,
			scratch => $scratch,
			defaults => [
				shared_buffers => '48MB',
				max_wal_size => '2GB',
				autovacuum => 'off'
			]);

		remove_dir($counts);    # initdb's
		work($server->start);
		$server->stop;

		# Replay some WAL too.
		pgbench($server->restart,
			qw(--no-vacuum --random-seed=1 --transactions=2000));
		$server->pg_ctl(qw(stop --mode=immediate));
		$server->restart->stop;
		1;
	}
	  or fail(
		"the training run failed, so nothing was installed:\n" . $@ =~
		  s/^error: |^hint: .*\n//mgr,
		'Mend what it reports and run "make" again, or configure without --with-pgo.'
	  );
	printf "ok (%d s)\n", time - $began;
	return;
}

1;
