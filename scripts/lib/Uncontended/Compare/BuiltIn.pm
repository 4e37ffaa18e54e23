package Uncontended::Compare::BuiltIn;

# The built-in workloads.  Uncontended::Compare::Workload gives the fields, and
# scripts/workloads holds the SQL.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
our @EXPORT_OK = qw(built_in built_in_names default_workloads);

my %select_only = (builtin => 'select-only', tables => 1, clients => 8);
my %reads = (protocol => 'prepared', clients => 8);
my %writes = (protocol => 'prepared', writes => 1);
my %bulk = (%writes, clients => 1);
my %built_in = (
	(map { ("wal-$_" => { %writes, clients => 4 }) } qw(1k 8k 64k 1m)),
	'select-only' => {%select_only},
	'select-only-extended' => { %select_only, protocol => 'extended' },
	'select-only-prepared' => { %select_only, protocol => 'prepared' },
	'many-clients' =>
	  { %select_only, protocol => 'prepared', clients => 1000 },
	'pipeline' => {
		script => "\\startpipeline\n"
		  . "SELECT 1;\n" x 100
		  . "\\endpipeline\n",
		protocol => 'prepared',
		clients => 1,
	},
	'tpcb-like' => {
		builtin => 'tpcb-like',
		tables => 1,
		writes => 1,
		clients => 8,
		reset => 'TRUNCATE pgbench_history;
			VACUUM pgbench_accounts, pgbench_branches, pgbench_tellers',
	},
	'wide-insert' => { %bulk, reset => 'TRUNCATE compare_wide' },
	'copy' => { %bulk, reset => 'TRUNCATE compare_copy' },
	'create-index' => {%bulk},
	'notify' => {
		%writes,
		clients => 32,
		flush_delay => 1,
		reset => 'TRUNCATE compare_jobs'
	},
	'listeners' => {
		%writes,
		clients => 2,
		beside => [
			{
				name => 'listeners',
				sessions => 200,
				script => 'LISTEN other_:client_id'
			}
		],
	},
	'insert' => {
		%writes,
		clients => 256,
		flush_delay => 1,
		reset => 'TRUNCATE compare_events'
	},
	'hot-row' => {
		%writes,
		clients => 128,
		wal_on_disk => 1,
		reset => 'VACUUM compare_counter'
	},
	'index-join' => {%reads},
	'partitions' => {%reads},
	(   map { $_ => {%reads} }
		  qw(partition-join window recursive text-search numeric nearest)),
	'many-partitions' =>
	  { %reads, settings => { max_locks_per_transaction => 512 } },
	'subtransactions' => {
		%writes,
		clients => 2,
		beside => [
			{
				name => '70 savepoints',
				sessions => 1,
				script => "BEGIN;\n"
				  . "SAVEPOINT s;\nINSERT INTO compare_held DEFAULT VALUES;\n"
				  x 70
			}
		],
	},
	'drop-table' => {
		%writes,
		protocol => 'simple',
		clients => 1,
		settings => { shared_buffers => '8GB' },
		reset => 'VACUUM',
	});

sub built_in ($name)
{
	return $built_in{$name};
}

sub built_in_names ()
{
	my @names = sort keys %built_in;
	return @names;
}

sub default_workloads ()
{
	return qw(notify listeners hot-row insert wal-1m select-only tpcb-like);
}

1;
