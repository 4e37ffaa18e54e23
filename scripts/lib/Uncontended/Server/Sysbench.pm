package Uncontended::Server::Sysbench;

# Driving a server with sysbench's oltp_point_select, which does the work of
# pgbench's select-only: one row by primary key.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use parent 'Uncontended::Server::Pgbench';

use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Run     qw(find_program);

sub new ($class, @args)
{
	find_program('sysbench')
	  or fail('sysbench is not installed', 'Install the package "sysbench".');
	return bless { %{ $class->SUPER::new(@args) }, keeps_no_log => 1 },
	  $class;
}

sub sysbench ($self, $server, @args)
{
	my %to;

	@to{qw(host port user db)} = split /\n/,
	  $server->sql(join '', map { "\\echo :$_\n" } qw(HOST PORT USER DBNAME));

	return $self->run_client(
		$server,
		[
			qw(sysbench oltp_point_select --db-driver=pgsql --rand-type=uniform),
			(map { "--pgsql-$_=$to{$_}" } sort keys %to),
			'--table-size=' . 100_000 * $self->{scale},
			@args
		]);
}

sub create_tables ($self, $server)
{
	return if $server->{has_sysbench_tables}++;
	$self->sysbench($server, $_) for qw(cleanup prepare);
	$server->sql('VACUUM ANALYZE sbtest1');
	return;
}

sub drive ($self, $server, $workload, $clients, $seconds)
{
	my ($output, $cpu) = $self->sysbench(
		$server,
		"--threads=$clients",
		'--percentile=99',
		'--db-ps-mode='
		  . ($workload->{protocol} eq 'prepared' ? 'auto' : 'disable'),
		"--time=$seconds",
		'run');
	my ($done, $tps) =
	  $output =~ /^\s*transactions:\s+(\d+)\s+\((\d+\.\d+) per/m;
	my ($p99) = $output =~ /^\s*99th percentile:\s+(\d+\.\d+)$/m;

	$server->failed('not every transaction succeeded', $output)
	  if !$done || $output =~ /^\s*ignored errors:\s+[1-9]/m;
	return {
		transactions => 0 + $done,
		tps => 0 + $tps,
		p99_ms => 0 + $p99,
		driver_cpu_s => $cpu,
		output => $output,
	};
}

1;
