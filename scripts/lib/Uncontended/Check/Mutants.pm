package Uncontended::Check::Mutants;

# Faults to put back into the C, and the test that must catch each.
#
# A mutant is a patch in mutants/, for the top of the stack.  Its header gives
# the "Fault", the "Test" that must fail, and a pattern by which that test's
# output shows that it was "Caught" for the right reason.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename              qw(basename dirname);
use Uncontended::Check::Suites  qw(check_build make_target suite);
use Uncontended::Stack::Project qw(log_path root);
use Uncontended::Stack::Series  qw(headers);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(names_in read_file read_text);
use Uncontended::Sys::Run       qw(try_step);

our @EXPORT_OK = qw(mutants run_mutants);

sub mutants ()
{
	my $dir = root() . '/mutants';

	return
	  map { +{ name => s/\.patch\z//r, text => read_text("$dir/$_") } }
	  names_in($dir);
}

# The command that runs one test file of PostgreSQL's tree, or one of our suites.
sub test_command ($build, $test)
{
	return suite($test)->() if $test !~ m{/};

	my ($command, %how) = make_target(
		$build, dirname(dirname($test)),
		'check', PG_TEST_TIMEOUT_DEFAULT => 20);
	return [
		@$command, 'PROVE_TESTS=t/' . basename($test),
		'REGRESS=', 'ISOLATION='
	], %how;
}

sub is_caught ($build, $mutant)
{
	my ($fault, $test, $caught) =
	  @{ headers($mutant) }{qw(Fault Test Caught)};
	my $name = basename($test, '.pl');
	my $log = log_path("mutant-$mutant->{name}");

	say "\n$mutant->{name}: $fault";

	# Preparing a suite brings the build up to date, which undoes a mutant.
	my @command = test_command($build, $test);

	$build->alter_server($mutant);

	my $passed = try_step("Running $name, which must fail", $log, @command);
	my $logs = $build->obj . '/' . dirname(dirname($test)) . '/tmp_check/log';
	my $output = join '', map { read_file($_) } $log, glob "$logs/*$name*";
	my ($evidence) = $passed ? () : $output =~ /((?:$caught).*)/m;

	say defined $evidence
	  ? "Caught by $test: $evidence"
	  : "NOT CAUGHT; see $log";
	return defined $evidence;
}

sub run_mutants (@names)
{
	my %known = map { $_->{name} => $_ } mutants();
	my $cure = 'They are ' . join(', ', sort keys %known) . '.';
	my @chosen =
	  map { $known{$_} // fail("there is no mutant \"$_\"", $cure) }
	  @names ? @names : sort keys %known;
	my $build = check_build();
	my $caught = grep { is_caught($build, $_) } @chosen;

	say "\n$caught passed, ", @chosen - $caught, ' failed';
	return $caught == @chosen ? 0 : 1;
}

1;
