# What options and scripts are taken to mean.  No server runs.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun qw(script tmp);
use Test::More;
use Uncontended::Compare::Options qw(setting);
use Uncontended::Compare::Plan    qw(make_plan parse_options);
use Uncontended::Compare::Room    qw(choose_folders);
use Uncontended::Server::Running  qw(with_parameters);
use Uncontended::Server::Script   qw(commands undefined_variables);
use Uncontended::Sys::Secrets     qw(holds_secret);

is_deeply(
	setting('set', $_->[0]),
	[ lc $_->[0] =~ s/=.*//r, @$_[ 1 .. $#$_ ] ],
	$_->[0])
  for [ 'work_mem=1MB, 2MB', '1MB', '2MB' ],
  [ 'shared_preload_libraries=a,b', 'a,b' ],
  [ 'DateStyle=ISO, DMY', 'ISO, DMY' ],
  [ 'search_path="$user", public', '"$user", public' ],
  [ "search_path='a,b','c'", 'a,b', 'c' ];

ok(holds_secret($_), "a secret in $_")
  for 'postgres://u:p@/db', 'postgresql:///db?sslpassword=p',
  'postgres:///db?pass%77ord=p';
ok(!holds_secret($_), "none in $_")
  for 'passfile=/f', 'postgres://u@[::1]:5432/db', 'password_encryption=md5';
is( with_parameters('postgres:///a?port=1', dbname => 'b&c'),
	'postgres:///a?port=1&dbname=b%26c',
	'a name stays text in a URI');

my $script = <<'END';
/* a; /* :nested */ b; */ \set a :one + 1
SELECT ':quoted;', $x$ :dollar; $x$, E'\':e', 1::int, (ARRAY[1])[1:n] -- :comment
  AS b \gset my_
SELECT :a, :my_b \; SELECT :two;
END
is_deeply(
	[ map { $_->{line} } commands($script) ],
	[ 1, 2, 4 ],
	"a script's commands are found");
is_deeply(
	[ map { "$_->{name}:$_->{line}" } undefined_variables($script, $script) ],
	[qw(one:1 two:4)],
	'and only its truly undefined variables');

sub plan_for (@options)
{
	return make_plan(
		parse_options(
			'--base', $ENV{STOCK_PREFIX}, '--test', $ENV{PATCHED_PREFIX},
			@options));
}

my ($plan, $cells) = plan_for();
is( "@{[ map { $_->{workload} } @$cells[0 .. 5] ]}",
	'orm queue notify listeners hot-row insert',
	'the selection begins with plans, queues and the commit path');

($plan, $cells) = plan_for(qw(--workload notify --flush-delay 0 --client 3));
is( "$plan->{workloads}[0]{flush_delay} $cells->[0]{clients}",
	'0 3',
	"flags replace a workload's own choices");

like(
	eval { plan_for('-f', script('cr.sql', "SELECT 1; -- one\rSELECT 2;\r")) }
	  // $@,
	qr/cr\.sql has bare carriage returns/,
	'line ends that would hide a command are refused');

for my $twice (
	[qw(-c 1 --clients 2)], [qw(-D n=1 -D n=2)],
	[qw(--set jit=on --set JIT=off)],
	[qw(--set-test jit=on --set-test jit=off)])
{
	my $said = '';
	local $SIG{__WARN__} = sub ($text) { $said .= $text };

	plan_for('-S', @$twice);
	like(
		$said,
		qr/\Awarning: .* only the last counts\n\z/,
		"@$twice drops nothing in silence");
}

# The data's disk has room for all, and tmpfs for the WAL of a small scale.
{
	no warnings qw(redefine once);    ## no critic (ProhibitNoWarnings)
	local *Uncontended::Sys::Scratch::free_space =
	  sub ($dir) { 1024**3 * ($dir eq '/dev/shm' ? 6 : 999) };
	my $wal_dir = sub (@options) {
		my ($own) = plan_for('--data-dir', tmp(), @options);
		return
		  eval { (choose_folders($own, $own->{workloads}[0], 2))[1] } // $@;
	};

	is($wal_dir->(qw(-S -s 10)), '/dev/shm', 'WAL goes on tmpfs');
	is($wal_dir->(qw(--workload hot-row)),
		tmp(), 'unless the workload wants a disk');
	is($wal_dir->(qw(-S -s 500)), tmp(),
		'or loading the scale would fill it');
	like(
		$wal_dir->(qw(-S -s 500 --wal-dir /dev/shm)),
		qr{/dev/shm has 6144 MB free},
		'which is refused beforehand');
}

done_testing();
