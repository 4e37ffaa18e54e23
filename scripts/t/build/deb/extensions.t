# Other projects' regression tests print the same on stock and on our packages.
#
# The extensions are Debian's, built for stock.  Their tests come from Debian's
# source packages, of this suite or of the one in TESTS_FROM.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../../lib", "$RealBin/../../lib";

use DebianSystem qw(as_user install_stock shell typed);
use Test::More;
use Uncontended::Sys::Files qw(read_file write_file);
use Uncontended::Sys::Run   qw(run try_run);

# The source packages, and the settings that their tests need.
my %settings = (
	'pgvector' => [],
	'pg-cron' => ['shared_preload_libraries=pg_cron'],
	'pg-hint-plan' => ['shared_preload_libraries=pg_stat_statements']);

sub fetch_tests ($name)
{
	my $suite = $ENV{TESTS_FROM} // $ENV{SUITE} // 'testing';
	my $index = shell(
		q{apt-get indextargets --format '$(FILENAME)' 'Created-By: Sources' }
		  . quotemeta "Release: $suite");
	my ($package) = run([ qw(/usr/lib/apt/apt-helper cat-file), $index ]) =~
	  /^Package: (\Q$name\E(?:-\d+)?)$/m;

	shell(  'mkdir -p /tests; cd /tests; apt-get source --only-source '
		  . quotemeta("$package/$suite")
		  . "; mv $name-*/ $name");
	return;
}

# What each test printed, and how many passed.
sub run_tests ($name, $side)
{
	shell(
		"rm -rf /tmp/suite; cp -R /tests/$name /tmp/suite; chown -R postgres /tmp/suite"
	);

	my (undef, $out, $err) = try_run(
		as_user(
			qw(postgres /tmp/suite pg_virtualenv -t -o unix_socket_directories=/tmp),
			(map { ('-o', $_) } @{ $settings{$name} }),
			qw(env PGHOST=/tmp make installcheck PG_CONFIG=/usr/lib/postgresql/18/bin/pg_config)
		));

	write_file("build/logs/extensions-$name-$side.log", $out . $err);
	return {
		passed => scalar(() = $out =~ /^ok /mg),
		printed => {
			map { s{.*/}{}r => [ split /\n/, read_file($_) ] }
			  glob '/tmp/suite/results/*.out'
		}
	};
}

write_file('/etc/apt/sources.list.d/tests.list',
	read_file('/etc/apt/sources.list') =~
	  s/\Adeb (\S+) .*/deb-src $1 $ENV{TESTS_FROM} main\n/sr)
  if $ENV{TESTS_FROM};
install_stock(qw(dpkg-dev postgresql-server-dev-18),
	map { "postgresql-18-$_" } qw(pgvector cron pg-hint-plan));

my @names = sort keys %settings;

fetch_tests($_) for @names;

my %stock = map { $_ => run_tests($_, 'stock') } @names;

typed('--only-upgrade');
like(shell('/usr/lib/postgresql/18/bin/postgres --version'),
	qr/Uncontended/, 'the second run is on our packages');

for my $name (@names)
{
	my $ours = run_tests($name, 'ours');
	my @tests = sort keys %{ $stock{$name}{printed} };

	note "$name: stock passes $stock{$name}{passed} of " . @tests;
	cmp_ok(
		scalar(
			grep { /\A\(\d+ rows?\)/ }
			map  { @$_ } values %{ $stock{$name}{printed} }),
		'>', 10,
		"the queries of $name run on stock");
	is($ours->{passed}, $stock{$name}{passed}, 'as many tests pass on ours');
	is_deeply(
		$ours->{printed}{$_},
		$stock{$name}{printed}{$_},
		"$name: $_ is the same") for @tests;
}

done_testing();
