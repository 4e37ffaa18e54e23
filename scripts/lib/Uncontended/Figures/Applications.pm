package Uncontended::Figures::Applications;

# Real applications on two builds: their answers must agree, and we time them.
#
# Each is a program in scripts/clients that takes turns.  It reads a number,
# serves that many pages or runs that many jobs, and prints a digest of them.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Digest::SHA                 qw(sha1_hex);
use IPC::Open2                  qw(open2);
use List::Util                  qw(sum uniq);
use Time::HiRes                 qw(time);
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Compare::Pairs qw(in_turn);
use Uncontended::Figures::Rows  qw(print_rows row_of);
use Uncontended::Figures::Sides qw(cluster_of paired);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Child;
use Uncontended::Sys::Command qw(fail);
use Uncontended::Sys::Files   qw(make_dir read_file write_file);
use Uncontended::Sys::Run     qw(run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK = qw(install_clients cpu_rows snapshot_rows run_alone);

my $dir = root() . '/build/clients';
my $python = $ENV{WAGTAIL_PYTHON} || "$dir/conda/bin/python";

# What each makes, how many make a turn, and its command.
my %programs = (
	wagtail => [ page => 10, $python, "$dir/wagtail-site.py" ],
	'pg-boss' => [ job => 200, 'node', "$dir/pg-boss.js" ],
	'graphile-worker' => [ job => 200, 'node', "$dir/graphile-worker.js" ]);
my ($warm_turns, $turns) = (8, 16);

sub install_clients ()
{
	require_packages('clients');
	run([ qw(cp -R), root() . '/scripts/clients/.', make_dir($dir) ]);
	run([
			qw(npm install --no-audit --no-fund --no-package-lock --ignore-scripts)
		],
		dir => $dir);
	return $dir;
}

sub command ($name, $cluster)
{
	my (undef, undef, @command) = @{ $programs{$name} };

	return
	  qw(setpriv --pdeathsig KILL env PYTHONHASHSEED=0 PGUSER=postgres PGDATABASE=app),
	  "PGHOST=$cluster->{socket_dir}", "PGPORT=$cluster->{port}", @command;
}

# The application makes its data once, and each side loads the same dump of it.
sub dump_of ($name, $cluster)
{
	my $sources = sha1_hex(map { read_file($_) }
		  glob "'$dir/'{package.json,*.js,blog/*.py}");
	my $dump = "$dir/$name-$sources.sql";

	run([
			qw(micromamba create --yes --channel conda-forge --prefix),
			"$dir/conda",
			qw(wagtail=7.3.1 django=6.0 psycopg=3.3)
		],
		cure =>
		  'Install micromamba, or set WAGTAIL_PYTHON to a Python that has Wagtail 7 and psycopg.'
	) if $name eq 'wagtail' && !$ENV{WAGTAIL_PYTHON} && !-e $python;
	return $dump if -e $dump;
	$cluster->sql('CREATE DATABASE app');
	run([ command($name, $cluster), 'setup' ]);
	write_file(
		$dump,
		run([
				"$cluster->{prefix}/bin/pg_dump",
				$cluster->admin('app')->conninfo
			],
			$cluster->client_env));
	return $dump;
}

sub loaded ($name, $cluster, @settings)
{
	my $dump = dump_of($name, $cluster->start);

	$cluster->sql(
		"CREATE DATABASE saved;\n\\connect saved\n\\i :dump\nVACUUM ANALYZE; CHECKPOINT",
		dump => $dump);
	$cluster->stop;
	return $cluster->start(@settings);
}

sub ask ($app, $question)
{
	local $SIG{ALRM} = sub (@) { kill 'KILL', $app->{pid} };

	syswrite $app->{in}, "$question\n";
	alarm 120;
	my $answer = readline $app->{out};
	alarm 0;
	return $app->{answers} .= $answer // $app->{cluster}->failed(
		"$app->{name} failed or hung on the $app->{cluster}{name} server",
		'');
}

# Returns { cpu_s, seconds, count } of a turn that lasts at least this long.
sub turn ($app, $seconds = 0)
{
	my ($cluster, $size) = ($app->{cluster}, $programs{ $app->{name} }[1]);
	my ($cpu, $began, $count) = ($cluster->usage->{cpu_s}, time, 0);

	$size /= 5 if $seconds;    # so as not to run far over
	kill 'CONT', $app->{pid};
	do { ask($app, $size); $count += $size } while time < $began + $seconds;
	kill 'STOP', $app->{pid};
	return {
		seconds => time - $began,
		cpu_s => $cluster->usage->{cpu_s} - $cpu,
		count => $count
	};
}

