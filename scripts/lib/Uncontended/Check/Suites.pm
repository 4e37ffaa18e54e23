package Uncontended::Check::Suites;

# The test suites, and how to run each.
#
# A suite is a function that prepares what it needs and returns a command and
# its options for Uncontended::Sys::Run.  The name BUILD:FOLDER runs a folder's tests
# in one of the builds of Uncontended::Check::Variants.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                qw(any uniq);
use Uncontended::Sys::Account qw(give_to_runner);
use Uncontended::Build::Tree;
use Uncontended::Check::Aarch64 qw(emulated_prefix);
use Uncontended::Check::Meson   qw(meson_tests);
use Uncontended::Check::Variants
  qw(variant_build variant_names variant_patches);
use Uncontended::Build::Choices qw(choices chosen_patches);
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(make_dir read_file remove_dir write_file);
use Uncontended::Stack::Project qw(root work_dir);
use Uncontended::Sys::Run       qw(jobs run);
use Uncontended::Sys::Scratch;
use Uncontended::Stack::Series qw(added_files series subjects test_dirs);
use Uncontended::Stack::Source qw(pristine_dir);

our @EXPORT_OK = qw(suite_names suite is_our_test check_build make_target);

sub check_build ()
{
	state $build = Uncontended::Build::Tree->named('check');
	state $built = $build->installed_for_tests;

	return $build;
}

sub default_suites ()
{
	my %always = map { ("src/test/$_" => 1) } qw(regress isolation);

	# Our tests of whole servers use settings from several subjects.
	return
	  qw(scripts regress regress-switches-off regress-plan-check isolation),
	  (grep { !$always{$_} } test_dirs(chosen_patches())),
	  qw(extension extension-patched extension-stock),
	  choices()->{patches} ? () : qw(server counts compare);
}

# The suites that the user's names stand for.  A build's name stands for the
# regression suite and its patches' own tests.
sub suite_names (@names)
{
	my $in_build = sub ($name) {
		return $name unless any { $_ eq $name } variant_names();
		return map { "$name:$_" } 'src/test/regress',
		  test_dirs(variant_patches($name));
	};

	return default_suites() unless @names;
	return uniq map { $in_build->($_) }
	  map {
			$_ eq 'subjects' ? grep { $_ ne 'base' } subjects()
		  : $_ eq 'pgo'      ? map  { "pgo-$_" }
		  qw(regress isolation recovery server)
		  : $_
	  } @names;
}

sub is_our_test ($suite, $file)
{
	state $added = { map { $_ => 1 } added_files(series()) };
	my $folder = $suite =~ s/\A[\w-]+://r;

	return $file =~ /\.t\z/
	  || any { $_ eq "$folder/$file" || $folder !~ m{/} && m{/\Q$file\E\z} }
	  keys %$added;
}

# One of PostgreSQL's own test targets.
sub make_target ($build, $dir, $target, %env)
{
	return [
		'make', '-C', $dir, $target, 'NO_TEMP_INSTALL=yes',
		'PROVE_FLAGS=--verbose --jobs=' . jobs()
	  ],
	  $build->how(TMPDIR => Uncontended::Sys::Scratch::short_tmp(), %env);
}

sub check_folder ($dir, %env)
{
	return make_target(check_build(), $dir, 'check', %env);
}

sub world (%env)
{
	my ($command, %how) =
	  make_target(check_build(), '.', 'check-world', %env);

	return [ @$command, qw(--keep-going --output-sync=target),
		'-j' . jobs() ], %how;
}

# What makes PostgreSQL's tests start their servers with these settings.
sub configured (@settings)
{
	my $file = work_dir() . '/extra.conf';

	write_file($file, join '', map { "$_\n" } @settings);
	return TEMP_CONFIG => $file;
}

