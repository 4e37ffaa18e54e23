package Uncontended::Check::Runner;

# Running suites, and adding up their results.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Check::Suites  qw(is_our_test suite suite_names);
use Uncontended::Check::Tally   qw(tally);
use Uncontended::Build::Choices qw(choices);
use Uncontended::Build::Deps    qw(require_packages);
use Uncontended::Sys::Files     qw(read_file);
use Uncontended::Stack::Project qw(lock_builds log_path work_dir);
use Uncontended::Sys::Run       qw(log_tail try_step);

our @EXPORT_OK = qw(run_suites);

sub run_suite ($name, $suite)
{
	my $log = log_path('test-' . $name =~ tr{/:}{-}r);
	my $succeeded = try_step("Testing $name", $log, $suite->());
	my $output = read_file($log);
	my $count =
	  tally($output, $succeeded, sub ($file) { is_our_test($name, $file) });

	if ($count->{failed})
	{
		say "  skipped, which counts as failed: $_"
		  for @{ $count->{skipped_ours} };
		say "  $_" for $output =~ /^not ok .*/mg;
		print log_tail($log);
		say "  The whole log is $log";
		say '  Server logs are under ', work_dir() if $name ne 'scripts';
	}
	return $count;
}

sub run_suites (@wanted)
{
	my @names = suite_names(@wanted);
	my ($passed, $failed) = (0, 0);

	require_packages('build', 'check', @{ choices()->{options} });
	lock_builds();
	my %suites = map { $_ => suite($_) } @names;
	for my $count (map { run_suite($_, $suites{$_}) } @names)
	{
		$passed += $count->{passed};
		$failed += $count->{failed};
	}
	say "$passed passed, $failed failed";
	return $failed ? 1 : 0;
}

1;
