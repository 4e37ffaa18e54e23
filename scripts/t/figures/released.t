# Results that release 1.0 saved open with the ratios that it reported.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Temp ();
use Test::More;
use Uncontended::Sys::Files qw(read_file);
use Uncontended::Sys::Run   qw(run);

my $dir = File::Temp->newdir;
my $released = "$RealBin/../lib/released/results";

sub ratios ($file)
{
	return [ read_file($file) =~
		  /^("[^"]+","[^"]*",\d+,[\d.]+,[\d.]+,[\d.]+,"[a-z ]+"(?:,[\d.]*){6})/mg
	];
}

run([ 'cp', "$released/results.json", "$dir" ]);
run([ $^X, "$RealBin/../../compare", '--resume', "$dir" ]);
is(scalar @{ ratios("$released/results.csv") }, 2, 'it had two cells');
is_deeply(
	ratios("$dir/results.csv"),
	ratios("$released/results.csv"),
	'which have the same figures');

done_testing;
