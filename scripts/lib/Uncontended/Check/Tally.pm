package Uncontended::Check::Tally;

# Counting the tests in a suite's output, which is TAP from prove -v,
# pg_regress or pg_isolation_regress, or the report of "meson test".

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util qw(pairmap);
use TAP::Parser;

our @EXPORT_OK = qw(tally);

# Each of these returns { passed, failed, skipped => [what] } for a test file.
sub count_tap ($tap)
{
	# A bare "ok" is prove's verdict on the file, and no test.
	my $parser = TAP::Parser->new({ tap => "$tap\n" =~ s/^ok$//gmr });

	$parser->run;

	# Output that follows a file's plan is another suite's, and has not failed.
	return {
		passed => $parser->actual_passed - $parser->skipped,
		failed => $parser->actual_failed -
		  ($parser->todo - $parser->todo_passed),
		skipped =>
		  [ $parser->skip_all || (), map { "test $_" } $parser->skipped ]
	};
}

sub count_meson ($result, $details)
{
	my ($passed) = $details =~ /(\d+) subtests passed/;

	return {
		passed => $result eq 'OK' ? $passed // 0 : 0,
		failed => $result =~ /\A(?:OK|SKIP)\z/ ? 0 : 1,
		skipped => [ $result eq 'SKIP' ? 'all' : () ]
	};
}

# The output, as [test file, counts] pairs.
sub by_file ($output)
{
	my @meson = map {
		m{^ *\d+/\d+ \S+ / \S+/(\S+) +([A-Z]+) +[\d.]+s\b(.*)}
		  ? [ "t/$1.pl", count_meson("$2", "$3") ]
		  : ()
	} split /\n/, $output;

	return @meson if @meson;
	return pairmap { [ $a, count_tap($b =~ s/\Askipped:/1..0 # SKIP/r) ] }
	'', split /^(?:\[[\d:]+\] )?(\S+\.(?:pl|t)) \.+ ?\n?/m, $output, -1;
}

# Returns { passed, failed, skipped_ours }.  $is_ours says whether a test file
# is ours: upstream's tests may skip, but a skip of ours is a failure.  So is a
# suite that exits badly, or runs nothing, without a failed test to show.
sub tally ($output, $succeeded, $is_ours)
{
	my %count = (passed => 0, failed => 0, skipped_ours => []);

	for (by_file($output))
	{
		my ($file, $counts) = @$_;

		$count{$_} += $counts->{$_} for qw(passed failed);
		push @{ $count{skipped_ours} },
		  map { "$file: $_" } @{ $counts->{skipped} }
		  if $is_ours->($file);
	}
	$count{failed} += @{ $count{skipped_ours} };
	$count{failed} ||= 1 unless $succeeded && $count{passed};
	return \%count;
}

1;
