# Results that earlier releases saved open with the ratios that they reported.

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

sub ratios ($file)
{
	return [ read_file($file) =~
		  /^("[^"]+","[^"]*",\d+,[\d.]+,[\d.]+,[\d.]+,"[a-z ]+"(?:,[\d.]*){6})/mg
	];
}

for my $release (qw(1.0 2.0))
{
	my $dir = File::Temp->newdir;
	my $released = "$RealBin/../lib/released/results-$release";
	my $reported = ratios("$released/results.csv");

	run([ 'cp', "$released/results.json", "$dir" ]);
	run([ $^X, "$RealBin/../../compare", '--resume', "$dir" ]);
	is(scalar @$reported, 2, "$release had two cells");
	is_deeply(ratios("$dir/results.csv"),
		$reported, 'which have the same figures');
}

done_testing;
