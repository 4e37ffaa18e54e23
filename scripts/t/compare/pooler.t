# A side that is reached through PgBouncer.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(eventually refused report script their_server works);
use Test::More;
use Uncontended::Sys::Child;

my $server = their_server('pooled');
my ($scratch, $dir) = ($server->{scratch}, $server->{socket_dir});
my $target = "host=$dir port=$server->{port} dbname=postgres user=postgres";
my $bouncer = Uncontended::Sys::Child->new(
	[ 'pgbouncer', $scratch->file('pgbouncer.ini', <<"END") ],
[databases]
session = $target pool_mode=session pool_size=6
transaction = $target pool_mode=transaction pool_size=2
[pgbouncer]
unix_socket_dir = $dir
listen_port = 6432
auth_type = any
END
	as_runner => 1,
	env => { PATH => "$ENV{PATH}:/usr/sbin" });

eventually(sub () { !$bouncer->is_running || -S "$dir/.s.PGSQL.6432" });
my ($session, $transaction) =
  map { [ '--test', "host=$dir port=6432 user=postgres dbname=$_" ] }
  qw(session transaction);
my @read = (
	'-f',
	script(
		'read.sql', "SELECT 1 / (current_setting('work_mem') = '9MB')::int"));

like(
	report(
		works(
			[ @$transaction, qw(-b tpcb -c 4 --allow-writes) ],
			'transaction mode, with more clients than backends')),
	qr/test side is reached through a pooler in transaction mode/,
	'is in the report');
refused(
	[ @$transaction, '--allow-writes', @{ $_->[1] } ],
	"transaction mode, which cannot carry .*$_->[0]",
	"but not $_->[0]")
  for [ work_mem => [ @read, qw(--set work_mem=9MB) ] ],
  [ prepared => [qw(-S -M prepared)] ],
  [ beside => [ '-S', '--beside', script('idle.sql', '') ] ],
  [ 'set.sql:2' => [ '-f', script('set.sql', "SELECT 1;\nSET jit = off;") ] ],
  [ search_path =>
	  [ '-S', '--setup', script('dump.sql', "SET search_path = '';") ] ];
refused(
	[ @$transaction, @read ],
	'keeps your script from writing',
	'nor the guard against writes');

works([ @$session, @read, qw(-b select -M prepared --set work_mem=9MB) ],
	'session mode carries settings');
refused(
	[
		@$session, '-f',
		script('write.sql', "SELECT 1;\nDELETE FROM pgbench_tellers")
	],
	'write\.sql:2: .*read-only',
	'and the guard');
refused([ @$session, qw(-S -c 7) ],
	'pool_size', 'but no more clients than its pool holds');

done_testing();
