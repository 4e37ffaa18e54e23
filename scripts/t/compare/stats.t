# The statistics, against a t table and examples worked by hand.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use Uncontended::Compare::Pairs
  qw(geometric_mean paired_ratio percentile t_critical verdict);

my %table = (
	1 => '12.706',
	2 => '4.303',
	3 => '3.182',
	4 => '2.776',
	9 => '2.262',
	30 => '2.042',
	1000 => '1.962');
is(sprintf('%.3f', t_critical($_)), $table{$_}, "t for $_ degrees of freedom")
  for sort keys %table;

is(sprintf('%.6f', geometric_mean(2, 8, 4)), '4.000000', 'geometric mean');
is(percentile(50, 5, 1, 40, 3, 2), 3, 'median');
is(percentile(99, reverse 1 .. 200), 198, '99th percentile');

# Ratios 1, 2 and 4: in powers of two the mean is 1 and the deviation 1, so
# the interval is 2 ** (1 -+ 4.3027 / sqrt 3).
my $wide = paired_ratio([ 10, 10 ], [ 300, 600 ], [ 5, 20 ]);
is( sprintf('%.2f %.3f %.2f', @$wide{qw(ratio low high)}),
	'2.00 0.357 11.19',
	'paired ratio');
is(verdict($wide), 'no clear difference', 'an interval that holds 1');

# The machine drifts by far more than the sides differ.
my @pairs = ([ 100, 90 ], [ 200, 181 ], [ 50, 44.8 ]);
is(verdict(paired_ratio(@pairs)), 'slower', 'pairing cancels drift');
is(verdict(paired_ratio(map { [ reverse @$_ ] } @pairs)),
	'faster', 'either way round');

my $close = paired_ratio(map { [ 100, $_ ] } 100, 101, 103, 106, 109, 111);
cmp_ok($close->{low}, '>', 1, 'an interval can just miss 1');
is(verdict($close), 'no clear difference', 'and give no verdict');

# Rounds with a normal noise of 2%, which is what a quiet machine has.
sub share_of_verdicts ($pattern, $true_ratio, $rounds)
{
	my $noisy = sub () {
		my $normal = sqrt(-2 * log(1 - rand)) * cos(8 * atan2(1, 1) * rand);

		return [ 1, $true_ratio * exp(0.02 * $normal) ];
	};
	my @verdicts = map {
		verdict(paired_ratio(map { $noisy->() } 1 .. $rounds))
	} 1 .. 2000;

	return grep({ /$pattern/ } @verdicts) / @verdicts;
}

srand 1;
cmp_ok(share_of_verdicts(qr/faster|slower/, 1, $_),
	'<', 1 / 40,
	"equal sides get fewer than one verdict in forty from $_ rounds")
  for 3, 10;
cmp_ok(share_of_verdicts(qr/slower/, 0.95, 10),
	'>', 0.99, 'and a side slowed by 5% is caught');

done_testing();
