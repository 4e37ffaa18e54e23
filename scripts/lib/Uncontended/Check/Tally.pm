package Uncontended::Check::Tally;

# Counting the tests in a suite's output, which is TAP from prove -v,
# pg_regress or pg_isolation_regress, or the report of "meson test".

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
our @EXPORT_OK = qw(tally);

# Returns { passed, failed, skipped_ours }.  $is_ours says whether a test file
# is ours: upstream's tests may skip, but a skip of ours is a failure.  So is a
# suite that exits badly, or runs nothing, without a failed test to show.
sub tally ($output, $succeeded, $is_ours)
{
	my %count = (passed => 0, failed => 0, skipped_ours => []);
	my $file = '';

	for (split /\n/, $output)
	{
		$file = $1 if /^(?:\[[\d:]+\] )?(\S+\.(?:pl|t)) \.+(?: |$)/;
		if (my ($test, $result) =
			m{^ *\d+/\d+ \S+ / \S+/(\S+) +([A-Z]+) +[\d.]+s\b})
		{
			$count{passed} += /(\d+) subtests passed/ ? $1 : 0
			  if $result eq 'OK';
			$count{failed}++ if $result !~ /\A(?:OK|SKIP)\z/;
			push @{ $count{skipped_ours} }, $test
			  if $result eq 'SKIP' && $is_ours->("t/$test.pl");
		}
		elsif (/^\s*ok \d+.*# skip|^1\.\.0 # skip|\.+ skipped: /i)
		{
			push @{ $count{skipped_ours} }, "$file: $_" if $is_ours->($file);
		}
		elsif (/^ok \d+/)
		{
			$count{passed}++;
		}
		elsif (/^not ok \d+/ && !/# TODO/)
		{
			$count{failed}++;
		}
	}
	$count{failed} += @{ $count{skipped_ours} };
	$count{failed} ||= 1 unless $succeeded && $count{passed};
	return \%count;
}

1;