# The smallest WAL buffers are tried in the same run, as no switch affects them.
sub switches_off ()
{
	my $sample = read_file(check_build()->src
		  . '/src/backend/utils/misc/postgresql.conf.sample');

	return configured('wal_buffers = 32kB',
		map { "$_ = 0" } $sample =~ /^#(uncontended\.\w+) = (?:on|2MB)\b/mg);
}

sub plan_check ()
{
	return configured('uncontended.plan_reuse_check = on');
}

# Run test files under PostgreSQL::Test::Cluster, with the programs in $prefix.
sub tap_command ($prefix, $files, %env)
{
	my $build = check_build();
	my $dir = work_dir() . '/tap';

	remove_dir($dir);
	give_to_runner(make_dir($dir));
	return [
		qw(prove --verbose --jobs),
		jobs(), '-I', $build->src . '/src/test/perl', @$files
	  ],
	  dir => $dir,
	  as_runner => 1,
	  env => {
		PATH => "$prefix/bin:$ENV{PATH}",
		LD_LIBRARY_PATH => "$prefix/lib",
		PG_REGRESS => $build->obj . '/src/test/regress/pg_regress',
		TESTDATADIR => $dir,
		TESTLOGDIR => "$dir/log",
		TMPDIR => Uncontended::Sys::Scratch::short_tmp(),
		enable_injection_points => 'yes',
		%env
	  };
}

sub optimised_builds ()
{
	my ($stock, $patched) =
	  map { Uncontended::Build::Tree->named($_)->installed }
	  qw(stock patched);

	return STOCK_PREFIX => $stock, PATCHED_PREFIX => $patched;
}

# A copy of one of our folders: the server's account may be unable to read it
# where it is.
sub readable_copy ($name)
{
	my $copy = work_dir() . '/' . $name =~ tr{/}{-}r;

	remove_dir($copy);
	run([ 'cp', '-R', root() . "/$name", $copy ]);
	run([ qw(chmod -R a+rX), $copy ]);
	return $copy;
}

sub reachable ($prefix)
{
	state $scratch = Uncontended::Sys::Scratch->new;

	return $scratch->reachable($prefix);
}

# Our tests of whole servers.
sub server_tests ($pattern)
{
	my %prefixes = optimised_builds();

	return tap_command(
		check_build()->installed_for_tests,
		[ glob readable_copy('scripts') . "/t/server/$pattern.t" ],
		map { $_ => reachable($prefixes{$_}) } keys %prefixes);
}

sub extension_tap ($prefix)
{
	return tap_command(reachable($prefix),
		[ glob readable_copy('contrib/pg_contention') . '/t/*.pl' ]);
}

sub extension_regress ()
{
	my $dir = readable_copy('contrib/pg_contention');
	my (undef, %how) = tap_command(check_build()->installed_for_tests, []);

	return [
		$how{env}{PG_REGRESS}, '--bindir=',
		"--inputdir=$dir", '--temp-instance=instance',
		"--temp-config=$dir/pg_contention.conf", 'pg_contention'
	], %how;
}

# Tests that run as whoever ran make.
sub script_tests ($groups, $jobs, %env)
{
	return [
		qw(prove --verbose --jobs),
		$jobs,
		map { "scripts/t/$_" } @$groups
	  ],
	  dir => root(),
	  env => \%env;
}

# Emulation shows that the code builds and runs there.  It runs with the
# host's memory ordering, so it says nothing about barriers; the model does.
sub aarch64_tests ()
{
	my $build = check_build();
	my @modules = map { "src/test/modules/$_" }
	  qw(test_pause test_crit_cv test_wal_buffers injection_points);

	return tap_command(
		emulated_prefix($build->installed_for_tests, @modules),
		[ map { glob $build->src . "/$_/t/*.pl" } @modules[ 1, 2 ] ]);
}

sub guided_prefix ()
{
	return reachable(
		Uncontended::Build::Tree->optimised(qw(patched pgo))->installed);
}

# PostgreSQL's harness comes from the test build, and the server is the very
# one that would be installed.
sub guided_folder ($dir)
{
	my $prefix = guided_prefix();
	my ($command, %how) = check_folder($dir);

	return [
		@$command,
		'enable_injection_points=no',
		"with_temp_install=PATH=$prefix/bin:\$\$PATH LD_LIBRARY_PATH=$prefix/lib"
	], %how;
}

sub guided_server_tests ()
{
	my $prefix = guided_prefix();
	my $stock = Uncontended::Build::Tree->optimised(qw(stock plain));
	my $dir = readable_copy('scripts') . '/t/server';

	return tap_command(
		$prefix, [ map { "$dir/$_.t" } qw(compat torture power long/guided) ],
		enable_injection_points => 'no',
		STOCK_PREFIX => reachable($stock->installed),
		PATCHED_PREFIX => $prefix);
}

my %suites = (
	scripts => sub () {
		pristine_dir();
		script_tests(
			[qw(sys stack build check figures/manual.t figures/released.t)],
			jobs());
	},
	models => sub () { script_tests(['check/models.t'], 1) },
	counts =>
	  sub () { script_tests(['figures/counts.t'], 1, optimised_builds()) },
	compare =>
	  sub () { script_tests(['compare'], 2 * jobs(), optimised_builds()) },
	aarch64 => \&aarch64_tests,
	extension => \&extension_regress,
	'extension-patched' =>
	  sub () { extension_tap(check_build()->installed_for_tests) },
	'extension-stock' => sub () {
		extension_tap(Uncontended::Build::Tree->named('stock')->installed);
	},
	regress => sub () { check_folder('src/test/regress') },
	'regress-switches-off' =>
	  sub () { check_folder('src/test/regress', switches_off()) },
	'regress-small-wal' => sub () {
		check_folder('src/test/regress', configured('wal_buffers = 32kB'));
	},
	'regress-plan-check' =>
	  sub () { check_folder('src/test/regress', plan_check()) },
	'world-plan-check' => sub () { world(plan_check()) },
	isolation => sub () { check_folder('src/test/isolation') },
	meson => \&meson_tests,
	patroni =>
	  sub () { require_packages('patroni'); server_tests('long/patroni') },
	'pgo-server' => \&guided_server_tests,
	(   map {
			my $dir = "src/test/$_";
			("pgo-$_" => sub () { guided_folder($dir) })
		} qw(regress isolation recovery)),
	server => sub () { server_tests('*') },
	world => \&world);

sub is_folder ($name)
{
	return $name =~ m{\A(?:src|contrib)/}
	  && (-d pristine_dir() . "/$name"
		|| any { $_ eq $name } test_dirs(chosen_patches()));
}

sub suite ($name)
{
	my ($variant, $folder) = $name =~ /\A([\w-]+):(.+)\z/;

	return $suites{$name} if $suites{$name};
	return sub () { server_tests($name) }
	  if $name =~ /\A\w+\z/ && -f root() . "/scripts/t/server/$name.t";
	return sub () { check_folder($name) }
	  if is_folder($name);
	return sub () { make_target(variant_build($variant), $folder, 'check') }
	  if $variant && is_folder($folder) && any { $_ eq $variant }
	  variant_names();
	return fail(
		"there is no suite \"$name\"",
		'Name one of '
		  . join(', ', sort(keys %suites), variant_names())
		  . ', a test in scripts/t/server, or a folder such as src/test/recovery.'
	);
}

1;
