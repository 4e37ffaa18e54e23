# A report's advice is what is left to do on each side.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use Test::More;
use Uncontended::Compare::Report::Advice qw(advice);

sub advice_on ($server, %settings)
{
	return advice(
		{ sides => { test => $server }, plan => { test => {} } },
		{
			waits => { test => { 'Lock:tuple' => 0.5, CPU => 0.5 } },
			settings => \%settings
		},
		'test');
}

my $ours = 'PostgreSQL 18.6, with pg-uncontended 3.0';
my $whole = { version => $ours, patches => ['commit/row-queue.patch'] };
my $names_patch = qr{Ours helps.*\(patch commit/row-queue\)\z};
my $names_the_rest = qr/has changed\. Change a busy row[^(]*\z/;

like(advice_on({ version => 'PostgreSQL 18.6', patches => [] }),
	$names_patch, 'stock is told of the patch');
like(advice_on({ version => $ours, patches => ['base/version.patch'] }),
	$names_patch, 'so is a build without it');
like(advice_on($whole), $names_the_rest, 'a build that has it is not');
like(advice_on({ version => $ours }),
	$names_the_rest, 'nor is a running server of ours');
like(
	advice_on($whole, 'uncontended.row_queue' => 'off'),
	qr/set uncontended.row_queue = on/,
	'a switch that is off is named');

done_testing();