# The program on fresh data, with warm sessions.
sub launch ($name, $cluster)
{
	my %app = (name => $name, cluster => $cluster);

	$cluster->sql(
		'DROP DATABASE IF EXISTS app (FORCE); CREATE DATABASE app TEMPLATE saved'
	);
	$app{pid} = open2($app{out}, $app{in}, command($name, $cluster));
	turn(\%app) for 1 .. $warm_turns;
	return \%app;
}

sub finish ($app)
{
	kill 'CONT', $app->{pid};
	ask($app, 'stored') if $app->{name} eq 'pg-boss';
	close $app->{in};
	waitpid $app->{pid}, 0;
	return $app->{answers};
}

sub figures (@turns)
{
	my ($count, $cpu, $seconds) = map {
		my $key = $_;
		sum map { $_->{$key} } @turns
	} qw(count cpu_s seconds);

	return {
		cpu_us => 1e6 * $cpu / $count,
		for_cpu => $count / $cpu,
		rate => $count / $seconds
	};
}

sub round ($name, @clusters)
{
	my @apps = map { launch($name, $_) } @clusters;
	my @runs = paired($turns, \&turn, @apps);

	fail("$name gave different $programs{$name}[0]s on the two servers",
		'They must be the same; report this.')
	  if uniq(map { finish($_) } @apps) > 1;
	return map { figures(@$_) } @runs;
}

sub print_plans ($cluster)
{
	my ($ok, $rows) = $cluster->try_sql(
		"CREATE EXTENSION pg_contention;\n\\a\n\\t\nTABLE pg_contention_plans"
	);

	print "\npg_contention_plans:\n$rows" if $ok;
	return;
}

sub cpu_rows ($name, $rounds = 6, @settings)
{
	install_clients();

	my $scratch = Uncontended::Sys::Scratch->new('/dev/shm');
	my @clusters = map {
		loaded(
			$name, cluster_of($_, $scratch),
			autovacuum => 'off',
			@settings)
	} qw(stock patched);
	my @pairs = map { [ in_turn($_, round($name, in_turn($_, @clusters))) ] }
	  1 .. $rounds;
	my @runs = ([ map { $_->[0] } @pairs ], [ map { $_->[1] } @pairs ]);
	my $unit = $programs{$name}[0];

	print_plans($clusters[1]);
	return print_rows(
		"the ${unit}s came out the same",
		row_of("$name: server CPU for a $unit, us", cpu_us => @runs),
		row_of(
			"$name: ${unit}s for a second of server CPU", for_cpu => @runs),
		row_of("$name: ${unit}s a second", rate => @runs));
}

# Rates before an old snapshot, and in the last fifth of each side's $seconds behind it.
sub snapshot_rows ($name, $seconds = 300, @settings)
{
	install_clients();

	my $scratch = Uncontended::Sys::Scratch->new('/dev/shm');
	my @clusters = map { loaded($name, cluster_of($_, $scratch), @settings) }
	  qw(stock patched);
	my @apps = map { launch($name, $_) } @clusters;
	my $rates = sub ($count, $length) {
		paired($count, sub ($app) { figures(turn($app, $length))->{rate} },
			@apps);
	};
	my @before = $rates->(12, $seconds / 300);
	my @reports = map {
		Uncontended::Sys::Child->new(
			$_->admin('app')->psql_command({}),
			$_->client_env,
			input =>
			  "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_sleep('Infinity');"
		)
	} @clusters;
	my @behind = map { [ splice @$_, -12 ] } $rates->(60, $seconds / 60);

	$_->is_running
	  or
	  fail("the old snapshot ended:\n" . $_->output, 'Mend what it reports.')
	  for @reports;
	finish($_) for @apps;
	return print_rows(
		'jobs a second; each ran once',
		[ "$name: no old snapshot", @before ],
		[ "$name: the last fifth of $seconds s behind one", @behind ],
		[
			"$name: ours without one (base) and behind it (test)",
			$before[1], $behind[1]
		]);
}

# One round on one installation, whose log is kept.
sub run_alone ($name, $prefix, $log, @settings)
{
	install_clients();

	my $scratch = Uncontended::Sys::Scratch->new('/dev/shm');
	my $cluster = loaded(
		$name, cluster_of('only', $scratch, prefix => $prefix),
		autovacuum => 'off',
		@settings);
	my ($run) = eval { round($name, $cluster) };
	my $error = $@;

	write_file($log, read_file($cluster->{log}));
	die $error unless $run;
	print_plans($cluster);
	printf "%s: %.0f us of server CPU for a %s; the server's log is %s\n",
	  $name, $run->{cpu_us}, $programs{$name}[0], $log;
	return;
}

1;
