# --from and --config: the originals are only read, and a copy keeps to itself.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(refused report results script tmp works);
use Test::More;
use Uncontended::Server::Cluster;
use Uncontended::Sys::Account qw(give_to_runner);
use Uncontended::Sys::Files   qw(make_dir read_file);
use Uncontended::Sys::Run     qw(run);
use Uncontended::Sys::Scratch;

my $scratch = Uncontended::Sys::Scratch->new;
my $home = $scratch->dir;
my $origin = Uncontended::Server::Cluster->new(
	name => 'origin',
	prefix => $ENV{STOCK_PREFIX},
	scratch => $scratch,
	wal => $scratch,
	superuser => 'the boss')->start(temp_buffers => '9MB');

give_to_runner(map { make_dir("$home/$_") } qw(space archive));
$origin->sql(
	<<'END', space => "$home/space", nowhere => "host=$home port=1", home => $home);
CREATE TABLESPACE far LOCATION :'space';
CREATE DATABASE shop;
\connect shop
CREATE TABLE till TABLESPACE far AS SELECT 0 AS sum;
CREATE SUBSCRIPTION news CONNECTION :'nowhere' PUBLICATION p WITH (connect = false);
SELECT pg_create_physical_replication_slot('standby', true);
ALTER SYSTEM SET archive_mode = on;
SELECT format('ALTER SYSTEM SET archive_command = %L', 'cp %p ' || :'home' || '/archive') \gexec
ALTER SYSTEM SET synchronous_standby_names = 'absent';
ALTER SYSTEM SET work_mem = '5MB';
UPDATE pg_database SET datlocprovider = 'b', datlocale = 'C', datcollversion = '0.1' WHERE datname = 'shop';
END

my @sell = ('-f', script('sell.sql', <<'END'));
UPDATE till SET sum = sum + 1;
SELECT 1 / (current_setting('work_mem') = '5MB' AND NOT pg_is_in_recovery()
  AND current_setting('listen_addresses') = '' AND current_setting('archive_mode') = 'off'
  AND NOT EXISTS (TABLE pg_subscription) AND NOT EXISTS (TABLE pg_replication_slots))::int;
END

sub fingerprint (@dirs)
{
	return run([ 'find', @dirs, '-printf', '%p %s %T@ %m\n' ]);
}

refused([ @sell, '--from', $origin->{data} ],
	'is running', 'a cluster that is running');
run([
		"$ENV{STOCK_PREFIX}/bin/pg_basebackup",
		qw(--checkpoint=fast --no-sync --write-recovery-conf),
		'--pgdata',
		tmp() . '/back up',
		'-T',
		"$home/space=" . tmp() . '/space',
		'-d',
		$origin->conninfo
	],
	$origin->client_env);
$origin->stop;

my @originals = ($home, tmp() . '/back up', tmp() . '/space');
my $before = fingerprint(@originals);
my $run = works([ @sell, '--from', $origin->{data} ], 'a stopped cluster');

like(
	report($run),
	qr/overridden.*archive_command=\*\*\*, archive_mode=on, .*synchronous_standby_names=absent/,
	'the report lists what was overridden');
like(
	report($run),
	qr/another version of the collation library.*: shop/,
	'and a collation that has changed');
like(
	report($run),
	qr/set at its last start.*temp_buffers=9MB/,
	'the options of its last start are in force');
works([ @sell, '--from', tmp() . '/back up' ], "a standby's base backup");
is(fingerprint(@originals), $before,
	'neither is written to, nor their tablespaces, WAL or archive');

# As Debian lays a cluster out, and then as its base backup is.
my $debian = tmp() . '/debian';
my @debian = (
	'--from', $debian, '-f',
	script(
		'debian.sql',
		"SELECT 1 / (current_setting('cursor_tuple_fraction') = '0.25')::int")
);
run([ qw(cp -RL), $origin->{data}, $debian ]);
unlink "$debian/postgresql.conf";
script('debian/postmaster.opts',
		qq{/bin/postgres "-D" "$debian" "-c" "config_file=}
	  . script('etc/main.conf', "cursor_tuple_fraction = 0.25\n")
	  . qq{"\n});
works(\@debian, 'a cluster gets its settings from another folder');
unlink "$debian/postmaster.opts";
refused(\@debian, '--config',
	'and is refused if nothing says where they are');

unlink glob "'" . tmp() . "/back up/pg_wal/0*'";
refused(
	[ @sell, '--from', tmp() . '/back up' ],
	'backup .* has no WAL',
	'a base backup without its WAL');

$origin->start(archive_mode => 'off', synchronous_standby_names => '');
give_to_runner(make_dir("$home/late"));
$origin->sql("CREATE TABLESPACE late LOCATION :'dir'", dir => "$home/late");
$origin->pg_ctl(qw(stop --mode=immediate));
refused(
	[ @sell, '--from', $origin->{data} ],
	'would write to the tablespace',
	'WAL that leads outside the copy');
refused([ @sell, '--from', tmp() ], 'not a data directory', 'another folder');

script('etc/conf.d/10.conf', "work_mem 6MB\nlc_time = 'xx_NOWHERE'\n");
script('etc/conf.d/20.conf', "work_mem = '7MB' # the last wins\n");
script('etc/more.conf',
	"my.secret_key = 'hunter2'\nstatement_timeout = 1h\n");
my $config =
  script('etc/postgresql.conf', "\xEF\xBB\xBF" . <<"END" =~ s/\n/\r\n/gr);
data_directory = '$origin->{data}'
external_pid_file = '$home/archive/pid'
logging_collector = on
log_directory = '$home/archive'
listen_addresses = 'localhost'
ssl = on
max_connections = 5
include 'more.conf'
include_if_exists 'none.conf'
include_dir 'conf.d'
END
my @check = (
	'-f',
	script(
		'check.sql', "SELECT 1 / (current_setting('work_mem') = '7MB')::int")
);

$before = fingerprint($home);
$run = works([ @check, '--config', $config, qw(--time 0.3) ],
	'a postgresql.conf with includes');
like(
	report($run),
	qr/lc_time=xx_NOWHERE, listen_addresses=localhost, logging_collector=on, max_connections=5, ssl=on/,
	'loses only what it must');
is(fingerprint($home), $before, 'and leads to no other folder');
is(results($run->{dir})->{cells}[0]{size}{turns},
	1, 'with a timeout, no driver is stopped');
unlike(read_file("$run->{dir}/results.json"),
	qr/hunter2/, 'its secrets are not saved');

for my $line (
	'no_such_setting = 1',
	'maintenance_work_mem = lots',
	'max_wal_senders = -5',
	"shared_preload_libraries = 'absent'",
	"session_preload_libraries = 'absent'",
	"include 'absent.conf'")
{
	script('etc/more.conf', "\n$line\n");
	unlike(
		refused(
			[ @check, '--config', $config ],
			'more\.conf:2',
			"$line is named by the user's file and line")->{text},
		qr{clusters/.*\.conf},
		'and not by our copy');
}

done_testing();
