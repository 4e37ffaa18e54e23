#!/usr/bin/env perl
# The patched pgbench makes no read that finds nothing, where stock makes one
# after each send.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use IPC::Run;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $stock = $ENV{STOCK_PREFIX} // BAIL_OUT('STOCK_PREFIX is not set');

my $node = PostgreSQL::Test::Cluster->new('main');
$node->init;
$node->start;
$node->safe_psql(
	'postgres', q{
	CREATE FUNCTION fail() RETURNS void LANGUAGE plpgsql
	AS 'BEGIN RAISE serialization_failure; END'});

my $script = $node->basedir . '/script';
my $trace = $node->basedir . '/trace';

# Run the script under strace, and count the reads that returned EAGAIN.
sub empty_reads ($program)
{
	my $output;

	# LeakSanitizer cannot work in a process that is being traced.
	local $ENV{LSAN_OPTIONS} = 'detect_leaks=0';

	IPC::Run::run(
		[
			'strace', '--trace=recvfrom', "--output=$trace",
			$program, '--no-vacuum', '--protocol=prepared',
			'--dbname' => $node->connstr('postgres'),
			'--transactions' => 20,
			'--file' => $script
		],
		'>&' => \$output,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default)
	) or die "$program failed: $output";

	return scalar(() = slurp_file($trace) =~ /= -1 EAGAIN/g);
}

# The server takes a while over each, so that a read made at once is too early.
# Rolling back takes a while when there are tables to drop.
my $slow = "SELECT pg_sleep(0.005);\n";
my $tables = join q{}, map { "CREATE TABLE t$_ (a text UNIQUE);" } 1 .. 5;
my %scripts = (
	'a statement' => $slow,
	'a pipeline' => "\\startpipeline\n$slow$slow\\endpipeline\n",
	'a rollback' =>
	  "BEGIN;\nDO 'BEGIN $tables END';\nSAVEPOINT s;\nSELECT fail();\nEND;\n"
);

for my $name (sort keys %scripts)
{
	unlink $script;
	append_to_file($script, $scripts{$name});

	cmp_ok(empty_reads("$stock/bin/pgbench"),
		'>', 0, "$name: stock reads too early");
	for my $loop (qw(epoll portable))
	{
		local $ENV{PGBENCH_EVENT_LOOP} = $loop;
		is(empty_reads('pgbench'), 0, "$name: no empty read, $loop loop");
	}
}

done_testing();
