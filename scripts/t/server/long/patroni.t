# Under load, Patroni switches over from stock to ours and back, and no
# acknowledged commit is lost.  All listens on loopback only.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../../lib", "$RealBin/../../lib";

use DBI;
use JSON::PP;
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Pause;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);
use Uncontended::Sys::Child;
use Uncontended::Sys::Run qw(run try_run);
use Uncontended::Sys::Scratch;
use Workers qw(finish_workers start_worker);

my $scratch = Uncontended::Sys::Scratch->new;
my $dir = $scratch->dir;
my %prefix = (stock => $ENV{STOCK_PREFIX}, patched => $ENV{PATCHED_PREFIX});
my %port = map { $_ => PostgreSQL::Test::Cluster::get_free_port() }
  qw(etcd peers stock patched stock-api patched-api);
my %how = (
	dir => $dir,
	env => {
		HOME => $dir,
		LD_LIBRARY_PATH => undef,
		map { $_ => undef } grep { /\APG|_proxy\z/i } keys %ENV
	});
my $password = join '', map { ('a' .. 'z')[ rand 26 ] } 1 .. 20;

sub eventually ($what, $test)
{
	return PostgreSQL::Test::Pause::poll($what,
		sub () { sleep 0.2; $test->() });
}

# JSON is YAML.
sub start_member ($name)
{
	my %login = (password => $password);
	my $file = $scratch->file(
		"$name.yml",
		encode_json(
			{
				scope => 'move',
				name => $name,
				restapi => {
					map { $_ => "127.0.0.1:$port{\"$name-api\"}" }
					  qw(listen connect_address)
				},
				etcd3 => { host => "127.0.0.1:$port{etcd}" },
				watchdog => { mode => 'off' },
				bootstrap => {
					dcs => {
						loop_wait => 1,
						retry_timeout => 9,
						ttl => 20,
						synchronous_mode => JSON::PP::true
					},
					pg_hba => [
						map { "host $_ all 127.0.0.1/32 scram-sha-256" }
						  qw(all replication)
					],
				},
				postgresql => {
					(   map { $_ => "127.0.0.1:$port{$name}" }
						  qw(listen connect_address)),
					data_dir => "$dir/$name",
					bin_dir => "$prefix{$name}/bin",
					pgpass => "$dir/$name.pgpass",
					authentication => {
						superuser => { username => 'postgres', %login },
						replication => { username => 'replicator', %login }
					},
					parameters => {
						unix_socket_directories => $dir,
						'uncontended.wal_insert_locks' => 16
					},
				}
			}));

	return Uncontended::Sys::Child->new([ 'patroni', $file ], %how);
}

sub has_role ($name, $role)
{
	my ($ok, $out) =
	  try_run([ qw(patronictl -c), "$dir/stock.yml", qw(list --format json) ],
		%how);

	return $ok && grep { $_->{Member} eq $name && $_->{Role} eq $role }
	  @{ decode_json($out) };
}

sub primary ()
{
	return DBI->connect(
		"dbi:Pg:host=127.0.0.1,127.0.0.1;port=$port{stock},$port{patched};dbname=postgres;target_session_attrs=read-write",
		'postgres',
		$password,
		{ RaiseError => 1, PrintError => 0, PrintWarn => 0 });
}

# Commit, with a notification, until told to stop; say which were acknowledged.
sub write_rows ($client, $say)
{
	my $db;

	for (my $n = 1; !-e "$dir/stop"; $n++)
	{
		my $done = eval {
			($db //= primary())
			  ->do(
				"INSERT INTO acked VALUES ($client, $n, version() ~ 'uncontended'); NOTIFY moved"
			  );
		};

		$done       ? $say->("$client $n") : undef $db;
		sleep $done ? 0.002                : 0.1;
	}
	return;
}

sub takes_commits ($is_ours)
{
	my $count = sub () {
		eval {
			primary()
			  ->selectrow_array(
				"SELECT count(*) FROM acked WHERE ours = $is_ours");
		} // 0;
	};
	my $before = eventually('a first commit', $count) && $count->();

	return eventually('more commits', sub () { $count->() > $before + 500 });
}

my ($clients, $peers) = map { "http://127.0.0.1:$port{$_}" } qw(etcd peers);
my $etcd = Uncontended::Sys::Child->new(
	[
		'etcd',
		"--data-dir=$dir/etcd",
		"--initial-cluster=default=$peers",
		"--listen-client-urls=$clients",
		"--advertise-client-urls=$clients",
		"--listen-peer-urls=$peers",
		"--initial-advertise-peer-urls=$peers"
	],
	%how);
my %members = (stock => start_member('stock'));

END { note $_->output for values %members }

eventually('a leader', sub () { has_role(qw(stock Leader)) });
$members{patched} = start_member('patched');
primary()->do('CREATE TABLE acked (client int, n int, ours bool)');

my @workers = map {
	my $client = $_;
	start_worker(300, sub ($say) { write_rows($client, $say) })
} 1 .. 8;

ok(takes_commits('false'), 'stock leads');
for my $move ([qw(stock patched true)], [qw(patched stock false)])
{
	my ($from, $to, $is_ours) = @$move;

	eventually("$to as a synchronous standby",
		sub () { has_role($to, 'Sync Standby') });
	like(
		run([
				qw(patronictl -c), "$dir/stock.yml",
				qw(switchover --force --master), $from,
				'--candidate', $to
			],
			%how),
		qr/Successfully switched over/,
		"switch over from $from");
	ok(takes_commits($is_ours), "$to takes commits");
}
$scratch->file('stop', '');

my @acknowledged = finish_workers(@workers);
my %there = map { $_ => 1 }
  @{ primary()->selectcol_arrayref("SELECT client || ' ' || n FROM acked") };

cmp_ok(scalar @acknowledged, '>', 1500, 'many commits were acknowledged');
is(join(', ', grep { !$there{$_} } @acknowledged), '', 'and none is lost');
ok(eventually('a standby', sub () { has_role('patched', 'Sync Standby') }),
	'ours follows stock again');

done_testing();
